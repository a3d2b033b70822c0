"""What speaks for and against each pair of a lacking page and a new one, taken by itself."""

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz import fuzz, process

from websim.search.successors.profiles import Floats, Profiles, Rows
from websim.search.successors.shortlist import chunks, dots, nearest

Evidence = dict[str, Floats]  # a column for each measure, and a row for each pair


class Pairs:
    """`old` and `new` are rows of the profiles, and `old` ascends."""

    def __init__(self, profiles: Profiles, old: Rows, new: Rows) -> None:
        self.profiles, self.old, self.new = profiles, old, new
        self.is_kept = new < profiles.first_new + profiles.kept
        found = {name: dots(each, old, each, new) for name, each in profiles.vectors.items()}
        found["spelling"] = self._spelling()
        found["meaning"] = self._meaning()
        found["overall"] = (found["content"] + found["names"]) / 2
        self.evidence = self.with_leads(found) | self._shares(found["overall"])
        sizes = np.log1p(np.diff(profiles.content.indptr)) / 5
        has_numbers = np.diff(profiles.numbers.indptr) > 0
        numbers = dots(profiles.numbers, old, profiles.numbers, new)
        facts: dict[str, ArrayLike] = {
            "old size": sizes[old],
            "new size": sizes[new],
            "other numbers": has_numbers[old] * has_numbers[new] * (1 - numbers),
            "sibling": self._siblings()[old],
            "kept": self.is_kept,
            "unchecked": profiles.is_unchecked[old],
            "has meaning": found["meaning"] != 0,
            "small site": np.full(len(old), (len(profiles.pages) - profiles.first_new) ** -0.5),
        }
        self.evidence |= {name: np.asarray(each, np.float32) for name, each in facts.items()}

    def with_leads(self, found: Evidence) -> Evidence:
        """Each measure, and its lead over the best other pair of the old page and of the new."""
        leads = dict(found)
        for name, values in found.items():
            for side, rows in (("old", self.old), ("new", self.new)):
                other = _best_other(rows, values)
                leads[f"{name}, {side} lead"] = values - values[other] * (other >= 0)
        return leads

    def _spelling(self) -> Floats:
        old, new = self.profiles.slugs[self.old], self.profiles.slugs[self.new]
        return np.asarray(process.cpdist(old, new, scorer=fuzz.ratio, dtype=np.float32) / 100)

    def _meaning(self) -> Floats:
        """Above that of two pages taken at random, since encoders differ in their scale."""
        vectors, first = self.profiles.meaning, self.profiles.first_new
        usual = vectors[:first].mean(0, np.float32) @ vectors[first:].mean(0, np.float32)
        cosines = np.zeros(len(self.old), np.float32)
        for some in chunks(np.full(len(self.old), vectors.shape[1])):
            old, new = vectors[self.old[some]], vectors[self.new[some]]
            cosines[some] = np.einsum("ij,ij->i", old, new, dtype=np.float32)
        return np.where(cosines, (cosines - usual) / max(1 - usual, 0.1), 0).clip(-1, 1)

    def _shares(self, overall: Floats) -> Evidence:
        """The new page's rival is its own earlier state, or else the other old page most like it.

        A page that was merged into it brought terms that the rival lacks. A sibling brought none.
        """
        other, content = _best_other(self.new, overall), self.profiles.content
        rival = np.where(self.is_kept, self.new - self.profiles.kept, self.old[other])
        has_rival = self.is_kept | (other >= 0)
        titles = self.profiles.vectors["title"]
        names = ("shared", "beyond rival", "shared beyond rival")
        found = np.zeros((2, len(names), len(self.old)), np.float32)
        sizes = np.diff(content.indptr)
        for some in chunks(sizes[self.old] + sizes[self.new] + sizes[rival]):
            old, new = content[self.old[some]].power(2), content[self.new[some]].power(2)
            in_rival = content[rival[some]].sign()
            in_rival.data *= has_rival[some].repeat(np.diff(in_rival.indptr))
            for side, (ours, theirs) in enumerate(((old, new), (new, old))):
                shared = ours * theirs.sign()
                all_shared = shared.sum(axis=1)
                beyond = ours.sum(axis=1) - (ours * in_rival).sum(axis=1)
                shared_beyond = all_shared - (shared * in_rival).sum(axis=1)
                found[side, :, some] = all_shared, beyond, shared_beyond / (beyond + 0.01)
        return {
            f"{side} {name}": found[row, column]
            for row, side in enumerate(("old", "new"))
            for column, name in enumerate(names)
        } | {
            "rival's content": dots(content, rival, content, self.new) * has_rival,
            "rival's title": dots(titles, rival, titles, self.new) * has_rival,
        }

    def _siblings(self) -> Floats:
        """How like each lacking page another old page is. A new page may be so by its template."""
        old = self.profiles.content[: self.profiles.first_new]
        likest = np.zeros(self.profiles.lacking, np.float32)
        page, other, cosines = nearest(old[: len(likest)], old, 2)
        np.maximum.at(likest, page, cosines * (page != other))
        return likest


def _best_other(groups: Rows, values: Floats) -> Rows:
    """For each value, the place of the largest other one of its group, or -1."""
    order = np.lexsort((-values, groups))
    ranked = np.append(groups[order], -1)
    starts = ranked[:-1].searchsorted(ranked[:-1])
    places = starts + (starts == np.arange(len(order)))
    found = np.empty_like(order)
    found[order] = np.where(ranked[places] == ranked[:-1], np.append(order, -1)[places], -1)
    return found
