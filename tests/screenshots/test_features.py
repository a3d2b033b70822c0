"""Nothing takes a screenshot's unknown words for no words."""

import csv
import io
import shutil
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

import websim
from tests.screenshots.pictures import ARTICLE, picture
from tests.server.test_uploads import sent
from tests.sources.samples import write
from websim import Html, Screenshot
from websim.core.screenshot import Line
from websim.indexer.pixels import reading
from websim.indexer.rendering.estimate.page import estimated
from websim.indexer.sources.reading import read_page

PAGE, TWIN = "https://bread.example/", "https://twin.example/"
STYLE = "<body style='border-top: 90px solid navy; margin: 0'>"


def url_of(design, variant):
    return f"https://d{design}-{variant}.example/"


def day(number):
    return datetime(2024, 5, number, tzinfo=UTC)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Two rendered pages, a screenshot of one, and three screenshots of each of two designs."""
    with websim.Index.open(tmp_path_factory.mktemp("mixed") / "i", create=True, shards=2) as index:
        index.add(Html(STYLE + ARTICLE, PAGE), Html(ARTICLE + "<p>Bake it.", f"{PAGE}b"))
        shots = [Screenshot(picture(d, v), url_of(d, v)) for d in (1, 2) for v in range(3)]
        index.add(shots, Screenshot(index.screenshot(PAGE), TWIN, width=1280, lines=[]))
        yield index


@pytest.fixture
def reads(monkeypatch):
    """Makes every picture show the words and boxes of some HTML."""
    real = reading.read_pixels
    monkeypatch.setattr("websim.indexer.rendering.estimate.page._refuse_non_content", id)

    def show(html):
        def read(shot, settings):
            page = estimated(read_page(Html(html)), settings, websim.Limits(), False)
            return page.model, real(shot, settings)[1], reading.flags_of(page.model, by_ocr=True)

        monkeypatch.setattr(reading, "read_pixels", read)

    return show


@pytest.mark.parametrize("exact", [False, True])
def test_a_page_finds_its_wordless_screenshot_by_look(mixed, exact):
    hits = mixed.similar(PAGE, exact=exact)
    shots = [hit for hit in hits if "screenshot" in hit.flags]
    assert (shots[0].url, shots[0].text_sim) == (TWIN, None)
    assert shots[0].score == pytest.approx(shots[0].vis_sim ** 5, rel=1e-4)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert len(mixed.similar(PAGE, k=2, exact=exact)) == 2
    for options in ({"vis_power": 0}, {"exclude_flag": "screenshot"}):
        assert [hit.url for hit in mixed.similar(PAGE, exact=exact, **options)] == [f"{PAGE}b"]


def test_a_screenshot_finds_its_like_as_a_file_as_an_indexed_page_and_among_all(mixed):
    query, like = url_of(1, 0), {url_of(1, 1), url_of(1, 2)}
    every = [hit for hit in mixed.similar_all(k=2) if hit.query == query]
    for hits in (
        mixed.similar(query, k=2),
        mixed.similar(Screenshot(picture(1), query), k=2),
        every,
    ):
        assert {(hit.url, hit.text_sim) for hit in hits} == {(url, None) for url in like}
    assert mixed.similar(TWIN, k=1, explain=True)[0].url == PAGE
    assert TWIN in [hit.url for hit in mixed.similar_all() if hit.query == PAGE]


def test_a_screenshot_with_words_is_found_by_them_and_repeats_no_page(bare, reads):
    reads(ARTICLE)
    bare.add(Screenshot(picture(), TWIN), Screenshot(picture(0, 1), f"{TWIN}b"))
    (hit,) = bare.similar(TWIN)
    assert (hit.text_sim, hit.text_power) == (pytest.approx(1), 1)
    assert bare.similar(text="knead")[0].url.startswith(TWIN)
    bare.add(Html(ARTICLE, PAGE), render=False)
    assert all(row.keep for row in bare.dedupe())


def test_a_few_misread_letters_are_no_words(bare, reads):
    reads("<p>Q 8")
    assert "wordless" in bare.load(Screenshot(picture())).flags


def test_a_screenshot_of_a_bot_check_is_skipped(bare, reads):
    reads("<h1>Just a moment</h1>")
    assert bare.add(Screenshot(picture())).skipped == {"challenge": 1}


@pytest.mark.parametrize("by", ["both", "look"])
def test_screenshots_fall_into_clusters_by_their_design(mixed, by):
    found = {member.url: member.cluster for member in mixed.cluster(by)}
    first, second = ({found[url_of(design, v)] for v in range(3)} for design in (1, 2))
    assert len(first) == len(second) == 1 and first != second and -1 not in first | second


def test_only_the_same_file_is_a_duplicate(bare, tmp_path):
    bare.add(
        write(tmp_path / "s", {"a.png": picture(), "b.png": picture(), "c.png": picture(0, 1)})
    )
    assert [row.reason for row in bare.dedupe()] == [None, "same_file", None]


def test_changes_go_by_the_pixels_and_never_by_words_that_were_not_read(bare):
    later = {"same": picture(kind="JPEG"), "touched": picture(0, 9), "other": picture(1)}
    for name, data in later.items():
        bare.add(Screenshot(picture(), PAGE + name, day(1)), Screenshot(data, PAGE + name, day(3)))
    bare.add(Html(ARTICLE, PAGE, day(1)), Screenshot(picture(), PAGE, day(3)), render=False)
    changes = bare.changes(day(2))
    assert {row.url.removeprefix(PAGE): (row.change, row.reason) for row in changes} == {
        "": ("unchecked", "screenshot"),
        "same": ("unchanged", None),
        "touched": ("edited", "pictures"),
        "other": ("redesigned", "look"),
    }
    assert {(row.text_sim, row.words_removed) for row in changes} == {(None, None)}
    assert bare.history(PAGE)[-1].change == "unchecked"
    assert "Text_Sim" not in changes.html()


def test_a_move_is_never_sure_without_words(tmp_path):
    old = write(tmp_path / "old", {f"{n}/opening-hours-{n}.png": picture(0, n) for n in range(4)})
    new = write(tmp_path / "new", {f"x/opening-hours-{n}.png": picture(1, n) for n in range(4)})
    assert {row.change for row in websim.changes(old, new)} == {"gone", "added"}


def test_tuning_and_the_game_leave_screenshots_out(mixed, caplog):
    with pytest.raises(websim.UsageError, match="no two pages similar"):
        mixed.tune([(PAGE, TWIN)], dry_run=True)
    assert "1 labelled screenshot(s)" in caplog.text
    with pytest.raises(websim.UsageError, match="the index has 2"):
        mixed.game(save=False).ready("a", alone=True)


def test_what_was_not_measured_is_null(cli, mixed, tmp_path):
    shot = write(tmp_path, {"a.png": picture()}) / "a.png"
    (row,) = cli("compare", PAGE, shot, "-i", mixed.path, "--format", "json").rows
    assert (row["text_sim"], row["score"]) == (None, row["vis_sim"])
    table = cli("similar", shot, "-i", mixed.path, "--format", "csv").out
    assert {row["text_sim"] for row in csv.DictReader(io.StringIO(table))} == {""}
    alone = websim.compare(shot, Screenshot(picture()), browser="/no/browser")
    assert (alone.text_sim, alone.score) == (None, pytest.approx(1))
    assert mixed.inspect(shot).captured_at is None
    assert "UTC" not in mixed.inspect(shot).html()
    assert mixed.inspect(Screenshot(picture(), captured_at=day(1))).captured_at == day(1)


def test_the_layout_distance_is_null_only_without_boxes(mixed, reads):
    reads("<p>")
    empty = mixed.load(Screenshot(picture()))
    compared = mixed.compare(empty, PAGE)
    assert (compared.layout_distance, compared.layout) == (None, {})
    assert "1.000" not in compared.svg().partition("<image")[0]
    assert {hit.layout_distance for hit in mixed.similar(empty, rerank=3)} == {None}
    reads("<p>·····")
    signs = mixed.compare(Screenshot(picture()), PAGE)
    assert signs.text_sim is None and 0 < signs.layout_distance <= 1


def test_the_server_takes_screenshots_and_shows_no_figure_that_it_lacks(
    mixed, serve, visit, tmp_path
):
    client = serve(shutil.copytree(mixed.path, tmp_path / "served"), allow_write=True)
    assert (
        sent(client, "pages", {"a.png": picture(), "b/a.png": picture(0, 1)})["result"]["added"]
        == 2
    )
    site = sent(client, "pages", {"p.html": ARTICLE, "a.png": picture(0, 2)})["result"]
    assert (site["added"], site["resources"]) == (1, 1)
    client.finished(client.post("/api/pages/file", params={"url": f"{TWIN}c"}, content=picture()))
    assert "screenshot" in client.json("page", page=f"{TWIN}c")["flags"]
    upload = client.post("/api/uploads/file?name=q.png", content=picture(1)).json()
    assert upload["captured_at"] is None
    tab = visit(client, f"/compare?a={upload['id']}&b={mixed.get(PAGE).id}")
    expect(tab.locator(".tile.look")).to_be_visible()
    assert tab.locator(".tile.text, .panel.text").count() == 0
    assert tab.locator(".sides time").count() == 1
    tab = visit(client, f"/search?page={mixed.get(PAGE).id}")
    twin = tab.locator(f"[data-id='{mixed.get(TWIN).id}']")
    expect(twin.locator(".bar-label")).to_have_text(["Look"])


def test_what_was_not_read_is_null_and_its_placeholders_are_no_text(mixed):
    seen = mixed.inspect(TWIN)
    assert (seen.attributes["page_chars"], seen.attributes["page_digits"]) == (None, None)
    assert {(block.text, block.attributes["chars"]) for block in seen.blocks} == {("", None)}
    assert "··" not in seen.html()
    records = {record.url: record for record in mixed.export(markdown=True)}
    assert (records[seen.url].words, records[seen.url].markdown) == (None, "")
    assert records[PAGE].words and mixed.inspect(PAGE).attributes["page_chars"]


@pytest.mark.parametrize("text", ["Welcome to the harbour office", ""])
def test_a_screenshot_is_read_once_when_ocr_has_come(bare, tmp_path, monkeypatch, text):
    folder = write(tmp_path / "shots", {"a.png": picture()})
    assert bare.add(folder).flags["no_ocr"] == bare.add(folder).unchanged == 1
    [before] = bare.export()
    monkeypatch.setattr(reading.ocr, "is_installed", lambda: True)
    monkeypatch.setattr(reading.ocr, "lines_in", lambda _: [Line(text, (0, 0, 900, 400))])
    assert bare.add(folder).updated == bare.add(folder).unchanged == 1
    [after] = bare.export(all_captures=True)
    assert (after.id, after.main_text) == (before.id, text)
