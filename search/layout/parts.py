"""A part of a page, such as a table or a form, cut out as a page of its own."""

import dataclasses
import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from websim.core.arguments import Part
from websim.core.boxes import BoxModel, Kind
from websim.core.errors import UsageError
from websim.core.tree import Indexes
from websim.indexer.parts.marks import Marks, Region, bounding_edges
from websim.indexer.segmentation.layout import Layout
from websim.search.layout import css
from websim.search.layout.edges import Edges, contains, edges_of, sizes

_BLOCKS = re.compile(r"(\d{1,9})(?:\s*-\s*(\d{1,9}))?")
_RECTANGLE = re.compile(r"-?\d+(\.\d+)?(\s*,\s*-?\d+(\.\d+)?)+")
_ELEMENT = re.compile(r"([#.]?)([\w-]+)(?::(\d{1,9}))?")
_NEEDS_ELEMENTS = re.compile(r"[\[+~]|:[a-z]")
_SELECTOR_SIGNS = re.compile(r"[#.,>+~:\[\](){}]")
_SLACK = 2.0
_HINT = "give a CSS selector, a block number from `websim inspect`, some words, or X,Y,W,H"


def find_part(model: BoxModel, part: Part) -> Edges:
    """Where a part lies on the page, as left, top, right and bottom."""
    return region_of(Marks(model), part).edges


def region_of(marks: Marks, part: Part) -> Region:
    """What a user means by a part. Raises `UsageError` if the page does not show it."""
    model = marks.model
    if not isinstance(part, str) and np.ndim(part):
        return marks.area(_rectangle(np.asarray(part, float).ravel().tolist()))
    name = str(part).strip()
    if not name:
        raise UsageError(f"no part is named, since the text is empty; {_HINT}")
    if _RECTANGLE.fullmatch(name):
        return marks.area(_rectangle([float(number) for number in name.split(",")]))
    if numbers := _BLOCKS.fullmatch(name):
        return marks.area(_block_range(model, int(numbers[1]), int(numbers[2] or numbers[1])))
    matches = css.matching(model, name)
    if found := _largest(marks, matches or []) or _named(marks, name):
        return found
    if (around := _around_words(model, name)) is not None:
        return marks.area(around)
    raise UsageError(f"the page shows no part {name!r}; {_hint_for(model, name, matches)}")


def cut_out(model: BoxModel, area: Edges) -> BoxModel:
    """What lies in the area, moved to the origin. What lies around it becomes the background."""
    boxes, runs = model.boxes, model.runs
    middles = runs.rect[:, :2] + runs.rect[:, 2:] / 2
    kept_runs = np.asarray(((middles >= area[:2]) & (middles <= area[2:])).all(axis=1))
    rect = _moved(boxes.rect, area)
    around = contains(edges_of(boxes.rect), area[None], _SLACK)[:, 0] & (boxes.kind != Kind.IMAGE)
    around[0] = True
    shows = (rect[:, 2:] > 0).all(axis=1) & ~around
    shows &= (rect[:, 2:] > _SLACK).all(axis=1) | (boxes.rect[:, 2:] <= _SLACK).any(axis=1)
    marks = boxes.painted | (boxes.kind > Kind.INLINE)
    if not (kept_runs.any() or (shows & marks).any()):
        raise UsageError(f"nothing is drawn in that part of the page; {_HINT}")
    needed = shows | around
    needed[runs.box[kept_runs]] = True
    kept = boxes.tree.totals(needed) > 0
    number = (np.cumsum(kept) - 1).astype(np.int32)

    width, height = (max(math.ceil(side), 1) for side in (area[2:] - area[:2]).tolist())
    rect[0] = 0, 0, width, height
    background = boxes.background.copy()
    background[0] = background[np.flatnonzero(around & boxes.filled).max(initial=0)]
    moved = dataclasses.replace(
        boxes,
        rect=rect,
        parent=np.where(boxes.parent < 0, -1, number[boxes.parent]).astype(np.int32),
        kind=np.where(shows, boxes.kind, np.minimum(boxes.kind, Kind.INLINE)).astype(np.uint8),
        background=background,
        filled=boxes.filled & shows,
        pictured=boxes.pictured & shows,
        borders=boxes.borders * shows,
    )
    text = dataclasses.replace(runs, rect=_moved(runs.rect, area), box=number[runs.box])
    controls = (moved.kind > Kind.IMAGE).any()
    return dataclasses.replace(
        model,
        width=width,
        boxes=_rows(moved, kept),
        runs=_rows(text, kept_runs),
        title="",
        prompts=model.prompts if controls else [],  # the model does not say where each one is
    )


def _rectangle(numbers: list[float]) -> Edges:
    if len(numbers) != 4 or not all(abs(n) < 1e6 for n in numbers) or min(numbers[2:]) < 1:
        raise UsageError("a part's rectangle is X,Y,W,H in pixels, with W and H at least 1")
    return np.asarray(edges_of(np.array([numbers], np.float32))[0])


def _block_range(model: BoxModel, first: int, last: int) -> Edges:
    rects = Layout(model).blocks.rect
    if not first <= last < len(rects):
        raise UsageError(
            f"the page has {len(rects):,} blocks, numbered from 0; `websim inspect` lists them"
        )
    return bounding_edges(edges_of(rects[first : last + 1]))


def _largest(marks: Marks, elements: list[Indexes]) -> Region | None:
    """Of some elements, each given as its boxes, the largest that shows."""
    regions = (marks.spanning(boxes) for boxes in elements if len(boxes))
    drawn = [region for region in regions if len(region.marks)]
    return max(drawn, key=lambda region: sizes(region.edges[None]).prod(), default=None)


def _named(marks: Marks, name: str) -> Region | None:
    """The largest element of that tag, id, class or role in any case, or with `:N` the N-th."""
    boxes, wanted = marks.model.boxes, _ELEMENT.fullmatch(name.lower())
    if wanted is None:
        return None
    if wanted[1]:
        named = np.array([wanted[2] in names.split() for names in boxes.names])
    else:
        named = boxes.tagged(wanted[2])
    found = list(np.flatnonzero(named & (boxes.rect[:, 2:] >= 1).all(axis=1))[:, None])
    if wanted[3]:
        found = found[int(wanted[3]) - 1 : int(wanted[3])]
    return _largest(marks, found)


def _hint_for(model: BoxModel, name: str, matches: list[Indexes] | None) -> str:
    if matches:
        return "what that selector matches is hidden or empty"
    if matches is None and not len(model.elements) and _NEEDS_ELEMENTS.search(name):
        return "it was stored in format 1, with tags, ids and classes alone; index it again"
    if matches is None and _SELECTOR_SIGNS.search(name) and not _ELEMENT.fullmatch(name):
        return f"it is neither a valid CSS selector nor words on the page; {_HINT}"
    if "[" in name:
        return "a selector can test tags, ids, classes and positions, but no other attributes"
    return _HINT


def _around_words(model: BoxModel, words: str) -> Edges | None:
    """The smallest drawn box that holds the first block with these words and more besides."""
    blocks, boxes = Layout(model).blocks, model.boxes
    wanted = " ".join(words.casefold().split())
    holders = (
        n for n, text in enumerate(blocks.text) if wanted in " ".join(text.casefold().split())
    )
    if (block := next(holders, None)) is None:
        return None
    texts = edges_of(blocks.rect)
    frames = edges_of(boxes.rect[1:][boxes.painted[1:]])
    frames = frames[contains(frames, texts[block : block + 1], _SLACK)[:, 0]]
    frames = frames[contains(frames, texts, _SLACK).sum(axis=1) > 1]
    if not len(frames):
        frames = edges_of(blocks.area_rect[blocks.area[block]][None])
    return np.asarray(frames[sizes(frames).prod(axis=1).argmin()])


def _moved(rects: NDArray[np.float32], area: Edges) -> NDArray[np.float32]:
    edges = edges_of(rects).clip(np.tile(area[:2], 2), np.tile(area[2:], 2))
    return np.hstack([edges[:, :2] - area[:2], sizes(edges)]).astype(np.float32)


def _rows(table: Any, kept: NDArray[np.bool_]) -> Any:
    rows = np.flatnonzero(kept).tolist()
    columns = (getattr(table, field.name) for field in dataclasses.fields(table))
    return type(table)(
        *([col[row] for row in rows] if isinstance(col, list) else col[kept] for col in columns)
    )
