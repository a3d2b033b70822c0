"""A user's judgments of which pages are alike, and how well a ranking meets them."""

import heapq
import math
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from websim.core.errors import UsageError


@dataclass(frozen=True)
class Judgments:
    """For each query page, the grades of other pages, by id. Above 0 means similar.

    The pages of a group share one mapping, so a query may find itself in its own grades.
    """

    grades: Mapping[str, Mapping[str, float]]
    complete: bool  # groups: any two labelled pages have been judged, one way or the other

    @classmethod
    def from_groups(cls, memberships: Iterable[tuple[str, Hashable]]) -> "Judgments":
        members: dict[Hashable, dict[str, float]] = {}
        grades: dict[str, Mapping[str, float]] = {}
        memberships = list(memberships)
        for page, group in memberships:
            members.setdefault(group, {})[page] = 1.0
        for page, group in memberships:
            grades[page] = {**grades[page], **members[group]} if page in grades else members[group]
        return cls(grades, complete=True)

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[str, str, float]], both_ways: bool) -> "Judgments":
        pairs = list(pairs)
        mirrored = [(b, a, grade) for a, b, grade in pairs if both_ways]
        grades: dict[str, dict[str, float]] = {}
        for a, b, grade in mirrored + pairs:
            grades.setdefault(a, {})[b] = grade
        return cls(grades, complete=False)

    def without(self, pages: Container[str]) -> "Judgments":
        rows = {id(row): row for row in self.grades.values()}
        kept = {key: {p: row[p] for p in row if p not in pages} for key, row in rows.items()}
        grades = {query: kept[id(row)] for query, row in self.grades.items() if query not in pages}
        return Judgments(grades, self.complete)

    def pages(self) -> list[str]:
        judged = () if self.complete else self.grades.values()
        return list(dict.fromkeys([*self.grades, *(page for row in judged for page in row)]))

    def queries(self) -> list[str]:
        """The pages that have a similar page. Raises UsageError if none has."""
        if found := [query for query in self.grades if any(self._similar(query))]:
            return found
        raise UsageError("the labels call no two pages similar; add pairs, or groups of several")

    def _similar(self, query: str) -> Iterator[tuple[str, float]]:
        row = self.grades[query]
        return ((page, grade) for page, grade in row.items() if grade > 0 and page != query)

    def measure(self, query: str, hits: Sequence[str], k: int) -> tuple[float, float, float]:
        """Precision, recall and nDCG of the first k hits. The gain is the grade, as in TREC."""
        wanted = dict(self._similar(query))
        gains = [wanted.get(page, 0.0) for page in hits[:k]]
        found = sum(gain > 0 for gain in gains)
        ideal = heapq.nlargest(k, wanted.values())
        return found / k, found / len(wanted), _dcg(gains) / _dcg(ideal)


def _dcg(gains: Iterable[float]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
