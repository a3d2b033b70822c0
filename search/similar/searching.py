"""`similar`, for a page, a part of it, words, and every indexed page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from websim.core.arguments import Part, Progress
from websim.core.errors import UsageError
from websim.core.identity import from_micros
from websim.core.page import Page, PageInfo, is_screenshot
from websim.core.replay import replay_url
from websim.core.settings import Powers
from websim.reports.displays import DisplayedList
from websim.search.context import Context
from websim.search.engine.query import Options, Query, Scored
from websim.search.engine.scoring import nothing_counts
from websim.search.engine.weighing import Weighing
from websim.search.similar.chance import chance_level
from websim.search.similar.hits import Hit, hit_of_all_fields
from websim.search.similar.reranking import ByLayout, Reranker


def similar_to_page(
    context: Context, page: PageInfo | Page, weighing: Weighing, layout: ByLayout, explain: bool
) -> list[Hit]:
    options = weighing.for_page(page)
    info = page.info if isinstance(page, Page) else page
    if layout.rerank and is_screenshot(page):
        raise UsageError("a screenshot has no boxes to rerank by; leave rerank out")
    query = context.query_of(page, _powers(options)) if isinstance(page, Page) else info.id
    found = Reranker(context, options, layout).search(query, lambda: context.whole(page).rendering)
    return _hits(context, info.url, query, found, options, explain)


def similar_to_part(
    context: Context, page: Page, part: Part, weighing: Weighing, layout: ByLayout, explain: bool
) -> list[Hit]:
    from websim.search.parts.finding import PartSearch

    if layout.max_wireframe_distance is not None or _powers(weighing.options).keys() - {
        "text",
        "vis",
    }:
        raise UsageError("a part has only text and a look; leave out -L, -E and the wireframe")
    search = PartSearch(context, page, part)
    options = weighing.for_part(search.has_fields)
    found = search.search(options, layout.rerank)
    return _hits(context, page.info.url, search.query, found, options, explain)


def similar_to_words(
    context: Context, text: str, options: Options, layout: ByLayout, explain: bool
) -> list[Hit]:
    from websim.indexer.vectors.terms import count_words

    if not text.strip():
        raise UsageError("the text to search for is empty; give some words")
    query = Query(count_words(text, context.text_version))
    if "meaning" in _powers(options):
        query = replace(query, meaning=context.meaning_of(text, as_query=True))
    found = Reranker(context, options, layout).search(query, None)
    return _hits(context, text, query, found, options, explain)


def similar_to_all(
    context: Context, weighing: Weighing, layout: ByLayout, explain: bool, progress: Progress | None
) -> Iterator[Hit]:
    from websim.search.engine.neighbours import all_neighbours

    reranker = Reranker(context, weighing.options, layout)
    for info, matches in all_neighbours(context.searcher, reranker.first_options, progress):
        options = weighing.for_page(info)
        rendering = partial(context.store.rendering, info.id)
        if not info.is_rendered and [*_powers(options)] == ["vis"]:
            continue
        if options is weighing.options:
            found = reranker.search(info.id, rendering, matches)
        else:
            found = Reranker(context, options, layout).search(info.id, rendering)
        yield from _hits(context, info.url, info.id, found, options, explain)


def _powers(options: Options) -> Powers:
    assert options.scoring
    return options.scoring.powers


def _hits(
    context: Context,
    name: str,
    query: Query | str,
    found: Sequence[tuple[Scored, float | None]],
    options: Options,
    explain: bool,
) -> list[Hit]:
    if not found:
        return []
    powers, known = _powers(options), {factor for page, _ in found for factor in page.sims}
    if known.isdisjoint(powers):  # a screenshot among unrendered pages
        raise nothing_counts()
    if not known.issuperset(powers):
        powers = Powers(**{name: powers[name] for name in powers if name in known})
    text_power, vis_power = powers["text"], powers["vis"]
    is_words = isinstance(query, Query) and query.look is None and query.links is None
    with context.searcher.moment(options.scoring, options.parts) as moment:
        # No unrelated page holds the words of a query.
        level = 0.0 if is_words and "text" in powers else chance_level(moment, powers)
        hits, pattern = [], context.store.settings.replay_url
        for rank, (page, layout_distance) in enumerate(found, 1):
            info, part, why = page.info, page.part, None
            if explain and part and isinstance(query, Query):
                why = moment.compare(query, Query(part.counts, part.look))
            elif explain:
                why = context.searcher.compare(query, info.id, options.scoring)
            hits.append(
                hit_of_all_fields(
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
                    weak=page.score < level,
                    text_power=text_power,
                    vis_power=vis_power,
                    link_sim=page.sims.get("link"),
                    meaning_sim=page.sims.get("meaning"),
                    selector=part.selector if part else None,
                    box=part.box if part else None,
                    text=part.text if part else None,
                    links=why.shares("link") if why and "link" in powers else None,
                    replay_url=replay_url(pattern, info),
                )
            )
    return DisplayedList(hits, context.store.path)
