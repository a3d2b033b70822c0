import json
import os
import shutil
import threading
from dataclasses import asdict, replace

import numpy as np
import pytest

from tests.search.reference import Reference
from tests.store.made_pages import made_page, made_store
from websim.core.capture import Problem
from websim.core.errors import StoreError, UnknownPageError, UsageError
from websim.core.settings import RenderSettings
from websim.indexer.store.check import check
from websim.indexer.store.settings import IndexSettings
from websim.indexer.store.store import Store
from websim.indexer.store.transaction import Transaction
from websim.indexer.store.writer import Added, Writer
from websim.search.contents.info import describe
from websim.search.engine.search import search


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(params=[1, 3], ids=["plain", "sharded"])
def store(tmp_path, request):
    with Store.open(tmp_path / "index", create=True, shards=request.param) as opened:
        yield opened


def test_a_page_comes_back_as_it_went_in(store):
    page = made_page(1, at=-5, url="https://a.example/" + "x" * 5000, title="\udce9 <b>\x1b[0m")
    with Writer(store) as writer:
        assert writer.add([page]) == Added(new=1, updated=0)
    stored = store.reader().page(page.info.id)
    assert (stored.info, stored.rendering) == (page.info, page.rendering)
    np.testing.assert_equal(asdict(stored.derived), asdict(page.derived))
    assert store.reader().screenshot(page.info.url) == page.rendering.screenshot


def test_a_url_means_its_latest_capture(store):
    old, middle, new = (made_page(1, at=at, seed=at + 9) for at in (-3, 2, 7))
    url = old.info.url
    with Writer(store) as writer:
        writer.add([middle, new, old])
        assert store.reader().get("HTTPS://Site1.example:443/1#top") == new.info
        assert (
            store.reader().find(url, at=6)
            == store.reader().get(middle.info.id.upper())
            == middle.info
        )
        assert store.reader().captures(url) == [old.info, middle.info, new.info]
        assert list(store.reader().infos()) == [new.info]
        assert (store.reader().page_count, len(list(store.reader().infos(all_captures=True)))) == (
            1,
            3,
        )
        with pytest.raises(UnknownPageError, match="that early"):
            store.reader().locate(url, at=-4)
        assert writer.remove([new.info.id]) == [new.info]
        assert store.reader().get(url) == middle.info
        assert writer.remove([url]) == [old.info, middle.info]
    assert (store.reader().find(url), store.reader().page_count, store.reader().model) == (
        None,
        0,
        None,
    )


def test_the_work_for_a_capture_does_not_grow_with_its_urls_captures(store, monkeypatch):
    last_values, reads = Transaction.last_values, []

    def counted(*given):
        reads.extend(values := last_values(*given))
        return values

    captures = [made_page(1, at=at) for at in range(200)]
    with Writer(store) as writer:
        writer.add([made_page(0), *captures[:-1], made_page(2)])
        monkeypatch.setattr(Transaction, "last_values", counted)
        writer.add(captures[-1:])
        assert store.reader().get(captures[0].info.url) == captures[-1].info
        assert store.reader().find(captures[0].info.url, at=50) == captures[50].info
        writer.remove([captures[-1].info.id])
        assert 0 < len(reads) < 10


def test_other_content_of_the_same_url_and_time_is_kept_beside_the_first(store):
    first, other = made_page(1, at=9), made_page(1, at=9, seed=2)
    with Writer(store) as writer:
        assert writer.add([first, other, other]) == Added(new=2, updated=1)
    stored = [(info.captured_at, info.digest) for info in store.reader().captures(first.info.url)]
    assert stored == [(9, first.info.digest), (10, other.info.digest)]


def test_a_redirected_url_finds_its_page_and_a_loop_finds_none(store):
    page = made_page(1)
    with Writer(store) as writer:
        writer.add([page])
    hops = {"http://a.example": "http://b.example/", "http://b.example/": page.info.url}
    loop = {"http://x.example/": "http://y.example/", "http://y.example/": "http://x.example/"}
    store.write_catalog(lambda catalog: catalog.add_aliases(hops | loop))
    assert store.reader().get("http://a.example/") == page.info
    assert store.reader().find("http://x.example/") is None


def test_one_unknown_page_removes_nothing(store):
    with Writer(store) as writer:
        writer.add([made_page(1)])
        with pytest.raises(UnknownPageError, match="nowhere"):
            writer.remove([made_page(1).info.url, "https://nowhere.example/"])
    assert store.reader().page_count == 1


def test_a_capture_solves_its_own_problem_and_no_other(store):
    failed = Problem("https://a.example/", "a.warc", "timeout", "30 s", captured_at=5)
    other_capture = replace(failed, captured_at=4)
    damage = Problem("", "a.warc", "cut_short", "record 12")
    store.write_catalog(
        lambda catalog: catalog.add_problems([failed, other_capture, damage, damage])
    )
    assert list(store.reader().catalog.failures(failed.url)) == [other_capture, failed]
    store.write_catalog(lambda catalog: catalog.solve(failed.url, 5))
    assert set(store.reader().catalog.problems()) == {other_capture, damage}


def test_a_second_writer_is_told_or_waits_while_notes_and_queries_work(store):
    with Store.open(store.path) as again:
        first = Writer(store).__enter__()
        first.add([made_page(1), made_page(2)])
        with pytest.raises(StoreError, match="another writer"), Writer(again):
            pass
        again.put_notes({"round/1": b"won", "other": b""})
        assert store.reader().catalog.notes("round/") == {"round/1": b"won"}
        assert len(search(again.reader(), made_page(1).info.url).hits) == 1
        threading.Timer(0.1, first.__exit__, [None]).start()
        with Writer(again, wait=30) as second:
            second.add([made_page(3)])
    assert store.reader().page_count == 3
    with pytest.raises(StoreError, match="closed"):
        again.reader()


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a file that is open")
def test_an_open_index_follows_a_folder_that_is_deleted_and_restored(tmp_path):
    with made_store(tmp_path / "index", [made_page(1)]) as store:
        shutil.copytree(tmp_path / "index", tmp_path / "backup")
        shutil.rmtree(tmp_path / "index")
        with pytest.raises(StoreError, match="no index at"):
            store.reader()
        shutil.copytree(tmp_path / "backup", tmp_path / "index")
        with Writer(store) as writer:
            writer.add([made_page(2)])
    with Store.open(tmp_path / "index") as again:
        assert again.reader().page_count == 2


def test_a_folder_that_is_no_index_and_a_newer_format_are_refused_untouched(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "cat.jpg").write_bytes(b"cat")
    made_store(tmp_path / "newer", [made_page(1)]).close()
    (tmp_path / "newer" / "websim.json").write_text(json.dumps({"format": 99}))
    made_store(tmp_path / "garbled").close()
    (tmp_path / "garbled" / "websim.json").write_text("[")
    before = contents(tmp_path)
    for name, message in [
        ("photos", "not a websim index"),
        ("photos/cat.jpg", "not a websim index"),
        ("newer", "upgrade websim"),
        ("garbled", "damaged"),
    ]:
        for create in (False, True):
            with pytest.raises(StoreError, match=message):
                Store.open(tmp_path / name, create=create)
    with pytest.raises(StoreError, match="no index at"):
        Store.open(tmp_path / "missing")
    assert contents(tmp_path) == before


def test_a_read_only_index_answers_and_is_not_written(tmp_path, monkeypatch):
    pages = [made_page(n) for n in range(20)]
    made_store(tmp_path, pages).close()
    for lock in tmp_path.rglob("*lock*"):
        lock.unlink()
    before = contents(tmp_path)
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write whatever the modes say
    with Store.open(tmp_path) as store:
        Reference(pages).assert_agrees(store, pages[0])
        assert check(store.reader()) == []
        with pytest.raises(StoreError, match="read-only"), Writer(store):
            pass
        with pytest.raises(StoreError, match="read-only"):
            store.put_notes({"a": b""})
    assert contents(tmp_path) == before


def test_render_settings_are_fixed_once_there_are_pages(store):
    narrow = IndexSettings(RenderSettings(width=400), fingerprint={"browser": "1"})
    with Writer(store) as writer:
        writer.configure(**vars(narrow))
        writer.add([made_page(1)])
        with pytest.raises(UsageError, match="width 1280 against 400"):
            writer.configure(render=RenderSettings())
    assert store.settings == narrow


def test_small_additions_leave_a_large_segment_alone_and_few_segments(tmp_path):
    with made_store(tmp_path, [made_page(n) for n in range(200)]) as store:
        large = store.reader().shards[0].manifest().segments[0]
        for number in range(200, 220):
            with Writer(store) as writer:
                writer.add([made_page(number)])
        manifest = store.reader().shards[0].manifest()
        assert (manifest.segments[0], manifest.tail) == (large, 0)
        assert len(manifest.segments) <= 4
        with Writer(store) as writer:
            writer.remove(made_page(n).info.id for n in range(100))
        assert sum(len(each.rows) for each in store.reader().collection().segments) == 120
        assert len(list(tmp_path.glob("*/*.faiss"))) == 2 * describe(store.reader()).segments
