"""The store's answers to Windows and macOS, whose behaviour is simulated here."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

import websim
from tests.store.made_pages import made_page, made_store
from websim.indexer.store import database
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

KILLED_IN_A_COMMIT = """
import os, sys
from websim.indexer.store import database
from websim.indexer.store.store import Store
database.LOCK_OUTLIVES_HOLDER = True
store = Store.open(sys.argv[1])
now = store.databases()
(now.catalog if sys.argv[2] == "catalog" else now.shards[0]).write(lambda txn: os._exit(9))
"""
WRITE_ELSEWHERE = """
import shutil, sys, websim
shutil.rmtree = lambda *_, **__: None
with websim.Index.open(sys.argv[1]) as index:
    for url in sys.argv[2:]:
        index.compact()
        index.remove(url)
"""


@pytest.fixture
def store(tmp_path):
    with made_store(tmp_path / "Bücher é 索引", map(made_page, range(9))) as made:
        yield made


def folders(store, kind="shard"):
    return sorted(store.path.glob(f"{kind}-*"))


def test_a_folder_with_accents_is_searched(store):
    with websim.Index.open(store.path) as index:
        assert len(index.similar(made_page(1).info.url, k=3)) == 3


def test_a_reader_follows_compactions_that_cannot_delete_its_file(store):
    urls = [made_page(number).info.url for number in (1, 2)]
    subprocess.run([sys.executable, "-c", WRITE_ELSEWHERE, store.path, *urls], check=True)
    assert (len(folders(store)), store.reader().page_count) == (3, 7)
    with Writer(store):
        pass
    assert len(folders(store)) == 1


@pytest.mark.parametrize("kind", ["shard", "catalog"])
def test_a_writer_killed_in_a_commit_leaves_its_lock_behind_with_its_folder(
    store, monkeypatch, kind
):
    stuck = folders(store, kind)
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_A_COMMIT, store.path, kind])
    assert killed.returncode == 9
    monkeypatch.setattr(database, "LOCK_OUTLIVES_HOLDER", True)
    store.close()
    with Store.open(store.path) as again, Writer(again) as writer:
        writer.add([made_page(9)])
        again.put_notes({"a": b"b"})
        assert (again.reader().page_count, again.reader().catalog.note("a")) == (10, b"b")
    assert folders(store, kind) != stuck
    assert not list(store.path.rglob("committing"))


def test_no_note_is_lost_while_the_catalog_is_compacted(store):
    def write_notes(path: Path):
        with Store.open(path) as own:
            for number in range(300):
                own.put_notes({f"n/{number}": b""})

    writing = threading.Thread(target=write_notes, args=[store.path])
    writing.start()
    with Writer(store) as writer:
        while writing.is_alive():
            writer.compact()
    assert len(store.reader().catalog.notes("n/")) == 300
