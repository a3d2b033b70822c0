"""`wireframe`: a page drawn from its boxes alone."""

from dataclasses import dataclass, field

from websim.core.boxes import BoxModel
from websim.core.packing import unpack
from websim.core.page import Page
from websim.reports.canvas import Canvas
from websim.reports.wireframe import wireframe, wireframe_distance


@dataclass(frozen=True)
class Wireframe:
    """A page drawn from its boxes alone, with pseudo-words for its text.

    `image_share` is the part of the first screen that images cover, and `wireframe_distance` how
    far the drawing is from the screenshot. Both lie from 0 to 1. An unrendered page has no
    distance.
    """

    id: str
    url: str
    width: int
    height: int
    boxes: int
    image_share: float
    wireframe_distance: float | None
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


def wireframe_of(page: Page) -> Wireframe:
    model = unpack(BoxModel, page.rendering.box_model)
    return Wireframe(
        id=page.info.id,
        url=page.info.url,
        width=model.width,
        height=round(float(model.boxes.rect[0, 3])),
        boxes=len(model.boxes),
        image_share=page.derived.image_share,
        wireframe_distance=wireframe_distance(page.rendering),
        _model=model,
    )
