"""MTF, MIDF and the term statistics behind it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


def mtf(counts: NDArray[np.uint16], coefficients: Sequence[float]) -> NDArray[np.float32]:
    """MTF(t, d), the sum of v_c * F(t, d, c). It is 0 for a term outside the content blocks."""
    total = np.zeros(len(counts), np.float32)
    for block_class, coefficient in enumerate(scaled(coefficients)):
        if coefficient:
            total += counts[:, block_class] * coefficient
    return total


def scaled(coefficients: Sequence[float]) -> list[np.float32]:
    """To at most 1, which no cosine notices and no float overflows."""
    largest = max(coefficients)
    return [np.float32(each and max(each / largest, 1e-12)) for each in coefficients]


def locate(
    known: NDArray[np.uint64], terms: NDArray[np.uint64]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each term lies in the ascending `known`, and whether it is there at all."""
    if not len(known):
        return np.zeros(len(terms), np.intp), np.zeros(len(terms), np.bool_)
    places = np.minimum(known.searchsorted(terms), len(known) - 1)
    return places, known[places] == terms


@dataclass(frozen=True)
class TermTable:
    """A number of pages for each term. A correction to another table may hold negative ones."""

    terms: NDArray[np.uint64]  # ascending
    pages: NDArray[np.int32]

    @classmethod
    def sum(cls, tables: Sequence["TermTable"], keep_zeros: bool = False) -> "TermTable":
        terms = np.concatenate([np.empty(0, np.uint64), *(table.terms for table in tables)])
        pages = np.concatenate([np.empty(0, np.int32), *(table.pages for table in tables)])
        if not len(terms):
            return cls(terms, pages)
        order = terms.argsort()
        terms = terms[order]
        firsts = np.flatnonzero(np.append([True], terms[1:] != terms[:-1]))
        sums = np.add.reduceat(pages[order], firsts, dtype=np.int32)
        kept = slice(None) if keep_zeros else sums != 0
        return cls(terms[firsts][kept], sums[kept])


@dataclass(frozen=True)
class Statistics:
    """n and k_V over the latest captures.

    k_V is a sum of tables, one for each segment, tail and set of tombstones. So a commit writes
    only what it changes, and a query looks up only the terms that it meets.
    """

    pages: int
    tables: tuple[TermTable, ...]

    def midf(
        self, terms: NDArray[np.uint64], chosen: NDArray[np.integer] | slice = slice(None)
    ) -> NDArray[np.float32]:
        """The MIDF of `terms[chosen]`, for ascending `terms`."""
        wanted = terms[chosen]
        holders = np.zeros(len(wanted), np.int64)
        for table in self.tables:
            if terms is table.terms:  # a segment's own table needs no search
                holders += table.pages[chosen]
            elif len(table.terms) < len(wanted) and isinstance(chosen, slice):
                places, found = locate(wanted, table.terms)
                holders[places[found]] += table.pages[found]
            elif len(table.terms):
                places, found = locate(table.terms, wanted)
                holders += table.pages[places] * found
        return np.asarray(1 + np.log(max(self.pages, 1) / np.maximum(holders, 1)), np.float32)
