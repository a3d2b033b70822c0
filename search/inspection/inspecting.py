"""`inspect`: what websim sees in one page."""

from dataclasses import dataclass, field
from datetime import datetime

from websim.core.blocks import BlockClass, Region
from websim.core.boxes import BoxModel
from websim.core.packing import unpack
from websim.core.page import Page, is_wordless
from websim.indexer.build.deriving import recipe_of, template_for
from websim.indexer.derive import analyse
from websim.indexer.store.reader import Reader
from websim.indexer.templates.template import NO_TEMPLATE
from websim.reports.templates import render
from websim.search.engine.query import Query
from websim.search.engine.scoring import text_factor

_TOP_TERMS = 20
_MOST_RUNS = 20_000  # of text in the report; many more make a browser slow
_MARGIN = 24
_OF_LETTERS = ("chars", "digits", "digit_share", "upper_share")  # how such attributes' names end
_REGIONS = {Region.OWN: "own", Region.BYLINE: "own", Region.FRAME: "frame"}


@dataclass(frozen=True)
class Block:
    """A visual block. `number` is its place in reading order, from 0; sizes are in pixels.

    `region` is `own` or `frame` where the page's template decided, and otherwise None.
    """

    number: int
    block_class: str
    confidence: float
    x: int
    y: int
    width: int
    height: int
    text: str
    attributes: dict[str, float | str | None]
    region: str | None = None


@dataclass(frozen=True)
class MissingRequest:
    """What a page asked for in vain. `kind` is data, script, frame, stylesheet, image..."""

    kind: str
    method: str
    url: str


@dataclass(frozen=True)
class Inspection:
    """A page's blocks, its visual attributes, and its heaviest terms with their weights."""

    id: str
    url: str
    title: str
    site: str
    captured_at: datetime | None  # None for a screenshot that is not indexed and came without one
    language: str
    flags: tuple[str, ...]
    missing_resources: int
    image_share: float
    terms: dict[str, float]
    attributes: dict[str, float | str | None]
    blocks: tuple[Block, ...]
    _model: BoxModel = field(repr=False, compare=False)
    _screenshot: bytes = field(repr=False, compare=False)
    kind: str = ""
    missing: tuple[MissingRequest, ...] = ()  # the first 50, those for content first
    template: str | None = None

    def screenshot(self) -> bytes:
        """A JPEG of the first screen."""
        return self._screenshot

    def html(self) -> str:
        """One self-contained page: the screenshot, with the blocks coloured by class."""
        model, bottoms = self._model, (block.y + block.height + _MARGIN for block in self.blocks)
        # Below the screenshot, the page's text is drawn in its place.
        is_below = model.runs.rect[:, 1] >= (model.height if self._screenshot else 0)
        return render(
            "inspection_page.html",
            page=self,
            model=model,
            classes=[kind.key for kind in BlockClass],
            page_height=max([model.height, *bottoms]),
            runs_below=is_below.nonzero()[0][:_MOST_RUNS],
        )


def inspect_page(reader: Reader, loaded: Page) -> Inspection:
    info, derived, rendering = loaded.info, loaded.derived, loaded.rendering
    model = unpack(BoxModel, rendering.box_model)
    template = template_for(reader, info, derived.design) if reader.shards else NO_TEMPLATE
    analysis, lost = analyse(model, recipe_of(reader), template), model.missing

    unread = _OF_LETTERS if is_wordless(info) else ()

    def known(attributes: dict[str, float | str]) -> dict[str, float | str | None]:
        return {key: None if key.endswith(unread) else value for key, value in attributes.items()}

    def block(number: int) -> Block:
        x, y, width, height = (round(float(side)) for side in analysis.blocks.rect[number])
        return Block(
            number=number,
            block_class=BlockClass(analysis.classes[number]).key,
            confidence=float(analysis.confidence[number]),
            x=x,
            y=y,
            width=width,
            height=height,
            text="" if unread else analysis.blocks.text[number],
            attributes=known(analysis.block_attributes(number)),
            region=_REGIONS.get(analysis.verdict.regions[number]),
        )

    return Inspection(
        id=info.id,
        url=info.url,
        title=info.title,
        site=info.site,
        captured_at=info.time if loaded.has_time else None,
        language=derived.language,
        flags=loaded.flags,
        missing_resources=info.missing_resources,
        image_share=derived.image_share,
        terms=text_factor(reader.collection()).scorer(Query.of(derived)).top_terms(_TOP_TERMS),
        attributes=known(analysis.attributes),
        blocks=tuple(map(block, range(len(analysis.blocks)))),
        _model=model,
        _screenshot=rendering.screenshot,
        kind=derived.kind,
        missing=tuple(map(MissingRequest, lost.kind, lost.method, lost.url)),
        template=analysis.verdict.name(info.site),
    )
