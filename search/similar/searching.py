"""`similar`, for a page, a part of it, words, and every indexed page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from websim.core.arguments import Part, Progress
from websim.core.errors import UsageError
from websim.core.page import WORDLESS, Listing, Page, PageInfo, is_wordless
from websim.core.replay import replay_url
from websim.core.settings import Powers
from websim.indexer.store.reader import Reader
from websim.search.engine.exponents import Exponents
from websim.search.engine.query import Options, Query, Scored, Stored
from websim.search.engine.scoring import compare, nothing_counts
from websim.search.similar.chance import chance_level
from websim.search.similar.hits import Hit, hits_of
from websim.search.similar.reranking import Reranker


class Similar:
    """One call."""

    def __init__(
        self, reader: Reader, exponents: Exponents, layout: Reranker, explain: bool
    ) -> None:
        self._reader, self._exponents = reader, exponents
        self._layout, self._explain = layout, explain

    def to_page(self, page: PageInfo | Page) -> list[Hit]:
        reader, options = self._reader, self._exponents.for_page(page)
        query: Query | Stored
        if isinstance(page, Page) or self._explain:  # evidence needs the page's words
            query = Query.of_page(reader, reader.whole(page), self._powers(options))
        else:
            query = Stored.of(reader, *reader.place_of(page))
        found = self._layout.search(query, options, lambda: reader.whole(page).rendering)
        info = page.info if isinstance(page, Page) else page
        return self._hits(info.url, query if isinstance(query, Query) else info, found, options)

    def to_part(self, page: Page, part: Part) -> list[Hit]:
        from websim.search.parts.finding import PartSearch

        has_further = self._exponents.scoring.powers.keys() - {"text", "vis"}
        if has_further or self._layout.max_distance is not None:
            raise UsageError("a part has only text and a look; leave out -L, -E and the wireframe")
        search = PartSearch(self._reader, page, part)
        options = self._exponents.for_part(search.has_fields)
        found = search.search(options, self._layout.top)
        return self._hits(page.info.url, search.query, found, options)

    def to_words(self, text: str) -> list[Hit]:
        if not text.strip():
            raise UsageError("the text to search for is empty; give some words")
        if self._layout.top:
            raise UsageError("words have no layout to rerank by; give a page, or leave rerank out")
        from websim.search.words.ranking import rank_words

        options = self._exponents.options
        is_wanted = None if self._layout.max_distance is None else self._layout.is_selected
        ranked = rank_words(self._reader, text, options, is_wanted, self._explain)
        return self._hits(text, None, [(page, None) for page in ranked], options)

    def to_all(self, progress: Progress | None) -> Iterator[Hit]:
        from websim.search.engine.neighbours import all_neighbours

        reader, usual = self._reader, self._exponents.options
        for info, matches in all_neighbours(reader, self._layout.deepened(usual), progress):
            options, rendering = self._exponents.for_page(info), partial(reader.rendering, info.id)
            if "unrendered" in info.flags and self._powers(options).is_look_alone:
                continue
            if options is usual:
                found = self._layout.search(info.id, options, rendering, matches)
            else:
                hurried = replace(options, any_of_a_crowd=True)
                found = self._layout.search(info.id, hurried, rendering)
            yield from self._hits(info.url, info, found, options)

    def _powers(self, options: Options) -> Powers:
        return (options.scoring or self._exponents.scoring).powers

    def _hits(
        self,
        name: str,
        query: Query | PageInfo | Listing | None,
        found: Sequence[tuple[Scored, float | None]],
        options: Options,
    ) -> list[Hit]:
        """Words have no `query`."""
        if not found:
            return []
        reader, powers = self._reader, self._powers(options)
        known = found[0][0].sims.keys()
        if not known >= powers.keys():
            known = {factor: 0.0 for page, _ in found for factor in page.sims}.keys()
        if not known >= powers.keys():
            if known.isdisjoint(powers):  # a wordless screenshot among unrendered pages
                raise nothing_counts()
            powers = Powers(**{name: powers[name] for name in powers if name in known})
        level = 0.0
        if query or "text" not in powers:
            collection = reader.collection(options.scoring, options.parts)
            level = chance_level(collection, powers, reader=reader)
        hits = hits_of(name, found, powers, level, reader.path)
        if query:
            has_no_words = query.wordless if isinstance(query, Query) else is_wordless(query)
            for hit in hits:
                if has_no_words or WORDLESS in hit.flags:
                    vars(hit)["text_sim"] = None
        pattern = reader.settings.replay_url
        for hit, (page, _) in zip(hits, found, strict=True) if pattern or self._explain else ():
            vars(hit)["replay_url"] = replay_url(pattern, page.info)
            if self._explain and query:
                own = query if isinstance(query, Query) else query.id
                other = Query(page.part.counts, page.part.look) if page.part else page.info.id
                why = compare(reader, own, other, options.scoring, options.parts)
                links = why.shares("link") if "link" in powers else None
                vars(hit).update(terms=why.shares("text"), look=why.shares("vis"), links=links)
        return hits
