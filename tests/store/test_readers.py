"""Readers beside a writer: iterators, forked children, and users who may not write."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import pytest

import websim
from tests.store.made_pages import made_page, made_store
from websim.indexer.store.store import Store

PAGES = [made_page(n) for n in range(60)]
CHURN = """
import sys
from tests.store.made_pages import *
with Store.open(sys.argv[1]) as store, Writer(store) as writer:
    print(flush=True)
    for turn in range(1, 9):
        writer.add(made_page(n, title=str(turn)) for n in range(60))
"""


@pytest.fixture
def index(tmp_path):
    made_store(tmp_path, PAGES, shards=2).close()
    with websim.Index.open(tmp_path) as opened:
        yield opened


@pytest.mark.parametrize(
    "call",
    [
        lambda index: index.export(),
        lambda index: index.similar_all(k=2, explain=True),
        lambda index: index.similar_all(k=2, per_site=1),
    ],
)
@pytest.mark.parametrize("taken", [0, 1])
def test_an_iterator_shows_the_index_as_it_was_at_the_call(index, call, taken):
    rows = call(index)
    wanted = list(call(index))
    first = [next(rows) for _ in range(taken)]
    index.remove(*(page.info.url for page in PAGES[:55]))
    assert len(index) == 5
    assert [*first, *rows] == wanted


def test_an_iterator_says_that_its_index_was_closed(index):
    rows = index.export()
    next(rows)
    index.close()
    with pytest.raises(websim.StoreError, match="closed"):
        list(rows)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_searches_the_index_that_its_parent_opened(index):
    wanted = index.similar(PAGES[0].info.url)
    open_iterator = index.export()
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(index.similar(PAGES[0].info.url)))
    child.start()
    assert answers.get(timeout=120) == wanted
    child.join()
    assert len(list(open_iterator)) == len(PAGES)


@pytest.mark.skipif(os.name == "nt", reason="needs flock")
def test_a_reader_that_cannot_write_the_lock_keeps_its_pages_from_a_writer(tmp_path, monkeypatch):
    made_store(tmp_path, PAGES).close()
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write whatever the modes say
    command = [sys.executable, "-c", CHURN, tmp_path]
    with Store.open(tmp_path) as store:
        infos = store.reader().infos()
        first = next(infos)
        root = Path(__file__).parents[2]
        with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                writer.wait(2)
            assert [first, *infos] == [page.info for page in PAGES]
            while writer.poll() is None:
                assert (
                    len({info.title.isdigit() and info.title for info in store.reader().infos()})
                    == 1
                )
        assert (writer.returncode, {info.title for info in store.reader().infos()}) == (0, {"8"})
