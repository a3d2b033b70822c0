"""What a template learns from a few pages, with no index around it."""

import pytest

from tests.templates.made_sites import FOOTER, framed, page, product, prose
from websim.core.settings import Limits, RenderSettings
from websim.indexer.derive import analyse, finish
from websim.indexer.rendering.estimate.page import estimated
from websim.indexer.sources.reading import read_page
from websim.indexer.templates.learning import learn
from websim.indexer.vectors.text import text_of
from websim.search.contents.markdown import markdown_of


def parsed(html):
    return estimated(read_page(page("", html)), RenderSettings(), Limits(), selectors=False)


@pytest.fixture(params=["rendered", "unrendered"])
def made(request, render_html):
    return render_html if request.param == "rendered" else parsed


def learnt(htmls, made=parsed):
    """Each page's analysis under the template of them all."""
    models = [made(html).model for html in htmls]
    alone = [analyse(model) for model in models]
    template = learn(1, [(each.layout, each.classes) for each in alone])
    return [analyse(model, template=template) for model in models]


def main_text(analysis):
    return text_of(analysis).main_text


def test_all_of_the_own_region_is_content_and_none_of_the_frame(made):
    lines = main_text(learnt(map(product, range(4)), made)[1]).splitlines()
    assert lines[0] == "€41"
    assert lines[3:6] == ["Parameters", "Weight\tLength", "3 kg\t31 cm"]
    assert lines[6].startswith("Keep this article away from children")
    assert len(lines) == 7


def test_a_short_page_has_its_own_text_and_not_its_footer():
    short = framed("Opening hours", "<p>Closed today.</p>", "ware")
    text = text_of(learnt([short, *map(product, range(4))])[0])
    assert (text.main_text, text.flags) == ("Closed today.", ())


def test_a_list_of_links_is_content_where_it_is_what_the_pages_are_for():
    def vacancies(town):
        jobs = ("Rigger", "Sailmaker", "Clerk", "Welder")
        items = "".join(f"<li><a href=/{job}>{job} in {town}</a>" for job in jobs)
        return framed(f"Jobs in {town}", f"<ul>{items}</ul>")

    found = main_text(learnt(map(vacancies, ("Ely", "Rye", "Looe", "Bude")))[1])
    assert found == "Rigger in Rye\nSailmaker in Rye\nClerk in Rye\nWelder in Rye"


def test_a_frame_without_names_is_known_by_its_text():
    def bare(number):
        menu = (
            "<a href=/>Home</a> <a href=/a>Archive of all earlier letters</a> <a href=/b>About</a>"
        )
        body = f"<h1>Letter {number}</h1>{prose(number, 4)}<p>No. {number}</p>"
        return (
            f"<title>Letter {number}</title><div>{menu}</div><div>{body}</div><div>© 2024 Us</div>"
        )

    analysis = learnt(map(bare, range(4)))[2]
    assert analysis.verdict.key
    assert main_text(analysis).endswith("No. 2")
    assert "Archive" not in main_text(analysis)


def test_two_layouts_of_one_site_are_two_templates():
    posts = [framed(f"Log {number}", prose(50 + number, 4), "post") for number in range(4)]
    names = [each.verdict.key for each in learnt([*posts, *map(product, range(4))])]
    assert "" not in names
    assert [len(set(part)) for part in (names[:4], names[4:], names)] == [1, 1, 2]


def test_an_article_in_the_place_of_a_menu_is_not_lost():
    odd = framed(
        "Notice", "<p>See beside.</p>", "ware", side=prose(77, 1).replace("</p>", FOOTER * 3)
    )
    models = [parsed(product(number)).model for number in range(4)]
    template = learn(1, [(each.layout, each.classes) for each in map(analyse, models)])
    analysis = analyse(parsed(odd).model, template=template)
    assert analysis.verdict.key
    assert FOOTER * 3 in main_text(analysis)


def test_a_lone_page_keeps_its_title_price_table_and_code(made):
    code = "def fee(length):\n    if length > 9:\n\n        return 420"
    html = product(1).replace("<h2>", f"<pre>{code}</pre>{prose(9, 1)}<h2>")
    analysis = analyse(made(html).model)
    assert analysis.classes[analysis.blocks.text.index("Shackle ferry 1")] == 0
    for wanted in ("€41\n", f"\n{code}\n", "\nWeight\tLength\n3 kg\t31 cm"):
        assert wanted in main_text(analysis)


def test_markdown_has_the_structure_and_the_pages_text_stays_text(made):
    body = f"""{prose(1)}<h2>Fees</h2><p>Call <code>fee(a|b)</code> with <b>care</b>, and not
    &lt;script&gt; or [a](javascript:b), since the harbour office reads every request by hand.</p>
    <ol><li>Measure the boat from stem to stern.<ul><li>Leave out the bowsprit.</ul>
    <li># Pay at the office.</ol><pre>if x:\n    print("```")</pre>
    <table><tr><th>Length<th>Fee<tr><td>6 | 7 m<td>220<tr><td><td>95</table>{prose(2)}"""
    finished = finish(made(framed("Mooring", body)))
    parts = markdown_of(finished.derived, finished.rendering.box_model).split("\n\n")
    assert parts[0] == "# Mooring"
    assert parts[3:10] == [
        "## Fees",
        r"Call `fee(a|b)` with **care**, and not \<script> or \[a\](javascript:b), since the "
        "harbour office reads every request by hand.",
        "1. Measure the boat from stem to stern.",
        "   - Leave out the bowsprit.",
        r"2. \# Pay at the office.",
        '````\nif x:\n    print("```")\n````',
        "| Length | Fee |\n| --- | --- |\n| 6 \\| 7 m | 220 |\n|  | 95 |",
    ]


def test_a_title_stays_a_heading_though_other_pages_link_to_it():
    titles = [f"The {name} light" for name in ("north", "south", "east", "west")]
    menu = "".join(f"<h3><a href=/{number}>{title}</a></h3>" for number, title in enumerate(titles))
    htmls = [
        framed(title, f"</div><div class=text>{prose(number, 4)}", "hero", menu)
        for number, title in enumerate(titles)
    ]
    analysis = learnt(htmls)[1]
    assert analysis.verdict.key
    content = [t for t, c in zip(analysis.blocks.text, analysis.classes, strict=True) if c <= 1]
    assert (content[0], len(content)) == ("The south light", 5)


def test_a_page_in_another_design_does_not_get_the_template():
    other = f"<div><a href=/>Home</a></div><article><h1>Log</h1>{prose(3)}</article><p>© Us"
    models = [parsed(product(number)).model for number in range(4)]
    template = learn(1, [(each.layout, each.classes) for each in map(analyse, models)])
    assert template.digest
    assert not analyse(parsed(other).model, template=template).verdict.key


@pytest.mark.parametrize(
    "line", ["<div>Winter mooring</div>", "<div class=title>Winter fees</div>"]
)
def test_a_title_without_a_heading_tag_is_a_heading(line):
    analysis = analyse(parsed(f"<title>Harbour: Winter mooring</title>{line}{prose(1)}").model)
    assert list(analysis.classes) == [0, 1, 1]
