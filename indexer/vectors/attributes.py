"""The visual attributes of Bartík's paper."""

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import BlockClass
from websim.core.boxes import to_edges
from websim.core.tree import Mask
from websim.indexer.segmentation.layout import Layout

Attributes = dict[str, float | str]  # colours are written as in CSS
_LARGER = 1.15  # than the body's font


def attributes_of(layout: Layout, classes: NDArray[np.intp], digits: int) -> Attributes:
    """A class that the page lacks has a font of size 0 and an extent of zeros."""
    runs, boxes, chars = layout.model.runs, layout.model.boxes, layout.chars
    headings, main, links = (
        classes == kind for kind in (BlockClass.HEADING, BlockClass.MAIN_TEXT, BlockClass.LINKS)
    )
    if len(layout) and not headings.any():
        # On a short page, such as a login form, the largest text is the heading.
        larger = layout.font_size > _LARGER * runs.font_size[layout.typography.body]
        headings = larger & (np.arange(len(layout)) == layout.font_size.argmax())
        main &= ~headings
    if not main.any():
        main = ~headings
    main_heading = np.zeros(len(layout), bool)
    if headings.any():
        main_heading[np.argmax(layout.font_size * headings)] = True
    return {
        **_font("heading", layout, main_heading),
        **_font("main", layout, main),
        **_extent("heading", layout, main_heading),
        **_extent("main", layout, main),
        **_extent("links", layout, links),
        "main_chars": int(chars[main].sum()),
        "heading_chars": int(chars[headings].sum()),
        "main_heading_chars": int(chars[main_heading].sum()),
        "headings": int(headings.sum()),
        "link_chars": int(chars[links].sum()),
        "page_chars": int(chars.sum()),
        "page_digits": digits,
        "background_colors": len({*boxes.background[runs.box].tolist(), int(boxes.background[0])}),
        "text_colors": len(set(runs.color.tolist())),
        "page_height": round(float(boxes.rect[0, 3]), 1),
    }


def first_name(font: str) -> str:
    return font.partition(",")[0]


def _font(name: str, layout: Layout, blocks: Mask) -> Attributes:
    runs, size, font, color, background = layout.model.runs, 0.0, "", 0, 0xFFFFFF
    if blocks.any():
        run = layout.typography.dominant((~blocks[layout.of_run]).astype(np.intp))[0]
        size, font, color = float(runs.font_size[run]), runs.font[run], runs.color[run]
        background = layout.model.boxes.background[runs.box[run]]
    return {
        f"{name}_font_size": round(size, 1),
        f"{name}_font_name": first_name(font),
        f"{name}_font_color": f"#{color:06x}",
        f"{name}_font_background": f"#{background:06x}",
    }


def _extent(name: str, layout: Layout, blocks: Mask) -> Attributes:
    edges = to_edges(layout.blocks.rect[blocks]) if blocks.any() else np.zeros((1, 4), np.float32)
    bounds = [*edges[:, :2].min(axis=0).tolist(), *edges[:, 2:].max(axis=0).tolist()]
    sides = zip(("left", "top", "right", "bottom"), bounds, strict=True)
    return {f"{name}_{side}": round(bound, 1) for side, bound in sides}
