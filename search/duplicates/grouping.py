"""Sorts pages into groups, each of one kept page and its copies."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from websim.core.page import PageInfo
from websim.indexer.sources.selection import matches
from websim.indexer.store.reader import Reader
from websim.search.duplicates.copies import Copies, Facts, Reason
from websim.search.duplicates.preference import Preference
from websim.search.overlap.originals import Originals
from websim.search.overlap.texts import PageText

log = logging.getLogger("websim")


class Copy(NamedTuple):
    page: int
    reason: Reason
    share: float  # of its main text, in the kept page


class Group(NamedTuple):
    kept: int
    copies: list[Copy]


class Grouping:
    """Every copy is compared with the kept page itself, so no page is dropped through a chain."""

    def __init__(
        self,
        reader: Reader,
        infos: Sequence[PageInfo],
        prefer: Sequence[str],
        overlap: float | None,
        advance: Callable[[], None],
    ) -> None:
        self._infos, self._overlap, self._advance = infos, overlap, advance
        self._facts: list[Facts] = []
        for pattern in prefer:
            if not any(matches(pattern, info.url) for info in infos):
                log.warning("no URL matches the preferred pattern %r", pattern)

        def remember(text: PageText) -> None:
            self._facts.append(Facts.of(text))
            advance()

        self._originals = Originals(reader, infos, remember)
        self._preference = Preference(reader, infos, self._facts, prefer)
        self._copies = Copies(reader)

    def groups(self) -> list[Group]:
        groups: dict[int, Group] = {}
        lengths, by_fullness = self._originals.lengths, self._preference.by_fullness
        for page in sorted(range(len(lengths)), key=lambda each: by_fullness(each, lengths[each])):
            for original in self._originals.candidates(page, self._overlap or 1.0):
                if copy := self._as_copy(page, original):
                    groups[original].copies.append(copy)
                    break
            else:
                self._originals.add(page)
                groups[page] = Group(page, [])
            self._advance()
        return [self._at_best_address(group) for group in groups.values()]

    def _at_best_address(self, group: Group) -> Group:
        """The fullest page may be so by a label alone. An equal copy can then take its place."""
        equal = [copy.page for copy in group.copies if copy.reason not in ("extract", "overlap")]
        best = min([group.kept, *equal], key=self._preference.by_address)
        if best == group.kept:
            return group
        others = [group.kept, *(copy.page for copy in group.copies if copy.page != best)]
        copies = [copy for page in others if (copy := self._as_copy(page, best))]
        is_equal = len(copies) == len(others) and copies[0].reason != "overlap"
        return Group(best, copies) if is_equal else group

    def _as_copy(self, page: int, original: int) -> Copy | None:
        facts, known = self._facts[page], self._facts[original]
        if facts.shown == known.shown and self._infos[page].digest == self._infos[original].digest:
            return Copy(page, "same_file", 1.0)
        is_other = facts.rules_out(known)
        if is_other and self._overlap is None:
            return None
        text, other = self._originals.text(page), self._originals.text(original)
        reason = None if is_other else self._copies.reason(text, other)
        if not reason and self._overlap and text.overlaps(other, self._overlap):
            reason = "overlap"
        share = text.share_in(other) if reason else 0
        return Copy(page, reason, share) if reason and share >= (self._overlap or 0) else None
