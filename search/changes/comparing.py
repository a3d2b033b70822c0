"""How a page changed from one capture to another."""

from dataclasses import dataclass
from typing import Literal

from websim.core.boxes import BoxModel
from websim.core.packing import unpack
from websim.core.page import PageInfo
from websim.indexer.store.reader import Reader
from websim.search.engine.scoring import compare

Kind = Literal["added", "gone", "moved", "rewritten", "edited", "redesigned", "unchanged"]

_LEAST_KEPT = 0.5  # of the words of both captures, in an edit
# Both were set on the training sites of benchmarks/changes.
_RESTYLED = 0.3
_OTHER_LOOK = 0.6
_SAME_LOOK = 0.999


@dataclass(frozen=True)
class Step:
    change: Kind
    text_sim: float | None
    vis_sim: float | None
    words_removed: int
    words_added: int


def step_between(reader: Reader, before: PageInfo, after: PageInfo) -> Step:
    """A change of the text outranks one of the look."""
    from websim.search.overlap.difference import difference

    sims = compare(reader, before.id, after.id)
    vis_sim = sims.sim("vis")
    words = difference(reader.derived(before.id), reader.derived(after.id))
    change: Kind = "unchanged"
    if changed := words.removed + words.added:
        kept = 2 * words.same / (2 * words.same + changed)
        change = "edited" if kept >= _LEAST_KEPT else "rewritten"
    elif vis_sim is not None and _is_redesigned(reader, before, after, vis_sim):
        change = "redesigned"
    return Step(change, sims.sim("text"), vis_sim, words.removed, words.added)


def _is_redesigned(reader: Reader, before: PageInfo, after: PageInfo, vis_sim: float) -> bool:
    from websim.search.changes.restyling import restyled_share

    if vis_sim >= _SAME_LOOK:
        return False
    old, new = (unpack(BoxModel, reader.rendering(info.id).box_model) for info in (before, after))
    return vis_sim < _OTHER_LOOK or (restyled_share(old, new) or 0) >= _RESTYLED
