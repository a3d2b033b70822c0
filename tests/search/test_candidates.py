"""The FAISS indexes: what they hold, and what a search takes from them."""

import multiprocessing
import sys

import faiss
import numpy as np
import pytest

from tests.store.made_pages import made_page, made_store
from websim.core.filters import Filters
from websim.indexer.store.folding import folded_looks, folded_texts
from websim.indexer.store.store import Store
from websim.indexer.vectors.traits import LATEST
from websim.search.contents.vectors import latest_vectors
from websim.search.engine import candidates, indexed
from websim.search.engine.candidates import Fetch
from websim.search.engine.neighbours import all_neighbours
from websim.search.engine.query import LOWEST_EFFORT, Options, Query
from websim.search.engine.recall import measure_recall
from websim.search.engine.search import rank, search

pytestmark = pytest.mark.skipif(not indexed.kernel, reason="installed without a C compiler")
NO_LOOK = np.zeros(LATEST.size, np.float16)
PAGES = [made_page(n, look=NO_LOOK if n % 100 == 99 else None) for n in range(1200)]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with made_store(tmp_path_factory.mktemp("index"), PAGES) as made:
        yield made


@pytest.fixture
def fetched(monkeypatch):
    """The side, the vectors and the rows of each search in FAISS."""
    calls, run = [], Fetch.run

    def recorded(fetch, vectors):
        found = run(fetch, vectors)
        calls.append((fetch.side, vectors.copy(), found.rows))
        return found

    monkeypatch.setattr(Fetch, "run", recorded)
    return calls


def folded(store):
    vectors, looks = latest_vectors(store.reader()), np.stack([p.derived.look for p in PAGES])
    texts = folded_texts(vectors.text, vectors.terms)
    return vectors, {"text": texts, "vis": folded_looks(looks, LATEST.weights)}


def test_folding_keeps_the_similarities(store):
    vectors, short = folded(store)
    for exact, own in (
        ((vectors.text @ vectors.text[:50].T).toarray(), short["text"]),
        (vectors.visual @ vectors.visual[:50].T, short["vis"]),
    ):
        estimate = 1 - np.square(own[:99, None] - own[:50]).sum(axis=2) / 2
        assert np.abs(estimate - exact[:99]).mean() < 1 / own.shape[1] ** 0.5 < exact[:99].std()


@pytest.mark.parametrize(("side", "name", "count"), [("text", "text", 1200), ("vis", "look", 1188)])
def test_faiss_opens_each_index_and_finds_a_page_in_its_row(store, side, name, count):
    (path,) = store.path.glob(f"*/*.{name}.faiss")
    index, vectors = faiss.read_index(str(path)), folded(store)[1][side][:99]
    distances, rows = index.search(vectors, 1)
    assert (index.ntotal, index.nlist > 1) == (count, True)
    assert rows.ravel().tolist() == list(range(99)) and distances.max() < 0.01


@pytest.mark.parametrize("query", [PAGES[5].info.id, Query.of(PAGES[5].derived)])
@pytest.mark.parametrize("powers", [{"text": 1}, {"vis": 1}, {"text": 1, "vis": 1}])
def test_a_query_searches_each_index_whose_factor_counts(store, fetched, query, powers):
    search(store.reader(), query, Options(scoring=store.settings.scoring.by(**powers)))
    assert [side for side, _, _ in fetched] == list(powers)
    for side, vectors, rows in fetched:
        assert vectors[0] == pytest.approx(folded(store)[1][side][5], abs=1e-5)
        assert rows[0, 0] == 5


def test_the_lowest_effort_ranks_the_candidates_alone_and_under_the_filters(store, fetched):
    filters = Filters(site=("site1.example",))
    every = search(store.reader(), PAGES[0].info.id, Options(2000, exact=True)).hits
    found = search(store.reader(), PAGES[0].info.id, Options(filters=filters, effort=LOWEST_EFFORT))
    candidates = [PAGES[row].info for _, _, rows in fetched for row in rows[rows >= 0]]
    assert {info.site for info in candidates} == {"site1.example"}
    assert found.hits == [h for h in every if h.info.id in {info.id for info in candidates}][:10]
    assert len(found.hits) == 10 and found.scored <= len(candidates) < 50


def test_the_usual_effort_finds_what_the_candidates_lack(store):
    report = measure_recall(store.reader(), ks=(10,), efforts=(LOWEST_EFFORT, 1), queries=60)
    alone, usual = (point.recall[10] for point in report.points)
    assert alone < 0.95 and usual >= 0.995


def test_all_pages_go_to_faiss_in_batches(store, fetched):
    assert len(list(all_neighbours(store.reader(), Options()))) == len(PAGES)
    assert sum(len(vectors) for _, vectors, _ in fetched) == 2 * len(PAGES) > 50 * len(fetched)


def test_unrendered_pages_take_no_room_for_looks(tmp_path):
    with made_store(tmp_path, [made_page(n, look=NO_LOOK) for n in range(300)]) as store:
        hits = search(store.reader(), Query.of(PAGES[0].derived)).hits
        assert hits == search(store.reader(), Query.of(PAGES[0].derived), Options(exact=True)).hits
        assert hits[0].score == pytest.approx(0.3)
    (rows,), (looks,) = tmp_path.glob("*/*.rows"), tmp_path.glob("*/*.look.faiss")
    assert rows.stat().st_size + looks.stat().st_size < 300 * NO_LOOK.nbytes


def count_answers(path):
    reader = Store.open(path).reader()
    return len(rank(reader, [Query.of(page.derived) for page in PAGES[:40]], Options()))


@pytest.mark.skipif(sys.platform != "linux", reason="only there is forking safe")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_searches_after_its_parent_used_faiss_on_several_threads(store):
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(3)
    try:
        faiss.normalize_L2(np.ones((20_000, 8), np.float32))
        assert search(store.reader(), PAGES[0].info.id).hits
        assert faiss.omp_get_max_threads() == 3
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(count_answers, [store.path]).get(300) == 40
    finally:
        faiss.omp_set_num_threads(threads)


def test_where_candidates_may_end_a_search_by_look_ties_still_go_by_id(tmp_path, monkeypatch):
    monkeypatch.setattr(candidates, "_LONG_PASS", 0)
    twins = [made_page(n, look=PAGES[0].derived.look) for n in range(1200, 1500)]
    with made_store(tmp_path, twins + PAGES) as store:
        by_look, wanted, found = store.settings.scoring.by(vis=1), [], []
        for page in PAGES[:30]:
            wanted.append(search(store.reader(), page.info.id, Options(10, by_look, exact=True)))
            found.append(search(store.reader(), page.info.id, Options(10, by_look)))
    assert found[0].hits == wanted[0].hits and found[0].scored >= 300
    pairs = zip(found, wanted, strict=True)
    assert sum(hit in true.hits for ours, true in pairs for hit in ours.hits) >= 0.95 * 300
