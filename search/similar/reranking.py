"""What `similar` does with its hits by their boxes: page selection, and the order by layout."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING

from websim.core.errors import UsageError
from websim.core.page import Rendering
from websim.indexer.store.reader import Reader
from websim.search.engine.arguments import check_wireframe_distance
from websim.search.engine.query import Options, Query, Scored, Stored
from websim.search.engine.search import search

if TYPE_CHECKING:
    from websim.search.layout.schematic import Schematic

_REMEMBERED = 4096  # pages; `similar --all` meets each of them many times
_DEEPER = 4


@dataclass(frozen=True)
class ByLayout:
    rerank: int | None = None  # how many of the best hits are ordered by layout distance
    max_wireframe_distance: float | None = None

    def __post_init__(self) -> None:
        if self.rerank is not None and not (isinstance(self.rerank, Integral) and self.rerank > 0):
            raise UsageError(f"rerank is {self.rerank}; give a number of hits from 1 up")
        check_wireframe_distance(self.max_wireframe_distance)


class Reranker:
    """Nothing here is in the search files, so each hit's boxes are read: milliseconds a hit."""

    def __init__(self, reader: Reader, options: Options, wanted: ByLayout) -> None:
        self._reader, self._options, self._wanted = reader, options, wanted
        self.first_options = options
        if wanted.rerank:
            self.first_options = replace(options, k=max(options.k, wanted.rerank))

    @functools.cached_property
    def _schematic(self) -> Callable[[str], "Schematic"]:
        return functools.lru_cache(_REMEMBERED)(self._stored_schematic)

    @functools.cached_property
    def is_selected(self) -> Callable[[str], bool]:
        return functools.lru_cache(_REMEMBERED)(self._passes)

    def search(
        self,
        query: Query | Stored | str,
        rendering: Callable[[], Rendering],
        found: list[Scored] | None = None,
    ) -> Sequence[tuple[Scored, float | None]]:
        """The hits with their layout distances. Hits past the reranked ones keep their places.

        `found` is what a search with `first_options` gave, if the caller has made one.
        """
        k, top = self._options.k, self._wanted.rerank
        matches = self._selected(query, found)
        if top is None:
            return [(match, None) for match in matches]
        from websim.search.layout.distance import align
        from websim.search.layout.schematic import schematic_from

        own = schematic_from(rendering())
        hits = [(match, align(own, self._schematic(match.info.id)).measured) for match in matches]
        ordered = sorted(hits[:top], key=lambda hit: math.inf if hit[1] is None else hit[1])
        return [*ordered, *hits[top:]][:k]

    def _selected(self, query: Query | Stored | str, found: list[Scored] | None) -> list[Scored]:
        options = self.first_options
        matches, count = (
            search(self._reader, query, options).hits if found is None else found,
            options.k,
        )
        while self._wanted.max_wireframe_distance is not None:
            passing = (match for match in matches if self.is_selected(match.info.id))
            kept = list(itertools.islice(passing, count))
            if len(kept) == count or len(matches) < options.k:
                return kept
            options = replace(options, k=options.k * _DEEPER)
            matches = search(self._reader, query, options).hits
        return matches

    def _passes(self, page_id: str) -> bool:
        from websim.reports.wireframe import is_near_wireframe

        rendering = self._reader.rendering(page_id)
        return is_near_wireframe(rendering, self._wanted.max_wireframe_distance or 0.0)

    def _stored_schematic(self, page_id: str) -> "Schematic":
        from websim.search.layout.schematic import schematic_from

        return schematic_from(self._reader.rendering(page_id))
