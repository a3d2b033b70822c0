"""Killed writers, full disks and damaged files."""

import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import lmdb
import pytest

from tests.search.reference import Reference
from tests.store.made_pages import made_page, made_store
from websim.core.errors import StoreError
from websim.indexer.store import database
from websim.indexer.store.check import check
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.search.contents.info import describe
from websim.search.engine.search import search

PAGES = [made_page(n) for n in range(120)]

BUILD = """
import resource, sys
from dataclasses import replace
from tests.store.made_pages import made_page
from websim.core.errors import StoreError
from websim.indexer.store import writer
from websim.indexer.store.store import Store

path, count, largest_file, picture_bytes = sys.argv[1], *map(int, sys.argv[2:])
resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
writer.LONGEST_TAIL = 6
print(flush=True)
try:
    with Store.open(path, create=True, shards=2) as store, writer.Writer(store) as out:
        for first in range(0, count, 4):
            pages = [made_page(n) for n in range(first, first + 4)]
            big = replace(pages[0].rendering, screenshot=bytes(picture_bytes))
            out.add(replace(p, rendering=big) for p in pages if not store.reader().find(p.info.id))
except StoreError as error:
    sys.exit(str(error))
"""


def start_build(path, count, largest_file=1 << 40, picture_bytes=10):
    arguments = map(str, (path, count, largest_file, picture_bytes))
    process = subprocess.Popen(
        [sys.executable, "-c", BUILD, *arguments],
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    process.stdout.readline()
    return process


def finish_and_compare(path):
    with Store.open(path, create=True, shards=2) as store:
        with Writer(store) as writer:
            writer.add(page for page in PAGES if not store.reader().find(page.info.id))
        assert check(store.reader()) == []
        assert len(list(path.glob("*/*.rows"))) == describe(store.reader()).segments
        Reference(PAGES).assert_agrees(store, PAGES[0])


@pytest.fixture
def built(tmp_path):
    made_store(tmp_path, PAGES).close()
    return tmp_path


def test_a_build_killed_again_and_again_scores_like_an_undisturbed_one(tmp_path):
    moments = random.Random(0)
    for _ in range(6):
        with start_build(tmp_path, len(PAGES)) as process:
            time.sleep(moments.uniform(0.05, 0.3))
            process.kill()
        with Store.open(tmp_path, create=True, shards=2) as store:
            assert check(store.reader()) == []
    finish_and_compare(tmp_path)


def test_a_creation_that_was_cut_short_is_done_again(built):
    (built / "websim.json").rename(built / "websim.json.new")
    for folder in built.glob("shard-*"):
        shutil.rmtree(folder)
    finish_and_compare(built)


def test_a_full_disk_is_one_line_and_the_build_goes_on_later(tmp_path):
    process = start_build(tmp_path, len(PAGES), largest_file=200_000)
    message = process.communicate()[1]
    assert "free space" in message and message.count("\n") == 1
    finish_and_compare(tmp_path)


def test_a_disk_that_fills_during_a_merge_leaves_no_stray_file(built, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    with Store.open(built) as store:
        before = set(built.glob("*/*"))
        with (
            monkeypatch.context() as patched,
            pytest.raises(StoreError, match="No space left"),
            Writer(store) as writer,
        ):
            patched.setattr(os, "fsync", full)
            writer.compact()
        assert (set(built.glob("*/*")), check(store.reader())) == (before, [])


def test_a_reader_follows_another_process_through_merges_and_a_growing_map(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "SMALLEST_MAP", 1 << 20)
    made_store(tmp_path, PAGES[:2], shards=2).close()
    with Store.open(tmp_path) as store:
        with start_build(tmp_path, len(PAGES), picture_bytes=100_000) as process:
            while process.poll() is None:
                assert search(store.reader(), PAGES[0].info.url).hits
                time.sleep(0.005)
        assert process.returncode == 0
        Reference(PAGES).assert_agrees(store, PAGES[0])


def test_one_commit_can_outgrow_the_map(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "SMALLEST_MAP", 1 << 16)
    with made_store(tmp_path, [made_page(n) for n in range(600)]) as store:
        assert (store.reader().page_count, check(store.reader())) == (600, [])


def flip_a_bit(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("suffix", [".rows", ".text.faiss", ".look.faiss"])
@pytest.mark.parametrize(
    ("harm", "named"),
    [
        (Path.unlink, "is missing"),
        (lambda path: os.truncate(path, 100), "has 100 bytes"),
        (lambda path: flip_a_bit(path, 200), "checksum"),
    ],
)
def test_a_damaged_segment_is_named_and_rebuilt(built, suffix, harm, named):
    (path,) = built.glob(f"*/*{suffix}")
    harm(path)
    with Store.open(built) as store:
        with pytest.raises(StoreError, match="websim rebuild"):
            search(store.reader(), PAGES[0].info.url)
        (damage,) = check(store.reader())
        assert (Path(damage.where), named in damage.what) == (path, True)
        with Writer(store) as writer:
            writer.compact()
        assert check(store.reader()) == []
        Reference(PAGES).assert_agrees(store, PAGES[0])


def test_a_damaged_page_is_named_and_can_be_removed(built):
    data = next(built.glob("shard-*/data.mdb"))
    flip_a_bit(data, data.read_bytes().index(PAGES[7].derived.counts.terms.tobytes()))
    with Store.open(built) as store:
        (damage,) = check(store.reader())
        assert damage.where == PAGES[7].info.url and PAGES[7].info.id in damage.fix
        with Writer(store) as writer:
            writer.remove([PAGES[7].info.id])
            assert ["statistics" in damage.what for damage in check(store.reader())] == [True]
            writer.compact()
        assert (store.reader().page_count, check(store.reader())) == (len(PAGES) - 1, [])


def test_a_lost_record_is_found(built):
    with lmdb.open(str(*built.glob("shard-*")), max_dbs=16) as env:
        ids = env.open_db(b"ids")
        with env.begin(ids, write=True) as txn:
            txn.delete(bytes.fromhex(PAGES[3].info.id))
    with Store.open(built) as store:
        assert check(store.reader())[0].where == PAGES[3].info.url


@pytest.mark.parametrize(
    ("harm", "named"),
    [
        (Path.unlink, "missing"),
        (lambda path: os.truncate(path, 0), "empty"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "cut short"),
        (lambda path: path.write_bytes(b"not a database" * 1000), "damaged"),
    ],
)
def test_a_broken_database_is_an_error_and_no_crash(built, harm, named):
    harm(next(built.glob("shard-*/data.mdb")))
    with pytest.raises(StoreError, match=named):
        Store.open(built)
