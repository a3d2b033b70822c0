"""The nearest neighbours of every page at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.page import PageInfo
from websim.search.query import Match, Options
from websim.search.searcher import Searcher

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Graph:
    ids: list[str]
    neighbours: NDArray[np.int32]  # (pages, k): places in `ids`, best first; -1 where none is left
    scores: NDArray[np.float32]


def all_neighbours(
    searcher: Searcher, options: Options | None = None, progress: Progress | None = None
) -> Iterator[tuple[PageInfo, list[Match]]]:
    total = len(searcher.store)
    for done, info in enumerate(searcher.store.infos(), 1):
        yield info, searcher.search(info.id, options).matches
        if progress:
            progress(done, total)


def neighbour_graph(
    searcher: Searcher, options: Options | None = None, progress: Progress | None = None
) -> Graph:
    options = options or Options()
    found = {info.id: matches for info, matches in all_neighbours(searcher, options, progress)}
    places = {page_id: place for place, page_id in enumerate(found)}
    neighbours = np.full((len(found), options.k), -1, np.int32)
    scores = np.zeros(neighbours.shape, np.float32)
    for row, matches in enumerate(found.values()):
        neighbours[row, : len(matches)] = [places.get(match.info.id, -1) for match in matches]
        scores[row, : len(matches)] = [match.score for match in matches]
    return Graph(list(found), neighbours, scores)
