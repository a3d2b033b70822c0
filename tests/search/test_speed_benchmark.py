"""A small run of benchmarks/speed. It checks recall, never time."""

import sys

import pytest

from benchmarks.speed import scaling
from benchmarks.speed.__main__ import steps
from benchmarks.speed.indexes import Indexes
from benchmarks.speed.report import charts, tables
from tests.store.made_pages import made_page


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark pins itself to a core")
def test_the_benchmark_runs_and_the_default_effort_keeps_recall(tmp_path, monkeypatch):
    monkeypatch.setattr(scaling, "ROUNDS", 1)
    indexes = Indexes(tmp_path, lambda _: map(made_page, range(800)), {})
    known = steps(indexes, sizes=(50, 200, 6000), queries=25, peers_up_to=0)
    wanted = ("race-6000", "filters", "growth", "memory", "adding", "crowds")
    results = {name: known[name]() for name in wanted}

    for task, points in results["race-6000"]["points"].items():
        for point in points:
            if point["engine"] != "websim":
                assert point["recall"] == 1, (task, point)
            elif point["setting"] >= 1:
                assert point["recall"] >= 0.99, (task, point)
    ((filtered_recall, *_),) = results["filters"].values()
    assert filtered_recall >= 0.99
    assert "| `cluster`, 150 and 1,500 equal pages |" in tables(results)
    assert indexes.store("6000").reader().page_count == 6000
    assert "| Recall@10 at (M,N) | 6,000 synthetic |" in tables(results)
    assert "pruned exact scan" in charts(results)["6000"]
