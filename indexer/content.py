"""A page's content as text: a table's row on one line, and code as it is indented."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from websim.core.boxes import BoxModel
from websim.core.tree import Indexes, Mask
from websim.indexer.rendering.white_space import CODE_TAGS
from websim.indexer.segmentation.layout import Layout

_LONGEST_ROW = 2000  # characters; a longer one lays out a page


def plain_text(layout: Layout, blocks: Mask) -> str:
    """One line for each of the blocks, unless it is code or in a table."""
    model, sizes = layout.model, np.bincount(layout.of_run)
    lines = []
    for unit, runs in passages(model, blocks[layout.of_run], layout.of_run):
        if unit and model.boxes.tag[unit] == "tr":
            lines.append("\t".join(cells(model, unit, runs, joined)).rstrip())
        elif unit:
            lines.append(code(model, runs))
        elif len(runs) == sizes[block := layout.of_run[runs[0]]]:
            lines.append(layout.blocks.text[block])
        else:
            lines.append(joined(model, runs))
    return "\n".join(lines)


def passages(model: BoxModel, chosen: Mask, paragraph: Indexes) -> Iterator[tuple[int, Indexes]]:
    """The chosen runs, by the row or piece of code that they lie in, and else by paragraph.

    Each group comes with the box of that row or code, or with 0.
    """
    runs = np.flatnonzero(chosen)
    unit = _units(model)[model.runs.box[runs]]
    key = np.where(unit > 0, -unit, paragraph[runs])
    starts = np.flatnonzero(np.diff(key, prepend=key[:1] - 1)).tolist()
    for start, end in itertools.pairwise([*starts, len(runs)]):
        yield int(unit[start]), runs[start:end]


def _units(model: BoxModel) -> Indexes:
    boxes, tree = model.boxes, model.boxes.tree
    is_code, is_row = boxes.tagged(*CODE_TAGS), boxes.tagged("tr")
    if is_row.any():
        chars = tree.totals_at(model.runs.box, model.runs.chars)
        is_row &= np.bincount(tree.up, boxes.tagged("td", "th"), len(tree)) > 1
        is_alone = np.bincount(tree.up, is_row, len(tree))[tree.up] == 1
        is_row &= ~is_alone | (tree.totals(boxes.tagged("p", "br", "div", "li")) == 0)
        is_row &= (tree.totals(is_code | boxes.tagged("tr", "h1", "h2", "h3")) == 1) & (
            chars <= _LONGEST_ROW
        )
    return tree.nearest(tree.outermost(is_code | is_row))


def joined(model: BoxModel, runs: Indexes) -> str:
    """On one line."""
    return " ".join(_with_breaks(model, runs).split())


def code(model: BoxModel, runs: Indexes) -> str:
    return _with_breaks(model, runs).rstrip()


def _with_breaks(model: BoxModel, runs: Indexes) -> str:
    texts = [model.runs.text[run] for run in runs.tolist()]
    container = model.boxes.container[model.runs.box[runs]]
    for at in np.flatnonzero(container[1:] != container[:-1]).tolist():
        texts[at] += "" if texts[at].endswith("\n") else "\n"
    return "".join(texts)


def cells(
    model: BoxModel, row: int, runs: Indexes, text_of: Callable[[BoxModel, Indexes], str]
) -> list[str]:
    """An empty cell keeps its place."""
    tree = model.boxes.tree
    boxes = row + np.flatnonzero(tree.parent[row : tree.end[row]] == row)
    cell = (boxes.searchsorted(model.runs.box[runs], side="right") - 1).clip(0)
    return [text_of(model, runs[cell == number]) for number in range(len(boxes))]
