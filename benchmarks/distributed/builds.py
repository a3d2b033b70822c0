"""The same pages built twice, in one process and on Dask, and what differs between the two."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import websim
from benchmarks.distributed.loopback import LoopbackCluster
from benchmarks.distributed.meter import Meter
from websim.indexer.build.report import Outcome

SHARDS = 4


@dataclass(frozen=True)
class Turn:
    pages: int
    failed: int
    meter: Meter

    @property
    def rate(self) -> float:
        return self.pages / self.meter.seconds


@dataclass(frozen=True)
class Agreement:
    pages: int
    same_pages: bool  # each of the plain index's is in the other, once, and no others are
    damage: int
    largest_difference: float  # of the scores of all pairs
    largest_hit_difference: float  # of the top 10 of each page, with the workers searching


def take_turn(
    cluster: LoopbackCluster,
    path: Path,
    sources: Sequence[str],
    pages: int,
    scheduler: str | None,
    kill_after: int | None = None,
) -> Turn:
    """Brings the index up to a sample of `pages`. A larger sample holds a smaller one."""
    done = 0

    def note(outcome: Outcome) -> None:
        nonlocal done
        if outcome.status == "indexed":
            done += 1
            if done == kill_after:
                cluster.kill_a_worker()

    shards = None if scheduler is None else SHARDS
    with (
        contextlib.nullcontext() if scheduler == cluster.address else cluster.paused(),
        Meter(cluster) as meter,
        websim.Index.open(path, create=True, shards=shards) as index,
    ):
        report = index.add(*sources, sample=pages, scheduler=scheduler, on_page=note)
    return Turn(report.added + report.updated, sum(report.failed.values()), meter)


def agreement(plain: Path, sharded: Path, scheduler: str) -> Agreement:
    with websim.Index.open(plain) as one, websim.Index.open(sharded) as other:
        ids = [sorted(row.id for row in index.export(all_captures=True)) for index in (one, other)]
        if ids[0] != ids[1]:
            return Agreement(len(ids[1]), False, len(other.check()), np.inf, np.inf)
        hits = [
            {
                (hit.query, hit.rank): hit.score
                for hit in index.similar_all(exact=True, scheduler=on)
            }
            for index, on in ((one, None), (other, scheduler))
        ]
        return Agreement(
            len(ids[1]),
            True,
            len(other.check()),
            float(np.abs(_all_scores(one) - _all_scores(other)).max()),
            max(abs(hits[0].get(key, 0) - hits[1].get(key, 0)) for key in hits[0] | hits[1]),
        )


def _all_scores(index: websim.Index) -> np.ndarray:
    vectors = index.vectors()
    order = np.argsort(vectors.ids)
    text, visual = vectors.text[order], vectors.visual[order]
    return (text @ text.T).toarray() * (visual @ visual.T)
