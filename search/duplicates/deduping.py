"""`dedupe`: for every page, keep it or the kept page that it repeats."""

import functools
import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real

import numpy as np

from websim.core.arguments import Names, Progress, as_tuple
from websim.core.errors import UsageError
from websim.core.filters import Filters
from websim.core.page import PageInfo
from websim.core.rows import ON_REQUEST
from websim.indexer.sources.selection import matches
from websim.indexer.store.reader import Reader
from websim.search.duplicates.copies import Copies, Facts, Reason
from websim.search.duplicates.originals import KEYS, Originals, keys_of
from websim.search.duplicates.preference import preferences
from websim.search.duplicates.texts import PageText
from websim.search.engine.filtering import passing
from websim.search.overlap.difference import Passage, text_difference

log = logging.getLogger("websim")

_DIGITS = 4
_CONTEXT = 80  # characters around the words that differ
_KEPT_TEXTS = 16
_RESIDENT_PAGES = 500  # so many are read before the index's files leave resident memory


@dataclass(frozen=True)
class Decision:
    """A page to keep, or one to drop, for which `duplicate_of` is the id of a kept page.

    `overlap` is the share of the dropped page's main text that the kept page has too. `reason`
    says why it can go. Of its `passages`, only the kept page has the removed ones, and only the
    dropped page the added ones.
    """

    id: str
    url: str
    keep: bool
    duplicate_of: str | None
    overlap: float | None
    duplicate_of_url: str | None
    title: str
    reason: Reason | None = None
    passages: list[Passage] | None = field(default=None, metadata=ON_REQUEST, hash=False)


Group = tuple[int, dict[int, Decision]]  # a kept page and its copies, by their numbers


def dedupe(
    reader: Reader,
    filters: Filters,
    prefer: Names = (),
    overlap: float | None = None,
    explain: bool = False,
    progress: Progress | None = None,
) -> list[Decision]:
    """Each kept page is followed by its duplicates. The largest groups come first."""
    if overlap is not None and not (isinstance(overlap, Real) and 0 < overlap <= 1):
        raise UsageError(f"the overlap is {overlap}; give a share above 0, up to 1, such as 0.8")
    patterns = as_tuple(prefer)
    if not all(isinstance(pattern, str) and pattern for pattern in patterns):
        raise UsageError("`prefer` needs a part of a URL, such as /en/, or a pattern with `*`")
    infos = passing(reader, filters)
    for pattern in patterns:
        if not any(matches(pattern, info.url) for info in infos):
            log.warning("no URL matches the preferred pattern %r", pattern)
    grouping = _Grouping(reader, infos, patterns, overlap, progress)

    def order(group: Group) -> tuple[int, str, str]:
        return -len(group[1]), infos[group[0]].url, infos[group[0]].id

    rows = []
    for kept, copies in sorted(grouping.groups(), key=order):
        info = infos[kept]
        keep = Decision(info.id, info.url, True, None, None, None, info.title)
        for page, row in ((kept, keep), *copies.items()):
            rows.append(replace(row, passages=grouping.passages(kept, page)) if explain else row)
    return rows


class _Grouping:
    """Every copy is compared with the kept page itself, so no page is dropped through a chain."""

    def __init__(
        self,
        reader: Reader,
        infos: Sequence[PageInfo],
        prefer: Sequence[str],
        overlap: float | None,
        progress: Progress | None,
    ) -> None:
        self._reader, self._infos, self._overlap, self._progress = reader, infos, overlap, progress
        self._reads, self._visits = itertools.count(1), itertools.count(1)
        self._text, self._copies = functools.lru_cache(_KEPT_TEXTS)(self._read), Copies(reader)
        keys, self._lengths = np.zeros((len(infos), KEYS), np.uint64), [0] * len(infos)
        self._facts: list[Facts] = []
        for page in range(len(infos)):
            keys[page], self._lengths[page] = keys_of(self._text(page))
            self._facts.append(Facts.of(self._text(page)))
            self._advance()
        self._originals = Originals(keys)
        self._preferences = list(preferences(reader, infos, self._facts, prefer))

    def groups(self) -> Iterator[Group]:
        def by_fullness(page: int) -> tuple[object, ...]:
            standing, address = self._preferences[page]
            return standing, -self._lengths[page], address

        groups: dict[int, dict[int, Decision]] = {}
        for page in sorted(range(len(self._infos)), key=by_fullness):
            for original in self._originals.candidates(page, self._overlap or 1.0):
                if copy := self._as_copy(page, original):
                    groups[original][page] = copy
                    break
            else:
                self._originals.add(page)
                groups[page] = {}
            self._advance()
        return itertools.starmap(self._at_best_address, groups.items())

    def passages(self, kept: int, page: int) -> list[Passage]:
        if page == kept:
            return []
        words = text_difference(_content(self._text(kept)), _content(self._text(page)))
        return words.abridged(_CONTEXT) if words.removed or words.added else []

    def _at_best_address(self, kept: int, copies: dict[int, Decision]) -> Group:
        """The fullest page may be so by a label alone. An equal copy can then take its place."""
        equal = [page for page, row in copies.items() if row.reason not in ("extract", "overlap")]
        best = min([kept, *equal], key=self._preferences.__getitem__)
        if best == kept:
            return kept, copies
        others = (page for page in (kept, *copies) if page != best)
        anew = {page: copy for page in others if (copy := self._as_copy(page, best))}
        is_equal = len(anew) == len(copies) and anew[kept].reason != "overlap"
        return (best, anew) if is_equal else (kept, copies)

    def _as_copy(self, page: int, original: int) -> Decision | None:
        info, kept = self._infos[page], self._infos[original]

        def dropped(reason: Reason, share: float) -> Decision:
            share = round(share, _DIGITS)
            return Decision(info.id, info.url, False, kept.id, share, kept.url, info.title, reason)

        facts, known = self._facts[page], self._facts[original]
        if facts.shown == known.shown and info.digest == kept.digest:
            return dropped("same_file", 1.0)
        is_other = facts.rules_out(known)
        if is_other and self._overlap is None:
            return None
        text, other = self._text(page), self._text(original)
        reason = None if is_other else self._copies.reason(text, other)
        if not reason and self._overlap and text.overlaps(other, self._overlap):
            reason = "overlap"
        share = text.share_in(other) if reason else 0
        return dropped(reason, share) if reason and share >= (self._overlap or 0) else None

    def _read(self, page: int) -> PageText:
        if next(self._reads) % _RESIDENT_PAGES == 0:
            self._reader.let_go()
        return PageText(self._reader, self._infos[page])

    def _advance(self) -> None:
        """Each page is visited twice, which counts as half a page each time."""
        if self._progress:
            self._progress(next(self._visits) // 2, len(self._infos))


def _content(page: PageText) -> str:
    block = page.headline_block
    headline = "" if block is None else f"{page.blocks.text[block]}\n"
    return headline + page.derived.main_text.removeprefix(headline)
