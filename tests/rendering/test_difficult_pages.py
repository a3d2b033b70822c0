import contextlib

import psutil
import pytest

from websim.core.errors import BrowserError, PageError
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources.inputs import Html
from websim.indexer.sources.reading import read_page

PROSE = "<p>Lichens grow slowly on the north side of old stone walls.</p>" * 15


def text_of(rendered):
    return "".join(rendered.model.runs.text)


def saved(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    return read_page(folder / "index.html")


@pytest.fixture(scope="module")
def scripted():
    with Renderer(RenderSettings(scripts=True), Limits(seconds=10), tabs=2) as renderer:
        yield lambda html: renderer.submit(read_page(Html(html)))


@pytest.fixture(scope="module")
def few_nodes():
    with Renderer(limits=Limits(nodes=500), tabs=1) as renderer:
        yield renderer


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("<title>Nothing</title><div></div>", "blank"),
        ("<title>Just a moment...</title><p>This takes a few seconds.</p>", "challenge"),
        ("<h1>Please verify you are a human</h1>", "challenge"),
        ("<title>404 Not Found</title><h1>Not Found</h1><p>No such URL.</p>", "error_page"),
        ("<title>Page not found | Shop</title><p>Try the search.</p>", "error_page"),
    ],
)
def test_pages_without_content_are_skipped_by_reason(render_html, html, reason):
    with pytest.raises(PageError) as caught:
        render_html(html)
    assert (caught.value.reason, caught.value.skipped) == (reason, True)


@pytest.mark.parametrize(
    "html",
    [
        f"<title>404 Not Found</title><h1>What a 404 means</h1>{PROSE}",
        "<p>Verify you are human</p><input type=password>",
        "<img width=800 height=600 alt=''>",
    ],
)
def test_pages_that_only_resemble_those_are_kept(render_html, html):
    assert render_html(html).screenshot


def test_scripts_run_where_the_source_holds_them(render_html):
    script = "<script>setTimeout(() => document.body.append('Made by script'), 700)</script>"
    shell, full = render_html(f"<body>{script}"), render_html(PROSE + script)
    assert (text_of(shell), shell.info.flags) == ("Made by script", ("scripted",))
    assert "Made by script" in text_of(full)
    lacking = render_html(PROSE + '<script src="/app.js"></script>' + script)
    assert "Made by script" not in text_of(lacking)


def test_lazy_content_is_seen_and_an_endless_scroll_is_cut(scripted):
    rendered = scripted(
        """<body><div style="height:2500px">Top</div><script>let n = 0;
        onscroll = () => scrollY > 0 && document.body.insertAdjacentHTML(
          "beforeend", `<p style="height:1500px">more${n++} </p>`)</script>"""
    ).result()
    assert "more0" in text_of(rendered)
    assert "more30" not in text_of(rendered)


def test_dialogs_pop_ups_downloads_and_leaving_do_not_stop_a_page(scripted):
    rendered = scripted(
        PROSE + '<a download href="data:,x"></a><script>alert(1); confirm(2); open("/popup");'
        'document.links[0].click(); onbeforeunload = () => "stay";'
        'onload = () => location = "/elsewhere"</script>'
    ).result()
    assert "Lichens" in text_of(rendered)


def test_an_endless_script_times_out_and_the_next_page_renders():
    limits = Limits(seconds=2)
    with Renderer(RenderSettings(scripts=True), limits, tabs=1) as renderer:
        stuck = renderer.submit(read_page(Html("<script>for (;;);</script>")))
        assert stuck.exception().reason == "timeout"
        object.__setattr__(limits, "seconds", 120)  # so that a slow machine has time for the next
        assert "Lichens" in text_of(renderer.render(read_page(Html(PROSE))))


def test_a_page_that_crashes_its_tab_fails_alone(scripted):
    bomb = scripted("<script>const a = []; for (;;) a.push(new Array(1e7).fill(1.5))</script>")
    assert bomb.exception().reason in ("crashed", "timeout")
    assert "Lichens" in text_of(scripted(PROSE).result())


def test_a_killed_browser_is_replaced_and_no_page_is_lost():
    others = set(psutil.Process().children(recursive=True))
    with Renderer(tabs=2) as renderer:
        futures = [renderer.submit(read_page(Html(f"{PROSE}<p>page{n}"))) for n in range(6)]
        futures[0].result()
        for process in set(psutil.Process().children(recursive=True)) - others:
            with contextlib.suppress(psutil.NoSuchProcess):  # it went with its parent
                process.kill()
        assert all(f"page{n}" in text_of(future.result()) for n, future in enumerate(futures))


@pytest.mark.parametrize(
    ("html", "reason"),
    [("<i>x</i>" * 1_000_000, "too_many_nodes"), ("<div>" * 100_000, "too_deep")],
    ids=["nodes", "nesting"],
)
def test_markup_past_a_limit_is_refused(render_html, html, reason):
    with pytest.raises(PageError, match=f"{reason}.*raise the limit"):
        render_html(html)


@pytest.mark.parametrize(
    "html",
    [
        "x<!---->" * 2500,
        "x</ >" * 2500,
        f'<iframe srcdoc="{"&lt;p>x" * 300}"></iframe>' * 2,
        f'<iframe srcdoc="{"&#60;p>x" * 400}"></iframe>' * 4,
        "<div id=app></div><script>app.attachShadow({mode: 'closed'}).innerHTML ="
        " '<p>x'.repeat(2000)</script>",
        "<body><script>setTimeout(() => document.body.innerHTML = '<p>x'.repeat(600))</script>",
        "<body><script>for (;;) document.body.append('x')</script>",
    ],
    ids=["comments", "bogus", "frames", "disguised frames", "shadow tree", "script", "endless"],
)
def test_nodes_count_wherever_they_come_from(few_nodes, html):
    with pytest.raises(PageError, match=r"too_many_nodes.*raise the limit `nodes`"):
        few_nodes.render(read_page(Html(html)))


@pytest.mark.parametrize(
    ("frames", "left_out"),
    [(["<p>x" * 200] * 2, 0), (["<p>x" * 200] * 5, 3), (["<p>x" * 600, "<p>x"], 1)],
    ids=["within", "together past", "one past"],
)
def test_frames_past_the_node_limit_are_left_out(few_nodes, tmp_path, frames, left_out):
    files = {f"frame{number}_html": markup for number, markup in enumerate(frames)}
    page = PROSE + "".join(f"<iframe src={name.replace('_', '.')}></iframe>" for name in files)
    rendered = few_nodes.render(saved(tmp_path, index_html=page, **files))
    assert "Lichens" in text_of(rendered)
    assert rendered.info.missing_resources == left_out


def test_markup_shown_as_text_is_no_elements(few_nodes):
    page = f'<iframe srcdoc="&lt;p>x"></iframe><pre>{"&lt;p>" * 600}</pre>'
    assert "<p>" in text_of(few_nodes.render(read_page(Html(page))))


def test_nodes_of_earlier_pages_do_not_count(few_nodes):
    for _ in range(8):
        assert "x" in text_of(few_nodes.render(read_page(Html("<p>x" * 450))))


def test_tags_that_old_pages_leave_open_are_no_nesting(render_html):
    assert "cell" in text_of(render_html("<table>" + "<tr><td><font>cell" * 2100))


def test_a_refresh_leads_to_what_a_visitor_sees(renderer, tmp_path):
    refresh = '<meta http-equiv="refresh" content="0; URL={}">Moved'
    moved = saved(tmp_path / "a", index_html=refresh.format("new.html"), new_html=PROSE)
    assert "Lichens" in text_of(renderer.render(moved))
    nowhere = saved(tmp_path / "b", index_html=refresh.format("gone.html") + PROSE)
    assert "Lichens" in text_of(renderer.render(nowhere))
    loop = saved(
        tmp_path / "c", index_html=refresh.format("b.html"), b_html=refresh.format("index.html")
    )
    assert renderer.submit(loop).exception().reason == "redirect_loop"


def test_links_after_a_refresh_start_from_the_page_that_shows(renderer, tmp_path):
    (tmp_path / "new").mkdir()
    (tmp_path / "new/a.html").write_text(f'{PROSE}<a href="b.html">More</a>')
    moved = saved(tmp_path, index_html='<meta http-equiv=refresh content="0; new/a.html">')
    [link] = renderer.render(moved).links
    assert link.endswith("/new/b.html")


def test_a_page_without_its_stylesheet_is_flagged(renderer, tmp_path):
    page = f'<link rel="stylesheet" href="a.css">{PROSE}'
    styled = renderer.render(saved(tmp_path / "a", index_html=page, a_css="p{font:9px Arial}"))
    bare = renderer.render(saved(tmp_path / "b", index_html=page))
    assert (styled.info.flags, styled.info.missing_resources) == ((), 0)
    assert (bare.info.flags, bare.info.missing_resources) == (("unstyled",), 1)


def test_one_source_never_gets_the_cached_stylesheet_of_another(tmp_path):
    page = f'<link rel="stylesheet" href="/a.css">{PROSE}'
    with Renderer(tabs=1) as renderer:
        for size in (11, 22):
            capture = saved(tmp_path / str(size), index_html=page, a_css=f"p{{font-size:{size}px}}")
            assert renderer.render(capture).model.runs.font_size[0] == size


def test_a_saved_page_belongs_to_the_site_of_its_canonical_url(renderer, tmp_path):
    page = f'<link rel="canonical" href="https://news.example.org/a">{PROSE}'
    assert renderer.render(saved(tmp_path, index_html=page)).info.site == "example.org"


@pytest.mark.parametrize("path", ["/no/such/browser", "false"])
def test_a_browser_that_is_missing_or_does_not_start_names_the_fix(path):
    with Renderer(browser=path) as renderer, pytest.raises(BrowserError, match="WEBSIM_BROWSER"):
        renderer.start()


def test_a_page_that_waits_for_a_missing_script_is_shown(render_html):
    veiled = render_html(f'<a href="/">Home</a><div style="opacity:0"><h1>Walls</h1>{PROSE}</div>')
    assert ("Lichens" in text_of(veiled), veiled.info.flags) == (True, ("unveiled",))
    stuffed = render_html(f'<h1>Sign in</h1><div style="opacity:0"><h1>Walls</h1>{PROSE}</div>')
    assert text_of(stuffed) == "Sign in"


def test_a_frameset_shows_all_its_frames(renderer, tmp_path):
    frames = '<frameset cols="200,*"><frame src="menu.html"><frame src="text.html"></frameset>'
    capture = saved(tmp_path, index_html=frames, menu_html="<p>Menu", text_html=PROSE * 4)
    assert text_of(renderer.render(capture)).count("Lichens") == 60
