"""What `similar` does with its hits by their boxes: page selection, and the order by layout."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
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


class Reranker:
    """Nothing here is in the search files, so each hit's boxes are read: milliseconds a hit."""

    def __init__(self, reader: Reader, top: int | None, max_distance: float | None) -> None:
        """The best `top` hits are ordered, of the pages within that wireframe distance."""
        if top is not None and not (isinstance(top, Integral) and top > 0):
            raise UsageError(f"rerank is {top}; give a number of hits from 1 up")
        check_wireframe_distance(max_distance)
        self._reader, self.top, self.max_distance = reader, top, max_distance

    def deepened(self, options: Options) -> Options:
        """For the search whose hits are then ordered."""
        return replace(options, k=max(options.k, self.top)) if self.top else options

    @functools.cached_property
    def is_selected(self) -> Callable[[str], bool]:
        from websim.reports.wireframe import is_near_wireframe

        rendering, most = self._reader.rendering, self.max_distance or 0.0
        return functools.lru_cache(_REMEMBERED)(lambda id_: is_near_wireframe(rendering(id_), most))

    @functools.cached_property
    def _schematic(self) -> Callable[[str], "Schematic"]:
        from websim.search.layout.schematic import schematic_from

        rendering = self._reader.rendering
        return functools.lru_cache(_REMEMBERED)(lambda id_: schematic_from(rendering(id_)))

    def search(
        self,
        query: Query | Stored | str,
        options: Options,
        rendering: Callable[[], Rendering],
        found: list[Scored] | None = None,
    ) -> Sequence[tuple[Scored, float | None]]:
        """The hits with their layout distances. Hits past the reranked ones keep their places.

        `found` is what a search with the `deepened` options gave, if the caller has made one.
        """
        if (top := self.top) is None:
            return [(match, None) for match in self._selected(query, options, found)]
        from websim.search.layout.distance import align
        from websim.search.layout.schematic import schematic_from

        matches = self._selected(query, self.deepened(options), found)
        own = schematic_from(rendering())
        hits = [(match, align(own, self._schematic(match.info.id)).measured) for match in matches]
        ordered = sorted(hits[:top], key=lambda hit: math.inf if hit[1] is None else hit[1])
        return [*ordered, *hits[top:]][: options.k]

    def _selected(
        self, query: Query | Stored | str, options: Options, found: list[Scored] | None
    ) -> list[Scored]:
        matches = search(self._reader, query, options).hits if found is None else found
        count = options.k
        while self.max_distance is not None:
            passing = (match for match in matches if self.is_selected(match.info.id))
            kept = list(itertools.islice(passing, count))
            if len(kept) == count or len(matches) < options.k:
                return kept
            options = replace(options, k=options.k * _DEEPER)
            matches = search(self._reader, query, options).hits
        return matches
