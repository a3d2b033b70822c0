"""The two sides of a comparison, with their boxes matched."""

from dataclasses import dataclass, replace

from PIL import Image

from websim.core.arguments import Part
from websim.core.boxes import BoxModel
from websim.core.errors import UsageError
from websim.core.packing import unpack
from websim.core.page import Page
from websim.core.settings import Powers
from websim.indexer.store.reader import Reader
from websim.reports.side_by_side import Shown
from websim.search.engine.query import Query
from websim.search.layout.distance import Alignment
from websim.search.layout.parts import cut_out, find_part
from websim.search.layout.pictures import screen_of
from websim.search.layout.schematic import Schematic, Shape


@dataclass(frozen=True)
class Box:
    """A box of the simplified model, in pixels. `kind` is text, image, field, panel or rule."""

    x: int
    y: int
    width: int
    height: int
    kind: str


@dataclass(frozen=True)
class MatchedBoxes:
    """The boxes of two pages. Each pair is a place in `a` and a place in `b`."""

    a: list[Box]
    b: list[Box]
    pairs: list[tuple[int, int]]
    size_a: tuple[int, int]
    size_b: tuple[int, int]

    @classmethod
    def of(cls, alignment: Alignment) -> "MatchedBoxes":
        a, b = alignment.a, alignment.b
        pairs = [(first, second) for first, second in alignment.pairs.tolist()]
        size_a, size_b = ((round(side.width), round(side.height)) for side in (a, b))
        return cls(_boxes(a), _boxes(b), pairs, size_a, size_b)


def side_of(reader: Reader, page: Page, part: Part | None, powers: Powers) -> tuple[Query, Shown]:
    """A page, or a part of it taken as a page of its own."""
    url, rendering = page.info.url, page.rendering
    model, screenshot = unpack(BoxModel, rendering.box_model), screen_of(rendering)
    if part is None:
        return Query.of_page(reader, page, powers), Shown(url, model, screenshot)
    from websim.indexer.build.deriving import recipe_of
    from websim.indexer.derive import derive

    try:
        area = find_part(model, part)
        cut = cut_out(model, area)
    except UsageError as error:
        raise UsageError(f"{url}: {error}") from None
    photo: Image.Image | None = None
    unrendered = None if page.info.is_rendered else page.info  # then a part has no look either
    if screenshot and area.min() >= 0 and area[2] <= model.width and area[3] <= model.height:
        left, top, right, bottom = (area * screenshot.width / model.width).astype(int).tolist()
        photo = screenshot.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
    derived = derive(cut, None, recipe_of(reader, for_query=True), None, unrendered)
    query = Query.of_page(reader, replace(page, derived=derived), powers)
    return replace(query, links=None), Shown(f"{url} ({part})", cut, photo)


def _boxes(schematic: Schematic) -> list[Box]:
    rows = zip(schematic.edges.round().astype(int).tolist(), schematic.shape.tolist(), strict=True)
    return [
        Box(left, top, right - left, bottom - top, Shape(shape).name.lower())
        for (left, top, right, bottom), shape in rows
    ]
