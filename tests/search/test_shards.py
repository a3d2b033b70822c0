import pickle
import shutil

import pytest

from tests.search.reference import Reference
from tests.store.made_pages import MODEL, made_page, made_store
from websim.core.capture import Problem
from websim.core.errors import StoreError, UsageError
from websim.core.filters import Filters
from websim.core.settings import Powers, RenderSettings, Scoring
from websim.indexer.store.check import check
from websim.indexer.store.settings import IndexSettings
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Added, Writer
from websim.search.engine.query import Options
from websim.search.engine.search import search

PAGES = [made_page(n) for n in range(200)] + [made_page(n, at=1, seed=n + 500) for n in range(9)]
OPTIONS = [
    Options(),
    Options(scoring=Scoring(Powers(text=0, vis=1))),
    Options(scoring=Scoring(Powers(text=1, vis=0)), filters=Filters(per_site=1)),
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


def workers(store, asked):
    worker = Searcher(Store.open(store.path))

    def ask(questions):
        asked.extend(question.shard for question in questions)
        return [worker.answer(pickle.loads(pickle.dumps(question))) for question in questions]

    return ask


def test_shards_give_the_hits_of_a_single_index_here_and_on_workers(plain, sharded):
    asked = []
    for store in (sharded, Searcher(sharded, workers(sharded, asked))):
        for options in OPTIONS:
            for page in PAGES[::50]:
                wanted = plain.search(page.info.url, options).hits
                assert search(store.reader(), page.info.url, options).hits == wanted
    assert asked == [0, 1, 2, 3] * 20


def test_a_commit_between_question_and_answer_mixes_no_snapshots(plain, sharded):
    ask = workers(sharded, [])
    with Writer(sharded) as writer:
        writer.add(PAGES[:40])  # so that no map has to grow under the running query

        def ask_during_a_build(questions):
            first = ask(questions[:1])
            writer.remove(page.info.url for page in PAGES[100:200])
            return first + ask(questions[1:])

        found = Searcher(sharded, ask_during_a_build).search(PAGES[0].info.url)
    assert found.hits == plain.search(PAGES[0].info.url).hits


def test_a_missing_shard_is_an_error(sharded):
    ask = workers(sharded, [])
    with pytest.raises(StoreError, match="3 of the 4 shards"):
        Searcher(sharded, lambda questions: ask(questions[1:])).search(PAGES[0].info.url)
    with pytest.raises(UsageError, match="4 shard"):
        Store.open(sharded.path, shards=2)
    shutil.rmtree(sharded.path / "shard-002")
    with pytest.raises(StoreError, match="lacks shard-002"):
        Store.open(sharded.path, create=True)


def test_merged_indexes_score_like_one_and_hold_each_capture_once(tmp_path):
    problem = Problem("https://down.example/", "list.txt", "timeout", "30 s")
    with (
        made_store(tmp_path / "a", PAGES[:120]) as a,
        made_store(tmp_path / "b", PAGES[100:], shards=2) as b,
    ):
        with Writer(b) as writer:
            writer.record([problem])
            writer.alias({"http://old.example/": PAGES[150].info.url})
        with Writer(a) as writer:
            assert writer.absorb(b, lambda page: page.derived) == Added(
                new=len(PAGES) - 120, updated=20
            )
            with pytest.raises(UsageError, match="itself"):
                writer.absorb(a, lambda page: page.derived)
        assert (a.summary().captures, list(a.problems()), check(a.reader())) == (
            len(PAGES),
            [problem],
            [],
        )
        assert a.get("http://old.example/") == PAGES[150].info
        Reference(PAGES).assert_agrees(a, PAGES[3])


def test_a_merge_refuses_other_render_settings_or_another_model(tmp_path):
    phone = IndexSettings(RenderSettings(width=400))
    with (
        made_store(tmp_path / "a", PAGES[:2]) as a,
        made_store(tmp_path / "b", [made_page(5, model=MODEL + "newer")]) as b,
        Store.open(tmp_path / "c", create=True, settings=phone) as c,
    ):
        with Writer(c) as writer:
            writer.add(PAGES[2:4])
        with Writer(a) as writer:
            with pytest.raises(StoreError, match="newer; run"):
                writer.absorb(b, lambda page: page.derived)
            with pytest.raises(StoreError, match="width 400 against 1280"):
                writer.absorb(c, lambda page: page.derived)
        assert len(a) == 2
