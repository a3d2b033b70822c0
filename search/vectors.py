"""An index's vectors as matrices, whose products are the scores."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from websim.indexer.store.look_index import widen
from websim.indexer.store.rows import State, gathered
from websim.indexer.store.statistics import TermTable
from websim.indexer.store.store import Readers
from websim.indexer.vectors import look_parts
from websim.search.scoring import BLOCK_ROWS, RowNumbers, WeightedRows
from websim.search.view import View


@dataclass(frozen=True)
class Vectors:
    """A row for each latest capture. `text @ text.T` is Text_Sim, `visual @ visual.T` Vis_Sim."""

    ids: list[str]
    urls: list[str]
    text: scipy.sparse.csr_array
    visual: NDArray[np.float32]
    terms: NDArray[np.uint64]  # the hash of each column of `text`


def latest_vectors(view: View, readers: Readers) -> Vectors:
    terms = TermTable.sum(view.snapshot.statistics.tables).terms
    latest = [(part, np.flatnonzero(part.state == State.LATEST)) for part in view.snapshot.parts]
    infos = [
        readers[part.shard].info(serial)
        for part, rows in latest
        for serial in part.rows.serial[rows].tolist()
    ]
    text, visual = matrices([(view.weighted[part], rows) for part, rows in latest], terms)
    return Vectors([info.id for info in infos], [info.url for info in infos], text, visual, terms)


def matrices(
    chosen: list[tuple[WeightedRows, RowNumbers]], terms: NDArray[np.uint64]
) -> tuple[scipy.sparse.csr_array, NDArray[np.float32]]:
    """The text and visual vectors of the chosen rows. `terms` must hold all of their terms."""
    lengths = [np.diff(weighted.rows.starts)[rows] for weighted, rows in chosen]
    starts = np.concatenate([[0], *lengths]).cumsum()
    kind = np.int32 if starts[-1] < 2**31 else np.int64
    weights, columns = np.empty(starts[-1], np.float32), np.empty(starts[-1], kind)
    visual = np.empty((len(starts) - 1, look_parts.SIZE), np.float32)
    row = 0
    for weighted, rows in chosen:
        midf = weighted.all_midf()
        renumbered = terms.searchsorted(weighted.rows.terms)
        for at in range(0, len(rows), BLOCK_ROWS):
            block = rows[at : at + BLOCK_ROWS]
            own_starts, own_columns, frequencies = gathered(block, *weighted.rows.text)
            norms = np.repeat(weighted.text_lengths(block), np.diff(own_starts))
            places = slice(starts[row], starts[row + len(block)])
            weights[places] = frequencies * midf[own_columns] / norms
            columns[places] = renumbered[own_columns]
            looks = widen(weighted.rows.look[block])
            visual[row : row + len(block)] = look_parts.visual_vectors(looks, weighted.look_weights)
            row += len(block)
    shape = (len(visual), len(terms))
    return scipy.sparse.csr_array((weights, columns, starts.astype(kind)), shape=shape), visual
