"""What an analyst said of each verdict, as the index keeps it in its notes."""

import csv
import io
import json
from datetime import UTC, datetime
from typing import Any, Literal

import xxhash

from websim.core.rows import as_row
from websim.search.clones.verdicts import Verdict
from websim.server.notes import Notes

Mark = Literal["right", "wrong"]
_PREFIX = "triage/mark/"
_OF_VERDICT = ("url", "final_url", "status", "reason", "nearest", "likeness")
_COLUMNS = (*_OF_VERDICT, "mark", "marked_at")


class Marks:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes

    def of(self, verdict: Verdict) -> Mark | None:
        stored = next(filter(None, map(self._notes.get, _keys(verdict))), None)
        return json.loads(stored)["mark"] if stored else None

    def put(self, verdict: Verdict, mark: Mark | None) -> None:
        row, now = as_row(verdict), f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
        values = *(row[name] for name in _OF_VERDICT), mark, now
        stored = json.dumps(dict(zip(_COLUMNS, values, strict=True))).encode()
        own, *others = _keys(verdict)
        changes = {own: stored if mark else None, **dict.fromkeys(others)}
        self._notes.put(changes)

    def rows(self) -> list[dict[str, Any]]:
        stored = self._notes.under(_PREFIX).values()
        rows = [json.loads(each) for each in stored if each]
        return sorted(rows, key=lambda row: (row["marked_at"], row["url"]))

    def csv(self) -> str:
        text = io.StringIO()
        cells = ([_inert(row[name]) for name in _COLUMNS] for row in self.rows())
        csv.writer(text).writerows([_COLUMNS, *cells])
        return text.getvalue()


def _keys(verdict: Verdict) -> list[str]:
    """A suspect that is checked again shows its mark for as long as the verdict stays the same.

    A saved one's own key comes first. An old mark does not know the suspect's content.
    """
    same = verdict.url, verdict.status, verdict.nearest, round(verdict.likeness or 0, 2)
    key, digest = _PREFIX + xxhash.xxh3_128_hexdigest(ascii(same).encode()), vars(verdict)["digest"]
    return [f"{key}/{digest}", key] if digest else [key]


def _inert(cell: object) -> object:
    """A spreadsheet would run it as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
