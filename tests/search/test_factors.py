"""A factor that websim does not have, added by its class and one line."""

from collections import defaultdict

import numpy as np
import pytest

import websim
from tests.store.made_pages import made_page, made_store
from websim.core.filters import Filters
from websim.indexer.store.records import url_hash
from websim.indexer.store.store import Store
from websim.search.clusters.pages import Pages
from websim.search.engine.factors import FACTORS
from websim.search.engine.factors.factor import Evidence, Factor, Scorer
from websim.search.engine.query import Options
from websim.search.engine.scoring import compare
from websim.search.engine.search import search

PAGES = [made_page(n) for n in range(300)]
QUERY = PAGES[0].info.url


def team(url_hashes):
    return (np.asarray(url_hashes, np.uint64) % np.uint64(5)).astype(int)


class TeamScorer(Scorer):
    """1 within a team, and 0.1 between two."""

    def __init__(self, url):
        self.team = team(url_hash(url))

    def similarities(self, segment, rows):
        return np.where(team(segment.rows.url[rows]) == self.team, 1, 0.1).astype(np.float32)

    def evidence(self, other):
        same = team(url_hash(other.url)) == self.team
        return Evidence(1.0 if same else 0.1, {"team": 0.9} if same else {})


class TeamFactor(Factor):
    def scorer(self, query):
        return TeamScorer(query.url) if query.url else None

    def vectors(self, chosen):
        teams = team(np.concatenate([segment.rows.url[rows] for segment, rows in chosen]))
        return np.c_[np.eye(5)[teams] * 0.9**0.5, np.full(len(teams), 0.1**0.5)].astype(np.float32)


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setitem(FACTORS, "team", TeamFactor)
    made_store(tmp_path, PAGES, shards=2).close()
    with websim.Index.open(tmp_path) as opened:
        yield opened


def expected(index, url, **powers):
    own = team(url_hash(url))
    scores = [
        hit.score * (1 if team(url_hash(hit.url)) == own else 0.1**2)
        for hit in index.similar(url, k=len(PAGES), exact=True, team_power=0, **powers)
    ]
    return pytest.approx(sorted(scores, reverse=True)[:10], rel=1e-4)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("powers", [{}, {"text_power": 0}, {"vis_power": 0}])
def test_the_search_and_the_scan_multiply_it_in(index, exact, powers):
    hits = index.similar(QUERY, team_power=2, exact=exact, **powers)
    assert [hit.score for hit in hits] == expected(index, QUERY, **powers)


def test_it_can_be_the_only_factor(index):
    with Store.open(index.path) as store:
        found = search(store.reader(), QUERY, Options(scoring=store.settings.scoring.by(team=1)))
    assert [hit.sims["team"] for hit in found.hits] == [1.0] * 10


def test_all_pages_at_once_and_compare_have_it(index):
    scores = defaultdict(list)
    for hit in index.similar_all(team_power=2):
        scores[hit.query].append(hit.score)
    for page in PAGES[::60]:
        assert scores[page.info.url] == expected(index, page.info.url)
    with Store.open(index.path) as store:
        scoring = store.settings.scoring.by(text=1, vis=1, team=2)
        hits = index.similar(QUERY, team_power=2, vis_power=1)
        compared = compare(store.reader(), QUERY, hits[0].id, scoring)
    assert compared.score == pytest.approx(hits[0].score)
    assert compared.shares("team") == {"team": 0.9}


def test_clusters_and_tuning_have_it(index):
    teams = {page.info.url: int(team(url_hash(page.info.url))) for page in PAGES[:80]}
    with Store.open(index.path) as store:
        pages = Pages.of(store.reader(), store.settings.scoring.by(team=1), Filters())
    numbers = team([url_hash(info.url) for info in pages.infos])
    wanted = np.where(numbers[:, None] == numbers, 1, 0.1)
    vectors = pages.vectors(np.arange(len(pages)))
    assert vectors.similarities(vectors) == pytest.approx(wanted, abs=1e-5)

    index.set_scoring(team_power=0.01)
    tuning = index.tune(teams, fit="powers")
    assert tuning.before < 0.5 and tuning.after > 0.9 and tuning.saved
