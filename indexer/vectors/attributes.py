"""The visual attributes of Bartík's paper."""

from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import BlockClass
from websim.indexer.segmentation.layout import Layout

_LARGER = 1.15  # than the body's font


@dataclass(frozen=True)
class Font:
    size: float = 0.0
    name: str = ""
    color: int = 0
    background: int = 0xFFFFFF


@dataclass(frozen=True)
class Extent:
    left: float = 0.0
    top: float = 0.0
    right: float = 0.0
    bottom: float = 0.0


@dataclass(frozen=True)
class Attributes:
    """A class that the page lacks has a font of size 0 and an extent of zeros."""

    heading_font: Font
    main_font: Font
    heading: Extent  # of the main heading
    main: Extent
    links: Extent
    main_chars: int
    heading_chars: int
    main_heading_chars: int
    headings: int
    link_chars: int
    page_chars: int
    page_digits: int
    background_colors: int
    text_colors: int
    page_height: float

    def named(self) -> dict[str, float | str]:
        """One flat row, with colours as people write them."""
        row: dict[str, float | str] = {}
        for name, value in asdict(self).items():
            for part, item in value.items() if isinstance(value, dict) else (("", value),):
                is_color = part in ("color", "background")
                shown = f"#{item:06x}" if is_color else item if part == "name" else round(item, 1)
                row[f"{name}_{part}".rstrip("_")] = shown
        return row


def attributes_of(layout: Layout, chances: NDArray[np.float64], digits: int) -> Attributes:
    """`chances` holds each block's probability of Heading, Main Text, Links and anything else."""
    runs, boxes, chars = layout.model.runs, layout.model.boxes, layout.chars
    classes = chances.argmax(axis=1)
    headings, main, links = (
        classes == kind for kind in (BlockClass.HEADING, BlockClass.MAIN_TEXT, BlockClass.LINKS)
    )
    if len(layout) and not headings.any():
        # On a short page, such as a login form, the largest text is the heading.
        larger = layout.font_size > _LARGER * layout.model.runs.font_size[layout.typography.body]
        headings = larger & (np.arange(len(layout)) == layout.font_size.argmax())
        main &= ~headings
    if not main.any():
        main = ~headings
    main_heading = np.zeros(len(layout), bool)
    if headings.any():
        main_heading[np.argmax(layout.font_size * headings)] = True
    return Attributes(
        heading_font=_font(layout, main_heading),
        main_font=_font(layout, main),
        heading=_extent(layout, main_heading),
        main=_extent(layout, main),
        links=_extent(layout, links),
        main_chars=int(chars[main].sum()),
        heading_chars=int(chars[headings].sum()),
        main_heading_chars=int(chars[main_heading].sum()),
        headings=int(headings.sum()),
        link_chars=int(chars[links].sum()),
        page_chars=int(chars.sum()),
        page_digits=digits,
        background_colors=len({*boxes.background[runs.box].tolist(), int(boxes.background[0])}),
        text_colors=len(set(runs.color.tolist())),
        page_height=float(boxes.rect[0, 3]),
    )


def first_name(font: str) -> str:
    return font.partition(",")[0]


def _font(layout: Layout, blocks: NDArray[np.bool_]) -> Font:
    if not blocks.any():
        return Font()
    runs = layout.model.runs
    run = layout.typography.dominant((~blocks[layout.of_run]).astype(np.intp))[0]
    background = layout.model.boxes.background[runs.box[run]]
    return Font(
        float(runs.font_size[run]),
        first_name(runs.font[run]),
        int(runs.color[run]),
        int(background),
    )


def _extent(layout: Layout, blocks: NDArray[np.bool_]) -> Extent:
    if not blocks.any():
        return Extent()
    rect = layout.blocks.rect[blocks]
    return Extent(
        *rect[:, :2].min(axis=0).tolist(), *(rect[:, :2] + rect[:, 2:]).max(axis=0).tolist()
    )
