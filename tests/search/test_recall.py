from xml.etree import ElementTree

import pytest

from tests.store.made_pages import made_page, made_store
from websim.core.errors import StoreError
from websim.reports.recall_chart import recall_svg
from websim.search.engine.query import LOWEST_EFFORT
from websim.search.engine.recall import count_found, measure_recall


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with made_store(tmp_path_factory.mktemp("index"), [made_page(n) for n in range(300)]) as store:
        yield store


def test_recall_allows_ties_and_ignores_scores_of_zero():
    assert count_found([0.9, 0.5, 0.5], [0.9, 0.4999995], 2) == (2, 2)
    assert count_found([0.9, 0.5, 0.4], [0.9, 0.4], 2) == (1, 2)
    assert count_found([0.9, 0.0], [0.9], 2) == (1, 1)
    assert count_found([2e-9, 1e-9], [2e-9, 1e-10], 2) == (1, 2)


def test_the_report_has_a_point_for_each_effort_and_draws_them(store):
    steps = []
    report = measure_recall(
        store.reader(),
        ks=(1, 20),
        efforts=(2, 1),
        queries=12,
        progress=lambda *step: steps.append(step),
    )
    assert (report.pages, report.queries, report.exact.scored) == (300, 12, 300)
    assert [point.effort for point in report.points] == [1, 2]
    assert report.cheapest(0.99).recall == {1: 1.0, 10: 1.0, 20: 1.0}
    assert report.points[0].scored < report.exact.scored
    assert steps[-1] == (len(steps), len(steps))
    picture = ElementTree.fromstring(recall_svg(report))
    assert len(picture.findall("{*}circle")) == 3 + 2  # the points and the legend


def test_a_search_that_misses_hits_shows_in_the_report(store):
    report = measure_recall(store.reader(), ks=(10,), efforts=(LOWEST_EFFORT,), queries=40)
    assert 0.3 < report.points[0].recall[10] < 0.99
    assert report.cheapest(0.99) is None


def test_an_empty_index_has_no_recall_to_measure(tmp_path):
    with made_store(tmp_path) as store, pytest.raises(StoreError, match="no page"):
        measure_recall(store.reader())
