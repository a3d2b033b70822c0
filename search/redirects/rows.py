"""What `redirects` says of one old URL."""

from dataclasses import dataclass

from websim.search.successors.deciding import Succession


@dataclass(frozen=True)
class Proposal:
    """What websim found for a URL that a user then decided."""

    to: str | None
    confidence: float
    reason: str


@dataclass(frozen=True)
class Redirect(Succession):
    """An old URL that the new site lacks.

    `to` is None where nothing succeeds it, and `confidence` is the chance that `to` is right.
    `candidates` are the likeliest first. `proposed` is None unless a user decided the row.
    """

    proposed: Proposal | None = None
