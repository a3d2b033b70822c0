"""From a part of one page to the stored parts that are like it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from websim.core.arguments import Part
from websim.core.boxes import BoxModel
from websim.core.errors import UsageError
from websim.core.packing import unpack
from websim.core.page import Page, is_screenshot
from websim.indexer.parts.extraction import described, parts_of
from websim.indexer.parts.marks import Mark, Marks
from websim.indexer.parts.roles import Role, Roles
from websim.indexer.store.reader import Reader
from websim.search.engine.query import Options, Query, Scored
from websim.search.engine.search import search
from websim.search.layout.edges import Edges, contains, edges_of
from websim.search.layout.parts import cut_out, region_of

_SPARE_HITS = 4  # for the query's own part, and the parts around it
_SLACK = 2.0  # pixels


@dataclass(frozen=True)
class FoundPart:
    """A form, table, menu, list or card. `box` is x, y, width and height on the page."""

    role: str
    selector: str | None
    box: tuple[float, ...]
    text: str


def parts_in(page: Page) -> list[FoundPart]:
    parts = () if is_screenshot(page) else page.derived.parts or parts_of(_model(page))
    return [FoundPart(part.role, part.selector, part.box, part.text) for part in parts]


class PartSearch:
    def __init__(self, reader: Reader, page: Page, part: Part) -> None:
        if not reader.settings.extras.parts:
            raise UsageError("this index stores no parts; add them with `websim rebuild --parts`")
        if is_screenshot(page):
            raise UsageError("a screenshot has no parts; give the page itself")
        if not page.info.is_rendered:
            raise UsageError(f"{page.info.url} has no parts until `websim index` has rendered it")
        self._reader, self._url, self._model = reader, page.info.url, _model(page)
        marks = Marks(self._model)
        region = region_of(marks, part)
        if not len(region.marks):
            raise UsageError(f"nothing is drawn in the part {part!r} of {self._url}")
        self._edges = region.edges
        self.has_fields = bool((marks.kind[region.marks] > Mark.BUTTON).any())
        role = Role.FORM if Roles(marks).is_form(region) else Role.CARD
        (own,) = described(marks, [(region, role)])
        self.query = Query(own.counts, own.look)  # no URL: the page's other parts can be hits

    def search(self, options: Options, rerank: int | None) -> Sequence[tuple[Scored, float | None]]:
        """The hits, with their layout distances if the best `rerank` are ordered by those."""
        wanted = max(options.k, rerank or 0)
        asked = wanted + wanted // 2 + _SPARE_HITS
        while True:
            found = search(self._reader, self.query, replace(options, k=asked)).hits
            hits = self._apart(found)[:wanted]
            if len(hits) == wanted or len(found) < asked:
                break
            asked *= 4
        if rerank is None:
            return [(hit, None) for hit in hits]
        pairs = list(zip(hits, self._distances(hits), strict=True))
        return [*sorted(pairs[:rerank], key=lambda pair: pair[1]), *pairs[rerank:]][: options.k]

    def _apart(self, found: list[Scored]) -> list[Scored]:
        """Without those that hold, or lie in, the query's part or a better hit."""
        taken, kept = {self._url: [self._edges]}, []
        for hit in found:
            own, others = _edges(hit)[None], taken.setdefault(hit.info.url, [])
            areas = np.reshape(others, (-1, 4))
            if not (contains(own, areas, _SLACK).any() or contains(areas, own, _SLACK).any()):
                others.append(own[0])
                kept.append(hit)
        return kept

    def _distances(self, hits: list[Scored]) -> list[float]:
        from websim.search.layout.distance import align
        from websim.search.layout.schematic import schematic_of

        own = schematic_of(cut_out(self._model, self._edges))
        model = functools.lru_cache(16)(lambda page: _model(self._reader.page(page)))

        def distance(hit: Scored) -> float:
            try:
                return align(own, schematic_of(cut_out(model(hit.info.id), _edges(hit)))).distance
            except UsageError:  # it is too small to show anything
                return 1.0

        return [distance(hit) for hit in hits]


def _model(page: Page) -> BoxModel:
    return unpack(BoxModel, page.rendering.box_model)


def _edges(hit: Scored) -> Edges:
    assert hit.part
    return np.asarray(edges_of(np.array([hit.part.box], np.float32))[0])
