"""The changes between two crawls as one HTML page, with no script and nothing to load."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from websim.indexer.store.reader import Reader
from websim.reports.templates import render, stored_screenshot

if TYPE_CHECKING:
    from websim.search.changes.differing import PageDifference
    from websim.search.changes.results import Changes, PageChange
    from websim.search.overlap.difference import Passage

_MOST_CARDS, _MOST_CHARACTERS = 50, 30_000  # for each kind of change, and for each card
_CONTEXT = 160  # characters around a change
_ORDER = ("rewritten", "edited", "redesigned", "moved", "gone", "added", "unchecked", "unchanged")


def changes_page(
    changes: Changes, reader: Reader, difference: Callable[[PageChange], PageDifference]
) -> str:
    return render(
        "changes_page.html",
        changes=changes,
        by_kind={kind: [row for row in changes if row.change == kind] for kind in _ORDER},
        most_cards=_MOST_CARDS,
        screenshot=partial(stored_screenshot, reader),
        difference=difference,
        passages=partial(_passages, is_whole=len(changes) == 1),
    )


def _passages(row: PageChange, difference: PageDifference, is_whole: bool) -> Iterator[Passage]:
    """In a report of many pages, one that was added or is gone shows only how it begins."""
    room = _MOST_CHARACTERS if row.before and row.after else 3 * _CONTEXT
    for passage in difference.passages if is_whole else difference.abridged(_CONTEXT):
        if not is_whole and len(passage.text) > room:
            yield replace(passage, text=f"{passage.text[:room]} …")
            return
        room -= len(passage.text)
        yield passage
