import pytest

from tests.store.made_pages import made_page, made_store
from websim.core.filters import Filters
from websim.core.settings import Powers, Scoring
from websim.indexer.store.writer import Writer
from websim.search.engine.neighbours import all_neighbours
from websim.search.engine.query import Options
from websim.search.engine.search import search


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    pages = [made_page(n) for n in range(150)] + [made_page(150, counts={})]
    pages += [made_page(n, at=1, seed=n + 500) for n in range(20)]
    with made_store(tmp_path_factory.mktemp("index"), pages, shards=2) as store:
        with Writer(store) as writer:
            writer.remove([pages[30].info.id])
        yield store


@pytest.mark.parametrize(
    "options",
    [
        Options(k=3),
        Options(k=3, scoring=Scoring(Powers(text=1, vis=0))),
        Options(k=3, scoring=Scoring(Powers(text=0, vis=1)), filters=Filters(since=0)),
        Options(
            k=500, scoring=Scoring(Powers(text=1, vis=3)), filters=Filters(site=("site1.example",))
        ),
        Options(k=3, scoring=Scoring(Powers(text=40, vis=1)), filters=Filters(at=0)),
        Options(k=3, per_site=1),
        Options(filters=Filters(site=("nowhere.example",))),
    ],
)
def test_all_pages_at_once_get_the_hits_of_single_queries(store, options):
    steps = []
    found = list(all_neighbours(store.reader(), options, lambda *step: steps.append(step)))
    at = options.filters.get("at")
    assert {info.id for info, _ in found} == {
        store.reader().find(info.url, at).id for info in store.reader().infos()
    }
    assert steps[-1] == (150, 150)
    for info, matches in found[::5]:
        wanted = search(store.reader(), info.id, options).hits
        assert [match.info for match in matches] == [match.info for match in wanted]
        for ours, theirs in zip(matches, wanted, strict=True):
            assert ours.score == pytest.approx(theirs.score, abs=1e-5)
            assert ours.sims == pytest.approx(theirs.sims, abs=1e-5)


@pytest.mark.parametrize("count", [0, 1])
def test_an_index_too_small_for_neighbours_gives_none(tmp_path, count):
    with made_store(tmp_path, [made_page(n) for n in range(count)]) as store:
        assert [matches for _, matches in all_neighbours(store.reader(), Options())] == [[]] * count
