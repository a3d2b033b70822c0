"""Which requests to redirect where, so that no rule leads to another or hides a page."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

from websim.indexer.sources.content import GONE
from websim.search.answers import Answer
from websim.search.redirects.locations import Location, Request, encoded, location_of
from websim.search.redirects.rows import Redirect
from websim.search.sides import Side, Sides


class LeftOut(Enum):
    """Why an old URL has no rule, as the summary words it."""

    DOUBTFUL = "doubtful"
    NO_SUCCESSOR = "with no successor"
    UNCHECKED = "that gave only an error, and may still exist"
    ROUTE = "with a #/ route, which a server never sees"
    LOOP = "that would loop or hide a new page"
    INEXPRESSIBLE = "that this format cannot express"


@dataclass(frozen=True)
class Rule:
    origin: str  # empty if the rule holds for any host
    requests: tuple[Request, ...]  # the old page's own comes first
    any_query: bool  # the path alone decides
    target: str


def may_be_served(answer: Answer | None) -> bool:
    """It gave a page, or an error that does not say whether there is one."""
    return bool(answer and not (answer.target or answer.is_missing or answer.status in GONE))


def plan(
    rows: Iterable[Redirect], sides: Sides, min_confidence: float
) -> tuple[list[Rule], Counter[LeftOut]]:
    by_address = {sides.old.address(row.url): row for row in rows}
    moves = [
        (location_of(row.url, sides.old), _end(row, by_address, sides.new, min_confidence))
        for row in by_address.values()
    ]
    server = _Server(sides, moves)
    found = [server.rule(source, target) for source, target in moves]
    rules = [each for each in found if isinstance(each, Rule)]
    return rules, Counter(each for each in found if isinstance(each, LeftOut))


def _end(
    row: Redirect, rows: dict[str, Redirect], new: Side, min_confidence: float
) -> Location | LeftOut:
    """The new site's own redirect may lead to another URL that it lacks."""
    passed = set()
    while row.url not in passed:
        passed.add(row.url)
        if row.confidence < min_confidence:
            return LeftOut.DOUBTFUL
        if row.to is None:
            return LeftOut.NO_SUCCESSOR
        to = new.end_of(row.to)
        if new.address(to) not in rows:
            return location_of(to, new) or LeftOut.INEXPRESSIBLE
        row = rows[new.address(to)]
    return LeftOut.LOOP


class _Server:
    """One that may answer for all hosts of both sites."""

    def __init__(self, sides: Sides, moves: list[tuple[Location | None, Location | LeftOut]]):
        served = filter(may_be_served, sides.new.answers.values())
        new = list(filter(None, (location_of(each.url, sides.new) for each in served)))
        new += [target for _, target in moves if isinstance(target, Location)]
        pages = sides.old.pages.values()
        old = list(filter(None, (location_of(page.url, sides.old) for page in pages)))
        self._has_several_hosts = len({each.host for each in old}) > 1
        self._serving: defaultdict[tuple[bytes, bytes], set[str]] = defaultdict(set)  # the hosts
        for each in new:
            for request in each.requests:
                self._serving[request.key].add(each.host)
        queried = (each for each in (*old, *new) if each.requests[0].query)
        self._queried = {request.key[0] for each in queried for request in each.requests}
        self._ends = defaultdict(set)
        for source, target in moves:
            if source and not source.fragment:
                self._ends[source.host, source.requests[0].key].add(target)

    def rule(self, source: Location | None, target: Location | LeftOut) -> Rule | LeftOut:
        if isinstance(target, LeftOut):
            return target
        if source is None or source.fragment:
            return LeftOut.ROUTE if source else LeftOut.INEXPRESSIBLE
        host, (own, *others) = source.host, source.requests
        if self._serves(host, own):
            return LeftOut.LOOP
        if self._ends[host, own.key] != {target}:  # two pages that a server cannot tell apart
            return LeftOut.INEXPRESSIBLE
        requests = own, *(each for each in others if self._is_free(host, each, target))
        names_host = self._has_several_hosts or any(r.key in self._serving for r in requests)
        any_query = not any(each.key[0] in self._queried for each in requests)
        to = encoded(str(target.requests[0])) + target.fragment
        if target.origin != source.origin or to.startswith("//"):
            to = target.origin + to
        return Rule(source.origin if names_host else "", requests, any_query, to)

    def _serves(self, host: str, request: Request) -> bool:
        """A file may be on any host, and a rule for a host with no port holds for all its ports."""
        others = self._serving.get(request.key, ())
        return any(not (host and other) or host in (other, other.split(":")[0]) for other in others)

    def _is_free(self, host: str, request: Request, target: Location) -> bool:
        """Many servers give a.html for /a, and redirect from the one to the other."""
        as_file = request._replace(path=request.path + ".html")
        is_served = self._serves(host, request) or self._serves(host, as_file)
        return not is_served and self._ends.get((host, request.key), {target}) == {target}
