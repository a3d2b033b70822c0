"""The visual box model: what the browser drew, as columns."""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Annotated, TypeVar

import numpy as np
from numpy.typing import NDArray

from websim.core.arrays import factorize
from websim.core.packing import Table
from websim.core.tree import Indexes, Mask, Tree

Float = TypeVar("Float", bound=np.floating)
# The names are those of the codes that pack these columns.
RectColumn = Annotated[NDArray[np.float32], "rects"]
BoxColumn = Annotated[NDArray[np.int32], "deltas"]
TextColumn = Annotated[list[str], "texts"]

TITLE_SEPARATOR = re.compile(r" [|·•»—–:-]+ |｜")  # between the names of a page and of its site
UNREAD = "·"  # stands for each letter of a screenshot's line whose words are not known


class Kind(IntEnum):
    """What a box is to the eye, whichever tag made it."""

    BLOCK = 0  # starts its own lines: a paragraph, a cell, a flex item
    INLINE = 1
    IMAGE = 2  # img, svg, canvas, video
    FIELD = 3  # something to type in or choose from
    PASSWORD = 4
    BUTTON = 5
    FRAME = 6


BORDER_TOP, BORDER_RIGHT, BORDER_BOTTOM, BORDER_LEFT = 1, 2, 4, 8
ALL_BORDERS = 15


def to_edges(rects: NDArray[Float]) -> NDArray[Float]:
    """Rows of x, y, width and height as rows of left, top, right and bottom."""
    return np.hstack([rects[:, :2], rects[:, :2] + rects[:, 2:]])


@dataclass(frozen=True)
class Boxes(Table):
    """The laid-out elements, each after its parent. Box 0 is the page.

    Most draw nothing themselves and only hold others. Colours are 0xRRGGBB.
    """

    rect: RectColumn  # (n, 4): x, y, width, height on the page, cut to what shows
    parent: BoxColumn  # -1 for box 0
    kind: NDArray[np.uint8]
    background: NDArray[np.uint32]  # the colour seen behind the box's text, inherited or not
    filled: NDArray[np.bool_]  # its background differs from the one behind it
    pictured: NDArray[np.bool_]  # it has a background image or gradient
    borders: NDArray[np.uint8]  # BORDER_* bits of the sides that show
    border_color: NDArray[np.uint32]
    radius: NDArray[np.float32]
    link: NDArray[np.bool_]  # it is a link or lies in one
    tag: list[str]  # markup: for the classifier, never for the look
    names: list[str]  # markup too: role, id, class and the like, lower case, joined by spaces

    def __len__(self) -> int:
        return len(self.parent)

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.parent)

    @cached_property
    def container(self) -> Indexes:
        """Each box itself if it is not inline, else its nearest ancestor that is not."""
        return self.tree.nearest(self.kind != Kind.INLINE)

    @property
    def painted(self) -> Mask:
        """Whether each box has a background or a border of its own."""
        return self.filled | self.pictured | (self.borders > 0)

    @property
    def is_picture(self) -> Mask:
        """An image, or a box with a background image or gradient."""
        return np.asarray(self.pictured | (self.kind == Kind.IMAGE.value))

    @property
    def is_field(self) -> Mask:
        return np.asarray((self.kind == Kind.FIELD.value) | (self.kind == Kind.PASSWORD.value))

    def tagged(self, *tags: str) -> Mask:
        """Whether each box has one of the tags."""
        names, of_box = self._tags
        marked = np.zeros(len(names), bool)
        for tag in tags:
            if tag in names:
                marked[names[tag]] = True
        return marked.take(of_box)

    @cached_property
    def _tags(self) -> tuple[dict[str, int], Indexes]:
        names, of_box = factorize(self.tag)
        return {name: number for number, name in enumerate(names)}, of_box


@dataclass(frozen=True)
class Runs(Table):
    """The visible text in reading order. A run is the words of one style on one line.

    Texts carry their own spaces, so joining the runs of a paragraph gives its text. Code keeps
    its white space: a line's indentation begins its first run, and blank lines end the run before.
    No run is white space alone.
    """

    rect: RectColumn  # (n, 4)
    box: BoxColumn
    text: TextColumn
    font_size: NDArray[np.float32]
    font_weight: NDArray[np.uint16]
    font: list[str]  # the font-family list, lower case
    color: NDArray[np.uint32]
    italic: NDArray[np.bool_]
    underline: NDArray[np.bool_]
    line_height: NDArray[np.float32]  # in pixels; 0 where the font decides

    def __len__(self) -> int:
        return len(self.text)

    @cached_property
    def collapsed(self) -> list[str]:
        """The texts as if none were code: single spaces, and at most one space or break after."""
        return [
            _collapse(text)
            if "  " in text or "\t" in text or text[:1] == " " or text[-2:] in ("\n\n", " \n")
            else text
            for text in self.text
        ]

    @cached_property
    def chars(self) -> NDArray[np.float64]:
        """The length of each collapsed text."""
        return np.fromiter(map(len, self.collapsed), np.float64, len(self))


def _collapse(text: str) -> str:
    ending = "\n" if text[-1] == "\n" else " " if text[-1].isspace() else ""
    return " ".join(text.split()) + ending


def _no_numbers() -> NDArray[np.int32]:
    return np.zeros(0, np.int32)


@dataclass(frozen=True)
class Elements:
    """All elements of the main document's light DOM, drawn or not, in document order.

    `websim.core.selectors` makes CSS selectors from them. Element 0 is the root. The columns
    `tag`, `id` and `classes` hold indexes into `strings`, where index 0 is the empty string.
    """

    depth: NDArray[np.int32] = field(default_factory=_no_numbers)  # packs smaller than parents
    tag: NDArray[np.int32] = field(default_factory=_no_numbers)
    id: NDArray[np.int32] = field(default_factory=_no_numbers)
    classes: NDArray[np.int32] = field(default_factory=_no_numbers)  # the attribute as written
    strings: list[str] = field(default_factory=list)
    # For each box: its element's number minus its own, which packs small. No element is -1.
    offset: NDArray[np.int32] = field(default_factory=_no_numbers)

    def __len__(self) -> int:
        return len(self.depth)


@dataclass(frozen=True)
class Fields:
    """The `input`, `select` and `textarea` elements that show, in frames and shadow trees too."""

    box: list[int] = field(default_factory=list)
    type: list[str] = field(default_factory=list)  # an input's, in lower case; else the tag
    name: list[str] = field(default_factory=list)
    autocomplete: list[str] = field(default_factory=list)  # in lower case
    placeholder: list[str] = field(default_factory=list)
    label: list[str] = field(default_factory=list)  # from ARIA, a `label`, or else the title

    def __len__(self) -> int:
        return len(self.box)


@dataclass(frozen=True)
class Inputs:
    """What a page was drawn from. The digest is empty if that cannot be checked again."""

    digest: str = ""
    url: list[str] = field(default_factory=list)
    kind: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Missing:
    """The first requests that the page's source could not answer, those for content first."""

    url: list[str] = field(default_factory=list)  # for a file's own resources, only the path
    kind: list[str] = field(default_factory=list)  # data, script, frame, stylesheet, image...
    method: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.url)


@dataclass(frozen=True)
class Undrawn:
    """What some boxes hold beyond what they draw."""

    is_known: bool = False  # not in a model from before format 3
    base: str = ""  # of the links, if that is not the page's URL
    link_box: list[int] = field(default_factory=list)  # links and forms that leave the page
    link: list[str] = field(default_factory=list)  # as written
    picture_box: list[int] = field(default_factory=list)  # frames and backgrounds too
    picture: list[str] = field(default_factory=list)  # its URL; for a file's, only the path
    digest: list[str] = field(default_factory=list)  # of its bytes; empty if they were not read
    alt: list[str] = field(default_factory=list)
    folded_box: list[int] = field(default_factory=list)  # around a closed tab, a slide or a choice
    folded: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class BoxModel:
    width: int  # of the viewport
    height: int
    boxes: Boxes
    runs: Runs
    title: str
    language: str  # as the page declares it; may be empty or wrong
    prompts: list[str]  # placeholders and the captions of input buttons
    # The rest is empty in a model that was stored in format 1.
    elements: Elements = field(default_factory=Elements)
    fields: Fields = field(default_factory=Fields)
    canonical: str = ""  # the absolute http(s) URL of `link rel=canonical`
    missing: Missing = field(default_factory=Missing)
    inputs: Inputs = field(default_factory=Inputs)
    generator: str = ""  # what the page says it was made with; empty before format 3
    undrawn: Undrawn = field(default_factory=Undrawn)

    @property
    def has_password(self) -> bool:
        return bool((self.boxes.kind == Kind.PASSWORD).any())
