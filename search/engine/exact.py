"""The scan in NumPy. It serves any factor, and an installation without the kernel."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from websim.indexer.store.snapshot import Segment
from websim.search.engine.factors.factor import BLOCK_ROWS, Floats, RowNumbers
from websim.search.engine.ranking import Ranking
from websim.search.engine.scoring import score


def scan(
    segment: Segment,
    rows: RowNumbers,
    ranking: Ranking,
    upper_bounds: Mapping[str, Floats | float] | None = None,
) -> None:
    """One factor after another, for the rows that could still be hits if the rest were highest."""
    query = ranking.query
    ranking.scored += len(rows)
    for at in range(0, len(rows), BLOCK_ROWS):
        block = rows[at : at + BLOCK_ROWS]
        sims: dict[str, ArrayLike] = {
            name: np.broadcast_to(bounds, len(segment.rows))[block]
            for name, bounds in (upper_bounds or {}).items()
        }
        for name in query.powers:
            if sims:
                kept = score(sims, query.powers) >= ranking.thresholds(segment.rows.site, block)
                block, sims = block[kept], {key: np.asarray(sims[key])[kept] for key in sims}
            if not len(block):
                break
            sims[name] = query.by_factor[name].similarities(segment, block)
        else:
            ranking.offer(segment, block, score(sims, query.powers))
