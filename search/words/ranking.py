"""From the candidates for some words to the hits, among which a page's copies take one place."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from websim.core.page import Listing
from websim.indexer.store.reader import Reader
from websim.indexer.store.records import site_hash
from websim.indexer.store.segment import damaged_files
from websim.search.engine.query import Options, Scored
from websim.search.words.candidates import Candidate, Candidates
from websim.search.words.pages import pages_of

_ALIKE_SKETCHES = 6  # of their 8 hashes


@dataclass(slots=True)
class _Place:
    best: Candidate
    info: Listing
    copies: list[int]


def rank_words(
    reader: Reader,
    text: str,
    options: Options,
    is_wanted: Callable[[str], bool] | None = None,
    explain: bool = False,
) -> list[Scored]:
    """`is_wanted` is asked with a page's id."""
    if not reader.collection().segments:
        return []
    try:
        pages = pages_of(reader, options.filters)
        with pages.scratch() as scratch:
            candidates = Candidates(reader, text, options, pages, scratch)
            best = _best(candidates, options, is_wanted)
            return [_found(candidates, place, explain) for place in best]
    except IndexError as error:
        raise damaged_files(error) from error


def _best(
    candidates: Candidates, options: Options, is_wanted: Callable[[str], bool] | None
) -> list[_Place]:
    read: list[Candidate] = []
    best: list[_Place] = []
    for more in candidates.batches():
        read += more
        read.sort(key=lambda each: -each.score)
        places = _places(candidates, read, is_wanted)
        best = options.capped(places, lambda place: (place.info.site.casefold(), place.info.url))
        if len(best) == options.k:
            break
        sites = Counter(site_hash(place.info.site) for place in best)
        candidates.full_sites = [site for site in sites if sites[site] == options.per_site]
    return best


def _places(
    candidates: Candidates, read: list[Candidate], is_wanted: Callable[[str], bool] | None
) -> Iterator[_Place]:
    """Best first. Captures of one URL are not copies: the dates and `per_url` choose among them."""
    pages, has_phrases = candidates.pages, bool(candidates.matches.query.phrases)
    by_content, by_title = defaultdict(list), defaultdict[str, list[_Place]](list)
    for each in read:
        by_content[pages.indexes[each.index].digest.item(each.row)].append(each)
    for alike in by_content.values():
        listed = [(each, pages.listing(each.page)) for each in alike]
        if is_wanted:
            listed = [(each, info) for each, info in listed if is_wanted(info.id)]
        if len(listed) > 1:
            listed.sort(key=lambda pair: _preference(*pair))
        if not listed or (has_phrases and not candidates.has_phrases(listed[0][0])):
            continue
        best, url = listed[0][0], listed[0][1].url
        copies = pages.copies_of(best.page)
        same_title = by_title[listed[0][1].title]
        for earlier in same_title:
            if earlier.info.url != url and _is_retouched(candidates, best, earlier.best):
                earlier.copies += [best.page, *copies]
                break
        else:
            for each, info in listed:
                if info.url == url:
                    same_title.append(_Place(each, info, copies))
                    yield same_title[-1]


def _preference(candidate: Candidate, info: Listing) -> tuple[bool, float, int, str]:
    return "redirected" in info.flags, -candidate.score, len(info.url), info.id


def _is_retouched(candidates: Candidates, a: Candidate, b: Candidate) -> bool:
    """Whether their texts are nearly the same, and quite the same where the words stand."""
    ours, theirs = (candidates.pages.indexes[each.index].sketch[each.row] for each in (a, b))
    is_alike = np.count_nonzero(ours == theirs) >= _ALIKE_SKETCHES
    return bool(is_alike and candidates.snippet(a) == candidates.snippet(b))


def _found(candidates: Candidates, place: _Place, explain: bool) -> Scored:
    best, matches = place.best, candidates.matches
    sims = {"text": best.text_sim}
    for name, scorer in candidates.further.items():
        segment, row = candidates.pages.in_segment(best.page)
        sims[name] = scorer.similarities(segment, np.array([row])).item()
    snippet, marks = candidates.snippet(best)
    pages = candidates.pages
    copies = {pages.listing(page).url for page in place.copies if candidates.admitted[page]}
    fields: dict[str, object] = {
        "snippet": snippet,
        "marks": marks,
        "copies": tuple(sorted(copies - {place.info.url})),
        "corrected": matches.query.corrected,
    }
    if candidates.text_power:
        fields["weak"] = not best.has_sequence and matches.lacks_most(best.terms)
    if explain:
        fields.update(terms=matches.shares(best.terms), look={})
    return Scored(place.info, best.score, sims, fields=fields)
