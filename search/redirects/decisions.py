"""Where a user said that each old page went, as the index keeps it in its notes.

A note holds only hashes, so that nothing of a removed page stays in it.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from websim.core.errors import UsageError
from websim.core.identity import digest_of
from websim.indexer.store.records import text_bytes
from websim.search.redirects.rows import Proposal, Redirect
from websim.search.sides import Side, Sides

PREFIX = "redirects/"
DECIDED = "decided"  # a row's reason
_NOWHERE = b"none"
Notes = Mapping[str, bytes | None]


class Decisions:
    """A decision holds for any two sides of which the new one has its target."""

    def __init__(self, sides: Sides) -> None:
        self._old, self._new = sides

    def key(self, row: Redirect) -> str:
        return PREFIX + _hash(row.url, self._old)

    def note(self, row: Redirect, to: str | None) -> bytes:
        if to is None:
            return _NOWHERE
        if to != (row.proposed or row).to and self._new.address(to) not in self._new.pages:
            raise UsageError(f"{to} is no page of the new site; give the URL of one, or null")
        return _hash(to, self._new).encode()

    def applied(self, row: Redirect, notes: Notes) -> Redirect:
        if row.proposed:
            row = replace(row, **vars(row.proposed), proposed=None)
        if not (note := notes.get(self.key(row))):
            return row
        is_confirmed = row.to and note == self.note(row, row.to)
        to = row.to if is_confirmed else self._pages.get(note)
        if to is None and note != _NOWHERE:
            return row
        proposed = Proposal(row.to, row.confidence, row.reason)
        return replace(row, to=to, confidence=1.0, reason=DECIDED, proposed=proposed)

    @cached_property
    def _pages(self) -> dict[bytes, str]:
        """By note. The new site may have redirected a page since it was chosen."""
        new = self._new
        ends = {each.url: new.address(new.end_of(each.url)) for each in new.answers.values()}
        return {
            _hash(url, new).encode(): new.pages[end].url
            for url, end in ends.items()
            if end in new.pages
        }


def _hash(url: str, side: Side) -> str:
    return digest_of(text_bytes(url if side.root else side.address(url)))
