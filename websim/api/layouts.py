"""Pages as layouts: the sides of a comparison, wireframes, and hits chosen or ordered by layout."""

import functools
from dataclasses import dataclass, field

from PIL import Image

from websim.api.loading import Loaded, Loader
from websim.core.boxes import BoxModel
from websim.core.errors import UsageError
from websim.core.packing import unpack
from websim.core.page import Rendering
from websim.search.layout import side_by_side
from websim.search.layout.canvas import Canvas
from websim.search.layout.distance import Alignment, align
from websim.search.layout.parts import Part, cut_out, find_part
from websim.search.layout.pictures import Screenshot, decode
from websim.search.layout.side_by_side import Shown
from websim.search.layout.sketch import Shape, Sketch, sketch_of
from websim.search.layout.wireframe import wireframe, wireframe_distance
from websim.search.query import Query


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


@dataclass(frozen=True)
class Wireframe:
    """A page drawn from its boxes alone, with pseudo-words for its text.

    `image_share` is the part of the first screen that images cover, and `wireframe_distance` how
    far the drawing is from the screenshot. Both lie from 0 to 1.
    """

    id: str
    url: str
    width: int
    height: int
    boxes: int
    image_share: float
    wireframe_distance: float
    _model: BoxModel = field(repr=False, compare=False)

    def svg(self, full: bool = False) -> str:
        """The first screen, or with `full` the page down to 16,000 pixels."""
        return self._canvas(full).svg()

    def png(self, full: bool = False) -> bytes:
        return self._canvas(full).png()

    def _canvas(self, full: bool) -> Canvas:
        return wireframe(self._model, max(self.height, self._model.height) if full else None)

    def _repr_svg_(self) -> str:
        return self.svg()


@dataclass(frozen=True)
class Scene:
    """Two pages, or parts of them, with their boxes matched."""

    a: Shown
    b: Shown

    @functools.cached_property
    def alignment(self) -> Alignment:
        return align(sketch_of(self.a.model), sketch_of(self.b.model))

    def picture_sim(self) -> float | None:
        if self.a.screenshot is None or self.b.screenshot is None:
            return None
        a, b = Screenshot(self.a.screenshot), Screenshot(self.b.screenshot)
        return max(a.resemblance(b, zoom=True).detail, b.resemblance(a, zoom=True).detail)

    def canvas(self) -> Canvas:
        return side_by_side.matched_boxes(self.a, self.b, self.alignment)

    def boxes(self) -> MatchedBoxes:
        a, b = self.alignment.a, self.alignment.b
        return MatchedBoxes(
            _boxes(a),
            _boxes(b),
            [(first, second) for first, second in self.alignment.pairs.tolist()],
            (round(a.width), round(a.height)),
            (round(b.width), round(b.height)),
        )


def side_of(loader: Loader, page: Loaded, part: Part | None) -> tuple[Query, Shown]:
    """A page, or a part of it taken as a page of its own."""
    url, rendering = page.info.url, page.rendering
    model, screenshot = unpack(BoxModel, rendering.box_model), decode(rendering.screenshot)
    if part is None:
        return page.query, Shown(url, model, screenshot)
    from websim.indexer.derive import derive

    try:
        area = find_part(model, part)
        cut = cut_out(model, area)
    except UsageError as error:
        raise UsageError(f"{url}: {error}") from None
    photo: Image.Image | None = None
    if area.min() >= 0 and area[2] <= model.width and area[3] <= model.height:
        left, top, right, bottom = (area * screenshot.width / model.width).astype(int).tolist()
        photo = screenshot.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
    return Query.of(derive(cut, loader.classifier()), url), Shown(f"{url} ({part})", cut, photo)


def wireframe_of(page: Loaded) -> Wireframe:
    rendering = page.rendering
    model = unpack(BoxModel, rendering.box_model)
    return Wireframe(
        id=page.info.id,
        url=page.info.url,
        width=model.width,
        height=round(float(model.boxes.rect[0, 3])),
        boxes=len(model.boxes),
        image_share=page.derived.image_share,
        wireframe_distance=wireframe_distance(model, decode(rendering.screenshot)),
        _model=model,
    )


def distance_from_wireframe(rendering: Rendering) -> float:
    return wireframe_distance(unpack(BoxModel, rendering.box_model), decode(rendering.screenshot))


def sketch_from(rendering: Rendering) -> Sketch:
    return sketch_of(unpack(BoxModel, rendering.box_model))


def _boxes(sketch: Sketch) -> list[Box]:
    rows = zip(sketch.edges.round().astype(int).tolist(), sketch.shape.tolist(), strict=True)
    return [
        Box(left, top, right - left, bottom - top, Shape(shape).name.lower())
        for (left, top, right, bottom), shape in rows
    ]
