"""`similar`, for a page, for words and for every indexed page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from websim.api.arguments import Progress
from websim.api.comparing import SHARED_TERMS
from websim.api.loading import PageRef
from websim.api.parts import Parts
from websim.api.reranking import ByLayout, Reranker
from websim.api.results import Hit
from websim.core.errors import UsageError
from websim.core.identity import from_micros
from websim.search.query import Match, Options, Query


def similar_to_page(
    parts: Parts, page: PageRef, options: Options, layout: ByLayout, live: bool, explain: bool
) -> list[Hit]:
    query: Query | str
    if info := parts.loader.find(page, options.filters.at):
        query = info.id
        rendering = partial(parts.store.rendering, info.id)
    else:
        loaded = parts.loader.load(page, live, options.filters.at)
        query, info = loaded.query, loaded.info
        rendering = partial(getattr, loaded, "rendering")
    hits = _hits(info.url, Reranker(parts, options, layout).search(query, rendering))
    return _explained(parts, query, hits, options) if explain else hits


def similar_to_words(
    parts: Parts, text: str, options: Options, layout: ByLayout, explain: bool
) -> list[Hit]:
    from websim.indexer.vectors.terms import count_words

    if options.scoring and options.scoring.text_power == 0:
        raise UsageError("words have no look, so M cannot be 0; give a text power above 0")
    if not text.strip():
        raise UsageError("the text to search for is empty; give some words")
    query = Query(count_words(text))
    hits = _hits(text, Reranker(parts, options, layout).search(query, None))
    return _explained(parts, query, hits, options) if explain else hits


def similar_to_all(
    parts: Parts, options: Options, layout: ByLayout, explain: bool, progress: Progress | None
) -> Iterator[Hit]:
    from websim.search.neighbours import all_neighbours

    reranker = Reranker(parts, options, layout)
    for info, matches in all_neighbours(parts.searcher, reranker.first_options, progress):
        rendering = partial(parts.store.rendering, info.id)
        hits = _hits(info.url, reranker.search(info.id, rendering, matches))
        yield from _explained(parts, info.id, hits, options) if explain else hits


def _hits(query: str, matches: Sequence[tuple[Match, float | None]]) -> list[Hit]:
    return [
        Hit(
            query=query,
            rank=rank,
            id=match.info.id,
            url=match.info.url,
            title=match.info.title,
            site=match.info.site,
            captured_at=from_micros(match.info.captured_at),
            score=match.score,
            text_sim=match.text_sim,
            vis_sim=match.vis_sim,
            flags=match.info.flags,
            layout_distance=layout_distance,
        )
        for rank, (match, layout_distance) in enumerate(matches, 1)
    ]


def _explained(parts: Parts, query: Query | str, hits: list[Hit], options: Options) -> list[Hit]:
    evidence = (parts.searcher.compare(query, hit.id, options.scoring) for hit in hits)
    return [
        replace(hit, terms=dict(why.terms[:SHARED_TERMS]), look=why.look)
        for hit, why in zip(hits, evidence, strict=True)
    ]
