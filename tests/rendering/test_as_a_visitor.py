"""What scripts, scrolling and late styles bring up is read."""

import multiprocessing

import pytest

import websim
from tests.demo_fixtures import *  # noqa: F403
from tests.sources.samples import write

FRAME = "<nav><a href=/a>Home</a> <a href=/b>News</a></nav>{}<footer>" + "Printed on kites. " * 30
LATE = "Otters hold hands while they sleep"
TALL = '<div style="height:2400px">Top</div>'
ON_SCROLL = """<script>new IntersectionObserver(seen => seen.forEach(each =>
  each.target.style.opacity = +each.isIntersecting)).observe(x)</script>"""
HIDDEN = f'<p id=x style="opacity:0">{LATE}</p>'
PAGES = {
    "a timer": f"<p id=x></p><script>setTimeout(() => x.append('{LATE}'), 3000)</script>",
    "fetched data": """<p id=x></p>
        <script>fetch('d.txt').then(r => r.text()).then(t => x.append(t))</script>""",
    "a module": "<p id=x></p><script type=module src=m.js></script>",
    "shown only in sight": f"{TALL}{HIDDEN}{TALL}{ON_SCROLL}",
    "in an inner scroller": f"""<div style="height:600px;overflow:auto">{TALL}{HIDDEN}</div>
        {ON_SCROLL}""",
    "late styles": f"""<style>#x {{ display: none }}</style><p id=x>{LATE}</p>
        <link rel=stylesheet href=s.css media=print onload="this.media='all'">""",
    "a script that breaks the page": f"""<p>{LATE}</p>
        <script>onload = () => document.body.innerHTML = ''</script>""",
    "a drop cap": f"<style>p::first-letter {{ float: left; font-size: 60px }}</style><p>{LATE}</p>",
}
FILES = {"d.txt": LATE, "m.js": f"x.append('{LATE}')", "s.css": "#x { display: block }"}


@pytest.mark.parametrize("name", PAGES)
def test_it_is_read(index, tmp_path, name):
    seen = index.inspect(saved(tmp_path, name, FILES))
    assert LATE in " ".join(block.text for block in seen.blocks)
    assert "incomplete" not in seen.flags


def saved(folder, name, files):
    texts = {"p.html": FRAME.format(PAGES[name]), **files}
    return write(folder, {path: text.encode() for path, text in texts.items()}) / "p.html"


def test_a_page_whose_data_is_missing_says_which(cli, tmp_path):
    [row] = cli("inspect", saved(tmp_path, "fetched data", {}), "--format", "json").rows
    assert "incomplete" in row["flags"]
    assert row["missing"] == [{"kind": "data", "method": "GET", "url": "/d.txt"}]


def test_a_forked_child_renders_a_new_page(index, demo):
    [expected] = index.similar(demo / "suspect.html", k=1)
    context = multiprocessing.get_context("fork")
    found = context.SimpleQueue()
    child = context.Process(
        target=lambda: found.put(index.similar(demo / "suspect.html", k=1)[0].url)
    )
    child.start()
    child.join(300)
    assert (child.exitcode, found.get() if child.exitcode == 0 else None) == (0, expected.url)


def test_the_links_around_an_article_do_not_count_and_those_of_a_portal_do(index):
    titles = [f"Volcano {n} wakes under the glacier after a quiet century" for n in range(8)]
    teasers = "".join(f"<li><a href=/{n}>{title}</a>" for n, title in enumerate(titles))
    aside = f"<aside class=related><h3>Related stories</h3><ul>{teasers}</ul></aside>"
    article = (
        "<article><h1>Otters</h1>" + f"<p>{(LATE + ', so that none drifts off. ') * 5}</p>" * 4
    )
    assert "volcano" not in index.inspect(websim.Html(f"{article}</article>{aside}")).terms
    assert "volcano" in index.inspect(websim.Html(f"<h1>Front page</h1><ul>{teasers}</ul>")).terms
