"""The searches in a collection's FAISS indexes that give a query its candidates."""

import math
from typing import Any, NamedTuple

import faiss
import numpy as np
from numpy.typing import NDArray

from websim.core.settings import Powers
from websim.core.tree import Mask
from websim.indexer.store.collection import Collection
from websim.indexer.store.folding import Floats
from websim.search.engine.filtering import admitted
from websim.search.engine.query import LOWEST_EFFORT, Options


class Reach(NamedTuple):
    lists: float  # that FAISS reads
    spare: float  # candidates for each hit, beyond the hit itself


BY_TEXT = Reach(6, 0.75)
BY_TEXT_ONCE = Reach(16, 1)  # where no postings follow
BY_LOOK_TOO = Reach(2, 0)  # beside the text, which sets pages further apart
BY_LOOK_ALONE = Reach(12, 14)
_USUAL_ROWS = 30_000  # among more, a search reaches further
_LONG_PASS = 100_000  # rows; a pass over fewer is quick, and finds what FAISS misses
_EARLY = 0.33  # of the candidates
_LONGEST = 4  # times the usual length of those lists, so that a crowd is not read whole
# So few rows of a segment, or so small a share of them, are scanned faster than they are found.
_FEW, _FEW_SHARE = 32, 0.002


class Fetched(NamedTuple):
    """As the kernel takes it."""

    place: int  # of the segment
    rows: NDArray[np.int64]  # a line for each query, the nearest first, and filled up with -1
    early: int  # above 0, the search ends if no hit's look lies farther than so many rows' do


class Fetch(NamedTuple):
    place: int
    side: str  # "text" or "vis"
    faiss_index: Any
    wanted: int
    parameters: Any
    early: int

    def run(self, vectors: Floats) -> Fetched:
        rows = self.faiss_index.search(vectors, self.wanted, params=self.parameters)[1]
        return Fetched(self.place, rows, self.early)


def fetches(
    collection: Collection, powers: Powers, options: Options, shard: int | None
) -> list[Fetch]:
    """Those by text come first. A segment that has none is scanned."""
    masks, total = admitted(collection, options.filters, shard)
    reaches = {}
    if "text" in powers:
        reaches["text"] = BY_TEXT if options.effort > LOWEST_EFFORT else BY_TEXT_ONCE
    if "vis" in powers and collection.has_own_weights:
        reaches["vis"] = BY_LOOK_TOO if reaches else BY_LOOK_ALONE
    # By look alone, what follows the candidates is a pass over all rows. So the more there are,
    # the further FAISS reaches, and the sooner its candidates will do.
    growth, found = max(total / _USUAL_ROWS, 1) ** 0.25, []
    more = max(options.effort, 1) * (growth if "text" in powers else growth**2)
    early = min(_EARLY * growth / max(options.effort, 1), 0.9)
    if "text" in powers or total < _LONG_PASS or options.per_site or options.per_url:
        early = 0
    for side, reach in reaches.items():
        for place, (segment, mask) in enumerate(zip(collection.segments, masks, strict=True)):
            count = 0 if mask is None else int(np.count_nonzero(mask))
            if not segment.files or count <= max(_FEW, _FEW_SHARE * len(segment.rows)):
                continue
            index = segment.files.text if side == "text" else segment.files.look
            if not index.ntotal:
                continue
            hits = min(options.k, count) + 1  # one is the query's own page
            wanted = round(min(hits * (1 + reach.spare * more * count / total), count + 1))
            usual, share = index.ntotal / index.nlist, count / len(segment.rows)
            lists = math.ceil(min(max(reach.lists * more, 2 * wanted / usual) / share, index.nlist))
            parameters = _parameters(lists, usual, mask if share < 1 else None)
            found.append(Fetch(place, side, index, wanted, parameters, int(early * wanted)))
    return found


def _parameters(lists: int, usual_length: float, mask: Mask | None) -> Any:
    parameters: Any = faiss.SearchParametersIVF()
    parameters.nprobe, parameters.max_codes = lists, round(_LONGEST * lists * usual_length)
    if mask is not None:
        selector = faiss.IDSelectorBitmap(np.packbits(mask, bitorder="little"))  # type: ignore[call-arg,arg-type]
        parameters.sel, parameters.referenced_objects = selector, [selector]
    return parameters
