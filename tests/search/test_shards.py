import pickle
import shutil
from concurrent.futures import Future
from dataclasses import replace

import pytest

from tests.search.reference import Reference
from tests.store.made_pages import made_page, made_store
from websim.core.capture import Problem
from websim.core.errors import StoreError, UsageError
from websim.core.filters import Filters
from websim.core.settings import Powers, RenderSettings, Scoring
from websim.indexer.build.merging import merge
from websim.indexer.store.check import check
from websim.indexer.store.settings import IndexSettings
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Added, Writer
from websim.search.engine.query import Options
from websim.search.engine.search import search
from websim.workers.shards import RemoteShards

PAGES = [made_page(n) for n in range(200)] + [made_page(n, at=1, seed=n + 500) for n in range(9)]
OPTIONS = [
    Options(),
    Options(scoring=Scoring(Powers(text=0, vis=1))),
    Options(scoring=Scoring(Powers(text=1, vis=0)), per_site=1),
    Options(filters=Filters(at=0)),
]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    with made_store(tmp_path_factory.mktemp("plain"), PAGES) as store:
        yield store


@pytest.fixture
def sharded(tmp_path):
    with made_store(tmp_path / "sharded", PAGES, shards=4) as store:
        yield store


class OneProcess:
    """A cluster of two workers, whose tasks run here."""

    def __init__(self, after_task=lambda: None):
        self.tasks, self.after_task = 0, after_task

    def wait_for_workers(self):
        return ["one", "two"]

    def submit(self, task, prefer):
        done = Future()
        done.set_result(pickle.loads(pickle.dumps(task))())
        self.tasks += 1
        self.after_task()
        return done

    result = staticmethod(Future.result)


def test_shards_give_the_hits_of_a_single_index_here_and_on_workers(plain, sharded):
    cluster = OneProcess()
    for workers in (None, RemoteShards(cluster)):
        for options in OPTIONS:
            for page in PAGES[::50]:
                wanted = search(plain.reader(), page.info.url, options).hits
                asked = replace(options, workers=workers)
                assert search(sharded.reader(), page.info.url, asked).hits == wanted
    assert cluster.tasks == 4 * 20


def test_a_commit_between_question_and_answer_mixes_no_commits(plain, sharded, caplog):
    doomed = (page.info.url for page in PAGES[100:200])
    with Writer(sharded) as writer:
        options = Options(workers=RemoteShards(OneProcess(lambda: writer.remove(doomed))))
        found = search(sharded.reader(), PAGES[0].info.url, options)
    assert found.hits == search(plain.reader(), PAGES[0].info.url).hits
    assert "another state" in caplog.text


def test_a_missing_shard_is_an_error(sharded):
    with pytest.raises(UsageError, match="4 shard"):
        Store.open(sharded.path, shards=2)
    shutil.rmtree(*sharded.path.glob("shard-002*"))
    with pytest.raises(StoreError, match="lacks shard-002"):
        Store.open(sharded.path, create=True)


def test_merged_indexes_score_like_one_and_hold_each_capture_once(tmp_path):
    problem = Problem("https://down.example/", "list.txt", "timeout", "30 s")
    solved = Problem(PAGES[150].info.url, "list.txt", "timeout", "30 s")
    with (
        made_store(tmp_path / "a", PAGES[:120]) as a,
        made_store(tmp_path / "b", PAGES[100:], shards=2) as b,
    ):
        a.write_catalog(lambda catalog: catalog.add_problems([solved]))
        b.write_catalog(lambda catalog: catalog.add_problems([problem]))
        b.write_catalog(lambda catalog: catalog.add_aliases({"http://old.example/": solved.url}))
        assert merge(a, [b], 0, None) == Added(new=len(PAGES) - 120, updated=20)
        with pytest.raises(UsageError, match="itself"):
            merge(a, [a], 0, None)
        with a.reader() as reader:
            assert (reader.capture_count, check(reader)) == (len(PAGES), [])
            assert list(reader.catalog.problems()) == [problem]
            assert reader.get("http://old.example/") == PAGES[150].info
        Reference(PAGES).assert_agrees(a, PAGES[3])


def test_a_merge_refuses_other_render_settings(tmp_path):
    phone = IndexSettings(RenderSettings(width=400))
    with (
        made_store(tmp_path / "a", PAGES[:2]) as a,
        Store.open(tmp_path / "b", create=True, settings=phone) as b,
    ):
        with Writer(b) as writer:
            writer.add(PAGES[2:4])
        with pytest.raises(StoreError, match="width 400 against 1280"):
            merge(a, [b], 0, None)
        assert a.reader().page_count == 2
