"""`similar`, for a page, for words and for every indexed page."""

from collections.abc import Iterator, Sequence
from functools import partial

from websim.core.arguments import Progress
from websim.core.errors import UsageError
from websim.core.identity import from_micros
from websim.core.page import Page, PageInfo
from websim.search.context import Context
from websim.search.engine.query import Options, Query, Scored
from websim.search.similar.hits import Hit
from websim.search.similar.reranking import ByLayout, Reranker


def similar_to_page(
    context: Context, page: PageInfo | Page, options: Options, layout: ByLayout, explain: bool
) -> list[Hit]:
    info = page.info if isinstance(page, Page) else page
    query = Query.of(page.derived, info.url) if isinstance(page, Page) else info.id
    found = Reranker(context, options, layout).search(query, lambda: context.whole(page).rendering)
    return _hits(context, info.url, query, found, options, explain)


def similar_to_words(
    context: Context, text: str, options: Options, layout: ByLayout, explain: bool
) -> list[Hit]:
    from websim.indexer.vectors.terms import count_words

    if not text.strip():
        raise UsageError("the text to search for is empty; give some words")
    query = Query(count_words(text, context.text_version))
    found = Reranker(context, options, layout).search(query, None)
    return _hits(context, text, query, found, options, explain)


def similar_to_all(
    context: Context, options: Options, layout: ByLayout, explain: bool, progress: Progress | None
) -> Iterator[Hit]:
    from websim.search.engine.neighbours import all_neighbours

    reranker = Reranker(context, options, layout)
    for info, matches in all_neighbours(context.searcher, reranker.first_options, progress):
        rendering = partial(context.store.rendering, info.id)
        found = reranker.search(info.id, rendering, matches)
        yield from _hits(context, info.url, info.id, found, options, explain)


def _hits(
    context: Context,
    name: str,
    query: Query | str,
    found: Sequence[tuple[Scored, float | None]],
    options: Options,
    explain: bool,
) -> list[Hit]:
    hits = []
    for rank, (page, layout_distance) in enumerate(found, 1):
        info = page.info
        why = context.searcher.compare(query, info.id, options.scoring) if explain else None
        hits.append(
            Hit(
                query=name,
                rank=rank,
                id=info.id,
                url=info.url,
                title=info.title,
                site=info.site,
                captured_at=from_micros(info.captured_at),
                score=page.score,
                text_sim=page.sims["text"],
                vis_sim=page.sims.get("vis"),
                flags=info.flags,
                layout_distance=layout_distance,
                terms=why.shares("text") if why else None,
                look=why.shares("vis") if why else None,
            )
        )
    return hits
