import shutil
from collections import Counter

import pytest

import websim
from benchmarks.distributed.recall import recalls, split, stored
from tests.store.made_pages import made_page, made_store
from websim.indexer.store.store import Store
from websim.search.engine import neighbours
from websim.search.engine import search as engine
from websim.search.engine.query import Options
from websim.search.engine.search import search
from websim.workers.scheduling import connect
from websim.workers.shards import RemoteShards, holders

PAGES = [made_page(number) for number in range(300)]


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    plain = stored(PAGES, tmp_path_factory.mktemp("plain"))
    return plain, split(plain, tmp_path_factory.mktemp("sharded"))


@pytest.fixture
def no_search_here(monkeypatch):
    def refuse(*_):
        raise AssertionError("a search ran in this process")

    return lambda: [monkeypatch.setattr(each, "rank", refuse) for each in (engine, neighbours)]


@pytest.mark.parametrize(
    "query",
    [["--all", "-k3"], [PAGES[5].info.url, "--per-site=1", "--explain"], [PAGES[6].info.id, "-M0"]],
)
@pytest.mark.parametrize("place", [0, 1], ids=["plain", "sharded"])
def test_workers_give_the_hits_of_a_plain_index(
    cluster, indexes, cli, no_search_here, query, place
):
    arguments = ("similar", *query, "--exact", "--format=json")
    wanted = cli(*arguments, "-i", indexes[0]).rows
    no_search_here()
    ran = cli(*arguments, "-i", indexes[place], "--scheduler", cluster.address)
    assert (ran.status, ran.err) == (0, "")
    assert wanted
    assert scores(ran.rows) == pytest.approx(scores(wanted), abs=1e-6)


def scores(rows):
    return {(row["query"], row["rank"], row["id"]): row["score"] for row in rows}


def test_recall_over_four_shards(cluster, indexes):
    assert min(share for _, share in recalls(*indexes, cluster.address, queries=5)) >= 0.99


@pytest.mark.parametrize(("shards", "workers"), [(1, 3), (4, 2), (4, 4), (4, 9), (5, 3)])
def test_shards_are_spread_evenly_over_all_workers(shards, workers):
    names = [f"worker{number}" for number in range(workers)]
    held = [holders(shard, shards, names) for shard in range(shards)]
    load = Counter(name for some in held for name in some)
    assert all(held) and set(load) == set(names)
    assert max(load.values()) - min(load.values()) <= 1


def test_a_shard_that_a_worker_lacks_is_an_error(cluster, indexes, tmp_path):
    partial = shutil.copytree(indexes[1], tmp_path / "partial")
    with Store.open(partial) as store, connect(cluster.address, 1) as connection:
        reader, options = store.reader(), Options(workers=RemoteShards(connection))
        for lost, message in (
            (*partial.glob("shard-002*"), "lacks shard-002"),
            (partial, "mount it"),
        ):
            shutil.rmtree(lost)
            with pytest.raises(websim.StoreError, match=f"on the worker tcp:.*{message}"):
                search(reader, PAGES[0].info.url, options)


def test_workers_follow_an_index_that_is_made_anew(cluster, tmp_path, no_search_here):
    no_search_here()
    with connect(cluster.address, 1) as connection:
        options = Options(k=99, workers=RemoteShards(connection))
        for pages in (PAGES[:9], PAGES[9:30]):
            with made_store(tmp_path / "index", pages, shards=2) as store:
                found = search(store.reader(), pages[0].info.url, options).hits
            assert {match.info.id for match in found} == {page.info.id for page in pages[1:]}
            shutil.rmtree(tmp_path / "index")
