import io
import os
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from PIL import Image

import websim
from tests.screenshots.pictures import ARTICLE, picture, zipped
from tests.sources.samples import write
from websim import Html, Screenshot
from websim.core.screenshot import Field, Line
from websim.indexer.sources.screenshots import is_named_by_url

URL, THEN = "https://bank.example/in", datetime(2024, 5, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _one_core(monkeypatch):
    """A build starts a process for each core, and their imports take most of these tests' time."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0}, raising=False)


def names(index, **filters):
    return sorted(page.url.rpartition("/")[2] for page in index.export(**filters))


@pytest.mark.parametrize("how", [{}, {"render": False}, {"scheduler": "local"}], ids=str)
def test_screenshots_are_indexed_without_a_browser_and_a_bad_one_stops_nothing(bare, tmp_path, how):
    blank = io.BytesIO()
    Image.new("RGB", (1280, 1000), "white").save(blank, "PNG")
    good = {"a.png": picture(), "b.JPG": picture(1, kind="JPEG"), "c": picture(2, kind="WEBP")}
    bad = {"cut.png": picture()[:900], "d.gif": picture(kind="GIF"), "e.png": blank.getvalue()}
    report = bare.add(write(tmp_path / "shots", good | bad), Screenshot(picture()[:900]), **how)
    assert names(bare, flag="screenshot") == sorted(good)
    assert (report.failed, report.skipped) == ({"unreadable": 2}, {"image": 1, "blank": 1})


def test_a_folder_of_screenshots_is_kept_up_to_date(bare, tmp_path):
    folder = write(tmp_path / "shots", {f"{n}.png": picture(n) for n in range(3)})
    bare.add(folder)
    assert (bare.add(folder).unchanged, len(bare)) == (3, 3)
    (folder / "0.png").write_bytes(picture(0, 5))
    (folder / "1.png").unlink()
    report = bare.add(folder)
    assert (report.added, report.updated, report.unchanged, report.gone) == (0, 1, 1, 1)
    assert (names(bare), len(bare.history(folder / "0.png"))) == (["0.png", "2.png"], 2)
    before = list(bare.export(markdown=True))
    bare.rebuild(parts=True)
    with websim.Index.open(tmp_path / "merged", create=True) as merged:
        merged.merge(bare.path)
        assert set(merged.export(markdown=True)) == set(before)
        assert merged.check() == []
    assert {(r.main_text, r.text_digest, r.template, r.markdown) for r in before} == {
        ("", None, None, "")
    }
    assert bare.parts(folder / "0.png") == []


def test_the_pictures_of_a_saved_site_are_counted_and_not_indexed(cli, bare, tmp_path):
    pictures = dict.fromkeys(("a.png", "cdn/unused.jpg", "shots/b.png", "http-2.png"), picture())
    site = write(tmp_path / "site", {"z/p.html": ARTICLE.encode(), **pictures})
    ran = cli("index", site, "-i", bare.path, "--no-render")
    assert names(bare) == ["p.html"]
    assert "4 pictures taken for resources" in ran.err
    report = bare.add(site, site / "shots", site / "a.png", render=False)
    assert (names(bare), report.resources) == (["a.png", "b.png", "p.html"], 2)


def test_the_output_of_a_screenshot_tool_is_indexed_although_its_report_uses_it(bare, tmp_path):
    sites = {
        "https---www.bank.example.com-443.jpeg": "example.com",
        "http.10.1.2.3.8080.png": "10.1.2.3",
        "https__shop_example_org__da39a3ee5e6b4b0d.png": "example.org",
        "https-example.net-sign-in.png": "screens",  # a host, or a host and a path
    }
    report = ARTICLE + "".join(f"<img src=screens/{name}>" for name in sites)
    files = {f"screens/{name}": picture() for name in sites} | {"logo.png": picture()}
    bare.add(write(tmp_path / "out", files | {"report.html": report.encode()}), render=False)
    found = bare.export(flag="screenshot")
    assert {page.url.rpartition("/")[2]: page.site for page in found} == sites


@pytest.mark.parametrize(
    "name", ["https-everywhere.png", "http.server.png", "http-1.1.png", "https___cdn.a.com_b.png"]
)
def test_a_name_that_only_begins_like_a_url_is_none(name):
    assert not is_named_by_url(name)


def test_a_zip_file_gives_the_screenshots_that_a_folder_would(bare, tmp_path):
    tool = {"report.html": ARTICLE, "logo.png": picture(), "s/https---a.org.png": picture(1)}
    files = {
        "plain.zip": zipped({"../a.png": picture(), "__MACOSX/._a.png": b"x"}),
        "tool.zip": zipped(tool),
        "odd.zip": zipped({"b.png": picture()}, zipfile.ZIP_BZIP2),
        "letter.docx": zipped({"[Content_Types].xml": "", "media/image1.png": picture()}),
    }
    folder = write(tmp_path / "zips", files)
    assert bare.add(folder / "plain.zip").added == 1
    report = bare.add(folder)
    assert (report.added, report.unchanged, report.gone) == (1, 1, 0)
    assert report.skipped == {"packed": 2}
    assert names(bare) == ["a.png", "https---a.org.png"]
    assert bare.similar(next(bare.export()).url)
    (folder / "plain.zip").unlink()
    assert bare.add(folder).gone == 1


def test_screenshots_can_lie_behind_an_fsspec_url(bare, tmp_path):
    system = pytest.importorskip("fsspec").filesystem("memory")
    system.pipe({f"/{tmp_path.name}/a.png": picture()})
    assert bare.add(f"memory://{tmp_path.name}").added == 1
    system.rm(f"/{tmp_path.name}", recursive=True)


def test_all_that_comes_with_a_screenshot_tells_it_from_another(bare):
    shot = Screenshot(picture(), URL)
    bare.add(replace(shot, captured_at=THEN, title="Sign in"))
    page = bare.get(URL)
    assert (page.captured_at, page.title, page.site) == (THEN, "Sign in", "bank.example")
    box = (10, 10, 200, 30)
    told = {"title": "In", "width": 1920, "lines": [Line("In", box)]}
    for name, value in (told | {"fields": [Field("password", "", box)]}).items():
        shot = replace(shot, **{name: value})
        assert (bare.add(shot).updated, bare.add(shot).unchanged) == (1, 1)


def test_an_image_that_a_crawler_hands_in_is_a_query_and_no_page(bare):
    report = bare.add(Screenshot(picture()), Html(picture(0, 1), URL))
    assert (report.added, report.skipped) == (1, {"image": 1})
    assert len(bare.similar(Html(picture(0, 1), URL))) == len(bare.similar(picture(0, 1))) == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Screenshot("a.png"), "picture as bytes, not str"),
        (lambda: Screenshot(b"", captured_at="today"), "time as datetime"),
        (lambda: Screenshot(b"", width=float("nan")), "width is nan"),
        (lambda: Screenshot(b"", lines=["Sign in"]), "list of Line"),
        (lambda: Line("Sign in", (0, 0, -1, 5)), "no box"),
        (lambda: Field(None, "", (0, 0, 1, 1)), "type as str"),
    ],
)
def test_a_bad_argument_is_named(make, message):
    with pytest.raises(websim.UsageError, match=message):
        make()


def test_a_suspect_is_ones_own_only_by_a_url_that_came_with_it(bare, tmp_path):
    bare.add(Screenshot(picture(), "https://example.com/"))
    folder = write(tmp_path / "example.com", {"https---example.com.png": picture()})
    named, told = bare.match(folder, Screenshot(picture(), "https://example.com/a"))
    assert (named.status, told.status) == ("imitation", "own")


def test_suspects_keep_their_order_and_a_report_hides_none(tmp_path):
    report = f"{ARTICLE}<img src=https---a.org.png>".encode()
    folder = write(tmp_path / "out", {"report.html": report, "https---a.org.png": picture()})
    urls = [f"https://kit.test/{n}" for n in range(3)]
    with websim.Index.open(tmp_path / "index", create=True) as index:
        index.add(Screenshot(picture(), URL))
        suspects = Html(ARTICLE, urls[0]), Screenshot(picture(), urls[1]), Html(ARTICLE, urls[2])
        found = [verdict.url.rpartition("/")[2] for verdict in index.match(*suspects, folder)]
    assert found == ["0", "1", "2", "https---a.org.png", "report.html"]
