"""`dedupe`: for every page, keep it or the kept page that it repeats."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Real

from websim.core.arguments import Names, Progress, as_tuple
from websim.core.errors import UsageError
from websim.core.filters import Filters
from websim.core.page import PageInfo
from websim.core.rows import ON_REQUEST
from websim.indexer.store.reader import Reader
from websim.search.duplicates.copies import Reason
from websim.search.duplicates.grouping import Group, Grouping
from websim.search.engine.filtering import passing
from websim.search.overlap.difference import Passage, text_difference
from websim.search.overlap.texts import PageText

_DIGITS = 4
_CONTEXT = 80  # characters around the words that differ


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
    steps = itertools.count(1)

    def advance() -> None:
        """Each page is visited twice, which counts as half a page each time."""
        if progress:
            progress(next(steps) // 2, len(infos))

    def decisions(group: Group) -> Iterator[Decision]:
        kept = infos[group.kept]
        nothing: list[Passage] | None = [] if explain else None
        yield Decision(kept.id, kept.url, True, None, None, None, kept.title, None, nothing)
        for page, reason, share in group.copies:
            info = infos[page]
            original = kept.id, round(share, _DIGITS), kept.url
            passages = _passages(reader, kept, info) if explain else None
            yield Decision(info.id, info.url, False, *original, info.title, reason, passages)

    groups = Grouping(reader, infos, patterns, overlap, advance).groups()
    groups.sort(key=lambda group: (-len(group.copies), infos[group.kept].url, infos[group.kept].id))
    return [decision for group in groups for decision in decisions(group)]


def _passages(reader: Reader, kept: PageInfo, dropped: PageInfo) -> list[Passage]:
    words = text_difference(*(_text(PageText(reader, info)) for info in (kept, dropped)))
    return words.abridged(_CONTEXT) if words.removed or words.added else []


def _text(page: PageText) -> str:
    block = page.headline_block
    headline = "" if block is None else f"{page.blocks.text[block]}\n"
    return headline + page.derived.main_text.removeprefix(headline)
