"""Bartík's bottom-up segmentation.

Boxes that stand out by a background or a border become areas. Inside an area, lines that adjoin
are joined into blocks. Blocks that adjoin, or lie between two separated neighbours, are joined
into further areas. Distances are in font sizes.
"""

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import Blocks
from websim.core.boxes import BoxModel, Kind
from websim.core.tree import Indexes, Mask
from websim.indexer.segmentation.geometry import Rects, bounds, gaps, side_by_side, stretches
from websim.indexer.segmentation.typography import Typography

_WORD_GAP, _TAB_GAP = 1.2, 4.0
_BLANK_LINE = 1.1
_ITEM_GAP = 0.85  # below the margin that browsers give a paragraph or a list
_PARAGRAPH_GAP = 2.0


def segment(model: BoxModel, typography: Typography) -> Blocks:
    boxes, runs = model.boxes, model.runs
    if not len(runs):
        none = np.zeros(0, np.int32)
        return Blocks(runs.rect, [], none, none, none, boxes.rect[:1], np.array([-1], np.int32))
    tree, container = boxes.tree, boxes.container[runs.box]
    separated = (boxes.kind != Kind.INLINE) & boxes.painted
    enclosure = tree.nearest(separated)[runs.box]

    joined = _one_paragraph(model, typography, container, enclosure)
    paragraph, firsts = stretches(joined)
    joined[firsts[1:] - 1] = _one_list(model, typography, paragraph, firsts, enclosure)
    leaf, firsts = stretches(joined)

    rect = bounds(runs.rect, firsts)
    box = tree.common(np.minimum.reduceat(runs.box, firsts), np.maximum.reduceat(runs.box, firsts))
    size = runs.font_size[typography.dominant(leaf)]
    area, area_rect, area_parent = _areas(model, separated, enclosure[firsts], rect, size)
    return Blocks(
        rect=rect,
        text=_texts(model, container, firsts),
        box=box.astype(np.int32),
        area=area.astype(np.int32),
        of_run=leaf.astype(np.int32),
        area_rect=area_rect,
        area_parent=area_parent.astype(np.int32),
    )


def _one_paragraph(
    model: BoxModel, typography: Typography, container: Indexes, enclosure: Indexes
) -> Mask:
    """Whether each run flows on into the next."""
    runs = model.runs
    across, down = gaps(runs.rect)
    size = np.maximum(runs.font_size[:-1], runs.font_size[1:])
    together = container[:-1] == container[1:]
    near = np.where(together, _TAB_GAP, _WORD_GAP * (enclosure[:-1] == enclosure[1:])) * size
    same_line = side_by_side(runs.rect)
    # In right-to-left text the next run may lie anywhere to the left in the same line.
    on_line = same_line & ((across <= near) | (together & (runs.rect[1:, 0] < runs.rect[:-1, 0])))
    on_line &= near > 0

    line, _ = stretches(same_line)
    typical = typography.dominant(line)[line]
    restyled = (runs.font_size[typical[:-1]] != runs.font_size[typical[1:]]) | (
        typography.bold[typical[:-1]] != typography.bold[typical[1:]]
    )
    broken = np.array([text.endswith("\n") for text in runs.text[:-1]], bool)
    leading = np.maximum(runs.line_height[1:] - runs.rect[1:, 3], 0)
    below = (runs.rect[1:, 1] > runs.rect[:-1, 1]) & (down < leading + _BLANK_LINE * size)
    return np.asarray(on_line | (~same_line & together & below & ~(broken & restyled)))


def _one_list(
    model: BoxModel, typography: Typography, paragraph: Indexes, firsts: Indexes, enclosure: Indexes
) -> Mask:
    """Whether each paragraph and the next are adjoining items of a menu or a list of links."""
    runs = model.runs
    rect = bounds(runs.rect, firsts)
    typical = typography.dominant(paragraph)
    size, style = runs.font_size[typical], typography.style[typical]
    other_styles = np.bincount(paragraph, typography.style != style[paragraph])
    is_item = typography.accented[typical] & (other_styles == 0) & (rect[:, 3] < 2 * size)
    across, down = gaps(rect)
    stacked = (across < 0) & (rect[1:, 1] > rect[:-1, 1]) & (down < _ITEM_GAP * size[1:])
    in_a_row = side_by_side(rect) & (across < _TAB_GAP * size[1:])
    alike = is_item[:-1] & is_item[1:] & (style[:-1] == style[1:])
    return np.asarray(alike & (stacked | in_a_row) & (np.diff(enclosure[firsts]) == 0))


def _texts(model: BoxModel, container: Indexes, firsts: Indexes) -> list[str]:
    runs, tree = model.runs, model.boxes.tree
    texts = list(runs.collapsed)
    apart = np.diff(container) != 0
    on_line = side_by_side(runs.rect)
    # Padding separates two words as well as a space does.
    padded = on_line & (gaps(runs.rect)[0] > 0.3 * runs.font_size[1:]) & (np.diff(runs.box) != 0)
    # So does the end of a link between two capitalised words, in a menu that lost its CSS.
    link = tree.nearest(tree.outermost(model.boxes.link))[runs.box]
    for run in np.flatnonzero(np.diff(link)).tolist():
        padded[run] |= texts[run][-1].islower() and texts[run + 1][0].isupper()
    for run in np.flatnonzero(apart | padded).tolist():
        texts[run] = texts[run].rstrip() + (" " if on_line[run] else "\n")
    spans = zip(firsts.tolist(), [*firsts[1:].tolist(), len(texts)], strict=True)
    return ["".join(texts[start:end]).strip() for start, end in spans]


def _areas(
    model: BoxModel, separated: Mask, enclosure: Indexes, rect: Rects, size: NDArray[np.float32]
) -> tuple[Indexes, Rects, Indexes]:
    """Each leaf's area, and each area's rectangle and parent."""
    tree = model.boxes.tree
    is_area = separated & (tree.totals(np.bincount(enclosure, minlength=len(tree))) > 0)
    is_area[0] = True
    number = np.cumsum(is_area) - 1
    area_boxes = np.flatnonzero(is_area)
    rects = [model.boxes.rect[area_boxes]]
    parents = [np.append([-1], number[tree.nearest(is_area)[tree.up[area_boxes[1:]]]])]
    area = number[enclosure]

    across, down = gaps(rect)
    delimited = np.diff(area) == 0
    adjoining = delimited & (np.maximum(across, down) < _PARAGRAPH_GAP * size[1:])
    for joined in (delimited, adjoining):
        group, firsts = stretches(joined)
        members = np.bincount(group)
        is_new = (members > 1) & (members < np.bincount(area)[area[firsts]])
        new_number = sum(map(len, parents)) + np.cumsum(is_new) - 1
        rects.append(bounds(rect, firsts)[is_new])
        parents.append(area[firsts][is_new])
        area = np.where(is_new[group], new_number[group], area)
    return area, np.vstack(rects), np.concatenate(parents)
