"""What `redirects` says of one old URL."""

from dataclasses import dataclass

from websim.search.successors.deciding import Succession


@dataclass(frozen=True)
class Candidate:
    """A page of the new site. `confidence` is the chance that it is the successor."""

    url: str
    confidence: float
    id: str
    title: str


@dataclass(frozen=True)
class Proposal:
    """What websim found for a URL that a user then decided."""

    to: str | None
    confidence: float
    reason: str


@dataclass(frozen=True)
class Redirect:
    """An old URL that the new site lacks.

    `to` is None where nothing succeeds it, and `confidence` is the chance that `to` is right.
    `candidates` are the likeliest first. `proposed` is None unless a user decided the row.
    """

    url: str
    to: str | None
    confidence: float
    reason: str
    candidates: tuple[Candidate, ...]
    id: str
    title: str
    proposed: Proposal | None = None


def row_of(found: Succession) -> Redirect:
    candidates = tuple(
        Candidate(each.page.url, each.confidence, each.page.id, each.page.title)
        for each in found.candidates
    )
    page = found.page
    return Redirect(
        page.url, found.to, found.confidence, found.reason, candidates, page.id, page.title
    )
