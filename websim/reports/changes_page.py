"""The changes between two crawls as one HTML page, with no script and nothing to load."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from websim.indexer.store.reader import Reader
from websim.reports.screenshots import stored_screenshot
from websim.reports.templates import render

if TYPE_CHECKING:
    from websim.search.changes.results import Changes, PageChange
    from websim.search.overlap.difference import Difference

_MOST_CARDS, _MOST_CHARACTERS = 50, 30_000  # for each kind of change, and for each card
_CONTEXT = 160  # characters around a change
_ORDER = ("rewritten", "edited", "redesigned", "moved", "gone", "added", "unchanged")


def changes_page(
    changes: Changes, period: str, reader: Reader, difference: Callable[[PageChange], Difference]
) -> str:
    return render(
        "changes_page.html",
        name=reader.path.name,
        period=period,
        changes=changes,
        by_kind={kind: [row for row in changes if row.change == kind] for kind in _ORDER},
        with_cards=lambda rows: list(filter(_has_changed, rows))[:_MOST_CARDS],
        screenshot=partial(stored_screenshot, reader),
        captured_at=lambda id_: reader.get(id_).time,
        passages=lambda row: _passages(row, difference(row), is_whole=len(changes) == 1),
    )


def _has_changed(row: PageChange) -> bool:
    return row.change != "unchanged" and (row.change, row.reason) != ("gone", "not_crawled")


def _passages(row: PageChange, difference: Difference, is_whole: bool) -> Iterator[tuple[str, str]]:
    """In a report of many pages, one that was added or is gone shows only how it begins."""
    room = _MOST_CHARACTERS if row.before and row.after else 3 * _CONTEXT
    for passage in difference.passages if is_whole else difference.abridged(_CONTEXT):
        if not is_whole and len(passage.text) > room:
            yield from ((passage.kind, passage.text[:room]), ("same", " …"))
            return
        room -= len(passage.text)
        yield passage.kind, passage.text
