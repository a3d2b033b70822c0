"""What `similar` does with its hits by their boxes: page selection, and the order by layout."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING

from websim.api.parts import Parts
from websim.core.errors import UsageError
from websim.core.page import Rendering
from websim.search.query import Match, Options, Query

if TYPE_CHECKING:
    from websim.search.layout.sketch import Sketch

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


def check_wireframe_distance(most: float | None) -> None:
    if most is not None and not 0 <= most <= 1:
        raise UsageError(f"the wireframe distance is to be at most {most}; give 0 to 1")


class Reranker:
    """Nothing here is in the search files, so each hit's boxes are read: milliseconds a hit."""

    def __init__(self, parts: Parts, options: Options, wanted: ByLayout) -> None:
        self._parts, self._options, self._wanted = parts, options, wanted
        self.first_options = replace(options, k=max(options.k, wanted.rerank or 0))
        self._sketch = functools.lru_cache(_REMEMBERED)(self._stored_sketch)
        self._is_selected = functools.lru_cache(_REMEMBERED)(self._passes)

    def search(
        self,
        query: Query | str,
        rendering: Callable[[], Rendering] | None,
        found: list[Match] | None = None,
    ) -> Sequence[tuple[Match, float | None]]:
        """The hits with their layout distances. Hits past the reranked ones keep their places.

        `found` is what a search with `first_options` gave, if the caller has made one.
        """
        k, top = self._options.k, self._wanted.rerank
        matches = self._selected(query, found)
        if top is None:
            return [(match, None) for match in matches]
        if rendering is None:
            raise UsageError("words have no layout to rerank by; give a page, or leave rerank out")
        from websim.api.layouts import sketch_from
        from websim.search.layout.distance import align

        own = sketch_from(rendering())
        hits = [(match, align(own, self._sketch(match.info.id)).distance) for match in matches]
        return [*sorted(hits[:top], key=lambda hit: hit[1]), *hits[top:]][:k]

    def _selected(self, query: Query | str, found: list[Match] | None) -> list[Match]:
        search, options = self._parts.searcher.search, self.first_options
        matches, count = search(query, options).matches if found is None else found, options.k
        while self._wanted.max_wireframe_distance is not None:
            passing = (match for match in matches if self._is_selected(match.info.id))
            kept = list(itertools.islice(passing, count))
            if len(kept) == count or len(matches) < options.k:
                return kept
            options = replace(options, k=options.k * _DEEPER)
            matches = search(query, options).matches
        return matches

    def _passes(self, page_id: str) -> bool:
        from websim.api.layouts import distance_from_wireframe

        distance = distance_from_wireframe(self._parts.store.rendering(page_id))
        return distance <= (self._wanted.max_wireframe_distance or 0.0)

    def _stored_sketch(self, page_id: str) -> "Sketch":
        from websim.api.layouts import sketch_from

        return sketch_from(self._parts.store.rendering(page_id))
