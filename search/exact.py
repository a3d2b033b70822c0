"""The exact scan. It uses no index, so it is the ground truth for the search that does."""

import numpy as np

from websim.indexer.store.snapshot import Part
from websim.search.ranking import Ranking
from websim.search.scoring import BLOCK_ROWS, Pairing, RowNumbers


def scan(part: Part, pairing: Pairing, rows: RowNumbers, ranking: Ranking) -> None:
    query = pairing.query
    ranking.scored += len(rows)
    if query.text_power and 2 * len(rows) > len(part.rows):
        pairing.weighted.all_midf()
    for at in range(0, len(rows), BLOCK_ROWS):
        block = rows[at : at + BLOCK_ROWS]
        text_sims = vis_sims = np.full(len(block), np.nan, np.float32)
        if query.text_power:
            text_sims = pairing.text_sims(block)
            # Vis_Sim is at most 1, so these cannot be hits whatever they look like.
            hopeful = query.score(text_sims, 1.0) >= ranking.bars(part.rows.site, block)
            block, text_sims, vis_sims = block[hopeful], text_sims[hopeful], vis_sims[hopeful]
        if len(block):
            if query.vis_power:
                vis_sims = pairing.vis_sims(block)
            ranking.offer(part, block, text_sims, vis_sims)
