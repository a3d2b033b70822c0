"""What a later run makes of files and live pages that changed, moved or went."""

import os
import shutil
from datetime import UTC, datetime

import pytest

import websim
from tests.sources.conftest import serve  # noqa: F401
from tests.sources.samples import page, response, write
from websim.indexer.sources import storage

KITES = "A kite flies because the wind presses on its sail. " * 5
BREAD = "Knead the dough, and let it rise overnight in a warm place. " * 5
URL = "http://a.test/"
SHELL = b"""<link rel=stylesheet href=s.css><img src=p.svg><p id=x></p><script src=a.js></script>"""
USED = {
    "s.css": b"p { color: #123 }",
    "p.svg": b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
    "a.js": b"fetch('d.json').then(r => r.json()).then(words => x.append(words))",
    "d.json": f'"{KITES}"'.encode(),
}
TYPES = {"css": "text/css", "svg": "image/svg+xml", "js": "text/javascript", "json": "text/plain"}


@pytest.fixture
def new(tmp_path):
    with websim.Index.open(tmp_path / "index", create=True) as index:
        yield index


@pytest.fixture
def site(tmp_path):
    return write(tmp_path / "site", {"kites.html": page(KITES), "sub/bread.html": page(BREAD)})


def names(rows):
    return sorted(row.url.rpartition("/")[2] for row in rows)


def changes(index, name):
    return [row.change for row in index.history(name)]


def test_html_is_a_further_capture_of_an_archived_url(new, tmp_path):
    records = [response(URL, page(KITES + year), date=year) for year in ("2020", "2021", "2022")]
    new.add(write(tmp_path, {"a.warc": b"".join(records)}) / "a.warc", no_render=True)
    assert new.add(websim.Html(page(BREAD), URL), no_render=True).updated == 1
    assert len(new.history(URL)) == 4
    assert "dough" in new.get(URL).main_text


def test_a_file_that_gets_its_old_text_and_time_back_is_the_latest_and_keeps_its_labels(new, site):
    kites = site / "kites.html"
    for words, time in ((KITES, 1e9), (BREAD, 1e9), (KITES, 5e8)):
        kites.write_bytes(page(words))
        os.utime(kites, (time, time))
        new.add(kites, no_render=True, meta=None if len(new) else {"team": "sky"})
    assert len(new.history(kites)) == 3
    assert (new.get(kites).main_text.strip(), new.get(kites).meta) == (
        KITES.strip(),
        {"team": "sky"},
    )


def test_a_query_by_a_changed_file_is_by_its_new_text_whatever_its_time(new, site):
    new.add(site, no_render=True)
    kites, was = site / "kites.html", (site / "kites.html").stat()
    kites.write_bytes(page(BREAD))
    os.utime(kites, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert names(new.similar(kites)) == ["bread.html"]


def test_a_change_to_anything_that_a_file_used_is_a_further_capture(new, tmp_path):
    folder = write(tmp_path / "app", {"index.html": SHELL, **USED})
    new.add(folder)
    assert new.add(folder).unchanged == 1
    for name, body in USED.items():
        (folder / name).write_bytes(body.replace(b"kite", b"glider").replace(b"123", b"c00") + b" ")
        assert (new.add(folder, dry_run=True).pending, new.add(folder).updated) == (1, 1), name
    assert "glider" in new.get(folder / "index.html").main_text
    assert new.history(folder / "index.html")[1].vis_sim < 0.999
    assert (new.add(folder).unchanged, new.info().captures) == (1, 5)


def test_a_stylesheet_that_scripted_pages_share_changes_each_of_them(new, tmp_path):
    pages = {f"{number}.html": SHELL + b"<!--%d-->" % number for number in range(5)}
    folder = write(tmp_path / "site", USED | pages)
    assert new.add(folder).flags["scripted"] == 5
    write(folder, {"s.css": b"p { color: red }"})
    assert new.add(folder).updated == 5


def test_a_change_to_anything_that_a_live_page_used_is_a_further_capture(new, serve):  # noqa: F811
    def route(name, body):
        return 200, {"Content-Type": TYPES[name.partition(".")[2]]}, body

    counter = b"<script>new Image().src = 'p.svg?' + Math.random()</script>"
    live = serve({"/": SHELL + counter} | {f"/{n}": route(n, body) for n, body in USED.items()})
    new.add(live.url)
    assert new.add(live.url).unchanged == 1
    live.routes["/d.json"] = route("d.json", f'"{BREAD}"'.encode())
    assert new.add(live.url).added == 1
    assert "dough" in new.get(live.url).main_text


def test_naming_a_file_apart_from_its_folder_does_not_cost_it_its_style(new, site):
    write(site, {"s.css": USED["s.css"]})
    (site / "sub/bread.html").write_bytes(page(BREAD, "<link rel=stylesheet href=../s.css>"))
    assert new.add(site / "sub").flags["unstyled"] == 1
    assert new.add(site).updated == 1
    assert new.add(site / "sub/bread.html").unchanged == 1
    assert new.get(site / "sub/bread.html").missing_resources == 0


@pytest.mark.parametrize(
    ("left", "no_render"), [(None, True), (b"", True), (page(""), True), (page(""), False)]
)
def test_a_missing_or_blank_file_is_gone_and_keeps_its_history(new, site, left, no_render):
    kites = site / "kites.html"
    os.utime(kites, (1e9, 1e9))
    new.add(site, no_render=no_render)
    before = datetime.now(UTC)
    kites.unlink() if left is None else kites.write_bytes(left)
    assert [new.add(site, no_render=no_render).gone for _ in range(2)] == [1, 0]
    assert (new.similar(text="kite"), names(new.export()), len(new)) == ([], ["bread.html"], 1)
    assert new.similar(text="kite", at="2999") == []
    assert names(new.similar(text="kite", at="2010")) == ["kites.html"]
    assert changes(new, kites) == ["added", "gone"]
    [row] = [row for row in new.changes(before.replace(year=2010)) if row.change == "gone"]
    assert (row.url, row.reason) == (kites.as_uri(), "not_found")

    kites.write_bytes(page(KITES))
    os.utime(kites, (1e9, 1e9))
    assert new.add(site, no_render=no_render).added == 1
    assert names(new.similar(text="kite")) == ["kites.html"]
    assert (changes(new, kites), new.check()) == (["added", "gone", "added"], [])
    assert list(new.failures()) == []


def test_a_gone_file_stays_gone_through_a_rebuild_a_merge_and_a_removal(new, site, tmp_path):
    new.add(site, no_render=True)
    (site / "kites.html").write_bytes(page(KITES * 2))
    new.add(site, no_render=True)
    (site / "kites.html").unlink()
    new.add(site, no_render=True)
    new.rebuild()
    new.remove(new.history(site / "kites.html")[0].id)
    with websim.Index.open(tmp_path / "merged", create=True, shards=2) as merged:
        merged.merge(new.path)
        for index in (new, merged):
            assert (names(index.export()), index.check()) == (["bread.html"], [])


@pytest.mark.parametrize("partly", [{"include": "*.html"}, {"sample": 5}, {"exclude": "kites"}])
def test_a_run_on_part_of_a_folder_proves_nothing_gone(new, site, partly):
    new.add(site, no_render=True)
    (site / "kites.html").unlink()
    assert (new.add(site, no_render=True, **partly).gone, len(new)) == (0, 2)


def test_an_unreadable_folder_proves_nothing_gone(new, site, monkeypatch):
    def list_folder(folder, real=storage.list_folder):
        if folder.endswith("/sub"):
            raise PermissionError(13, "Permission denied")
        return real(folder)

    new.add(site, no_render=True)
    (site / "sub/bread.html").unlink()
    monkeypatch.setattr(storage, "list_folder", list_folder)
    report = new.add(site, no_render=True)
    assert (report.failed, report.gone, len(new)) == ({"unreadable": 1}, 0, 2)


def test_a_moved_folder_leaves_no_page_at_its_old_place(new, site, tmp_path):
    away = write(tmp_path / "drive", {"tides.html": page("The sea rises twice a day. " * 9)})
    new.add(site, away, no_render=True)
    shutil.rmtree(away)  # as if unmounted
    moved = site.rename(tmp_path / "a much longer name")
    (moved / "kites.html").write_bytes(page(KITES + "So it is."))
    assert new.add(moved, no_render=True).gone == 2
    assert all(row.keep for row in new.dedupe())
    assert names(new.export()) == ["bread.html", "kites.html", "tides.html"]


def test_dedupe_drops_no_file_for_one_that_is_not_there(new, site):
    shutil.copy(site / "kites.html", site / "sub/kites again.html")
    new.add(site, no_render=True)
    (site / "kites.html").unlink()
    assert names(row for row in new.dedupe() if not row.keep) == ["kites.html"]


def test_merge_joins_the_labels_of_one_page(new, site, tmp_path, caplog):
    note = websim.Html(page(KITES), URL)
    new.add(site, note, no_render=True, meta={"ours": "1", "both": "ours"})
    with websim.Index.open(tmp_path / "other", create=True) as other:
        other.add(site, note, no_render=True, meta={"theirs": "2", "both": "theirs"})
    new.merge(tmp_path / "other")
    assert [row.meta for row in new.export()] == [{"ours": "1", "theirs": "2", "both": "ours"}] * 3
    assert "another value" in caplog.text
