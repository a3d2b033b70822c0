"""Decides over the whole site where each page went."""

import functools
import itertools
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from websim.core.arguments import Progress
from websim.core.page import PageInfo, is_wordless
from websim.indexer.store.reader import Reader
from websim.indexer.store.records import Features
from websim.indexer.store.shard import Shard
from websim.search.sides import Sides
from websim.search.successors.model import shipped
from websim.search.successors.pairs import Evidence, Pairs
from websim.search.successors.profiles import Profiles, Read
from websim.search.successors.redirected import Redirect, redirects_of
from websim.search.successors.shortlist import shortlist

SURE = 0.8  # the confidence from which a move is acted on unchecked

_MOST_CANDIDATES = 5
_SAME_CONTENT = 0.6  # a cosine
_IF_UNREAD = 0.6  # keeps a move below SURE where the content, which could deny it, is unknown
_RESIDENT_PAGES = 1000  # so many are read before the index's files leave resident memory
# The word for each kind of evidence in a reason, its measures, and the least that is named.
_REASONS = (
    ("content", ("content", "old shared"), 0.4),
    ("title", ("title",), 0.5),
    ("url", ("url", "slug"), 0.5),
    ("links", ("links out", "links in"), 0.4),
    ("neighbours", ("url pattern", "folder"), 0.6),
    ("meaning", ("meaning",), 0.6),
)


@dataclass(frozen=True)
class Candidate:
    """A page of the new site. `confidence` is the chance that it is the successor."""

    url: str
    confidence: float
    id: str
    title: str


@dataclass(frozen=True)
class Succession:
    """Of an old page. `confidence` is the chance that `to` is right, also where that is None."""

    url: str
    to: str | None  # the server's own redirect may lead to a URL that has no capture
    confidence: float
    reason: str
    candidates: tuple[Candidate, ...]  # the likeliest first
    id: str
    title: str


@dataclass(frozen=True, slots=True)
class _Option:
    url: str | None
    page: PageInfo | None
    weight: float
    reason: str


def successions(reader: Reader, sides: Sides, progress: Progress | None) -> dict[str, Succession]:
    """By address, for each page of the old side that the new side lacks."""
    if not (lacking := sorted(sides.old.pages.keys() - sides.new.pages.keys())):
        return {}
    reads = itertools.count(1)

    def read(page: PageInfo) -> Features:
        if next(reads) % _RESIDENT_PAGES == 0:
            reader.let_go()
        return Shard.features(*reader.locate(page.id))

    redirects = redirects_of(sides, lacking)
    options: dict[str, list[_Option]] = {address: [] for address in lacking}
    pairs = pairs_of(read, sides, lacking, redirects, progress) if sides.new.pages else None
    if pairs and len(pairs.old):
        chances, evidence = shipped().judge(pairs)
        if len(pairs.profiles.pages) == 2:  # nothing tells the site's name and folder from theirs
            chances = np.minimum(chances, evidence["content"] / _SAME_CONTENT)
        unread = np.array([is_wordless(page) for page in pairs.profiles.pages])
        chances = np.where(unread[pairs.old] | unread[pairs.new], chances * _IF_UNREAD, chances)
        columns = pairs.old.tolist(), pairs.new.tolist(), chances.tolist(), _reasons(evidence)
        for old, new, chance, reason in zip(*columns, strict=True):
            page = pairs.profiles.pages[new]
            options[lacking[old]].append(_Option(page.url, page, chance, reason))
    found = {key: _decide(sides, key, options[key], redirects.get(key)) for key in lacking}
    sources = Counter(each.to for each in found.values())
    for address, each in found.items():
        if each.to and (sources[each.to] > 1 or sides.new.address(each.to) in sides.old.pages):
            found[address] = replace(each, reason=f"{each.reason}, merged")
    return found


def pairs_of(
    read: Read,
    sides: Sides,
    lacking: list[str],
    redirects: dict[str, Redirect],
    progress: Progress | None = None,
) -> Pairs:
    targets = {address: sides.new.address(each.url) for address, each in redirects.items()}
    profiles = Profiles(read, sides, lacking, targets.values(), progress)
    rows = {key: row for row, key in enumerate(profiles.addresses) if row >= profiles.first_new}
    led = {old: rows[targets[key]] for old, key in enumerate(lacking) if targets.get(key) in rows}
    old, new = shortlist(profiles, led)
    # An index may hold many sites that go on. What one reprints of another has not moved there.
    sites = [{page.site for page in side.pages.values()} for side in sides]
    lasting = {site: number for number, site in enumerate(sites[0] & sites[1], 1)}
    of_page = np.array([lasting.get(p.site, 0) * p.url.startswith("http") for p in profiles.pages])
    is_led = np.array([led.get(row, -1) for row in range(profiles.lacking)])[old] == new
    may_move = (of_page[old] == of_page[new]) | (of_page[old] * of_page[new] == 0) | is_led
    return Pairs(profiles, old[may_move], new[may_move])


def _reasons(evidence: Evidence) -> list[str]:
    words = [word for word, _, _ in _REASONS]
    are_named = [
        (np.max([evidence[name] for name in measures], axis=0) >= least).tolist()
        for _, measures, least in _REASONS
    ]
    phrase = functools.cache(lambda *named: ", ".join(itertools.compress(words, named)))
    return list(map(phrase, *are_named))


def _decide(
    sides: Sides, address: str, options: list[_Option], redirect: Redirect | None
) -> Succession:
    is_near = any("content" in each.reason or "title" in each.reason for each in options)
    why = "only related pages" if is_near else "no similar page"
    none = _Option(None, None, max(1 - sum(each.weight for each in options), 0), why)
    if redirect:
        page = sides.new.pages.get(sides.new.address(redirect.url))
        own = next((o for o in options if o.page is page), _Option(redirect.url, page, 0, ""))
        weight = max(own.weight, redirect.least) * redirect.factor
        led = replace(own, weight=weight, reason=f"redirect, {own.reason}".rstrip(", "))
        options = [led, *(each for each in options if each is not own)]
        why = "redirects to a landing page" if redirect.is_soft_404 else why
        none = replace(none, weight=none.weight / redirect.factor, reason=why)
    ranked = sorted([none, *options], key=lambda each: -each.weight)
    best, total = ranked[0], sum(each.weight for each in ranked)
    candidates = tuple(
        Candidate(each.page.url, each.weight / total, each.page.id, each.page.title)
        for each in ranked
        if each.page
    )[:_MOST_CANDIDATES]
    old, reason = sides.old.pages[address], best.reason or "weak likeness"
    return Succession(old.url, best.url, best.weight / total, reason, candidates, old.id, old.title)
