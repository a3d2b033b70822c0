"""The search by text and look, which the compiled kernel runs over all segments in one call."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from websim.core.errors import StoreError
from websim.core.settings import Powers
from websim.indexer.store.records import url_hash
from websim.indexer.store.settings import Basis
from websim.indexer.store.sketches import BITS, Sketches, signs
from websim.indexer.store.snapshot import Segment, Snapshot
from websim.indexer.store.statistics import scaled
from websim.search.engine.factors.look import NEUTRAL_VIS_SIM, dimension_weights
from websim.search.engine.filtering import Mask
from websim.search.engine.kernels import kernel
from websim.search.engine.query import Options, Query
from websim.search.engine.ranking import Found, Ranks

FACTORS = ("text", "vis")
_RUN = 8  # dimensions of a look that the kernel reads at once
_FOLDING_ERROR = 0.03  # what folding a text vector may take from its cosine


class Tuning(NamedTuple):
    """At effort 1. Tuned on the corpora of docs/speed.md, with other queries than it reports."""

    first_postings: float = 30_000  # read before any page is scored
    row_cost: float = 1000  # scoring a page costs as much as reading so many postings
    sketch_cost: float = 8  # and reading its sketches as much as so many
    blind: float = 0.2  # of what is unread of the query's twin, any page may gain this share
    margin: float = 1.02  # on how far the best pages' Text_Sim lay above their postings
    leaders: float = 4  # times k: the blocks of rows that give the first threshold
    crowd: float = math.inf  # once so many pages tie, their copies are passed over


_DEVIATIONS = 2.6  # how far a sketch's estimate of an angle may be off, at effort 1
_CROWD = 300
# Up to so many pages, a search that takes next to no risk costs little more.
_SMALL, _SMALL_EFFORT = 4000, 6
_SCAN = (None, None, Tuning(first_postings=math.inf))


class Indexed:
    """A snapshot as the kernel reads it. Thread-safe, and searches run side by side."""

    def __init__(self, snapshot: Snapshot, basis: Basis) -> None:
        self._segments = snapshot.segments
        size = self._segments[0].rows.look.shape[1]
        weights = dimension_weights(size, basis.look_weights)
        runs = np.flatnonzero(weights.reshape(-1, _RUN).any(axis=1)) * _RUN
        self._prepared = kernel.prepare(
            [_arrays(segment, basis) for segment in self._segments],
            [(table.terms, table.pages) for table in snapshot.statistics.tables],
            max(snapshot.statistics.pages, 1),
            np.array(scaled(basis.coefficients), np.float32),
            weights,
            runs.astype(np.int32),
            signs(),
            float(np.float32(NEUTRAL_VIS_SIM)),
        )

    def search(
        self,
        query: Query,
        powers: Powers,
        options: Options,
        masks: Sequence[Mask | None],
        admitted: int,
    ) -> Ranks:
        """`masks` has one for each segment, and `admitted` counts the rows that they let pass."""
        text_power, vis_power = powers["text"], powers["vis"] * (query.look is not None)
        k, filters = min(options.k, admitted or 1), options.filters
        caps = min(filters.per_site or 0, k), min(filters.per_url or 0, k)
        url = url_hash(query.url) if query.url else None
        effort = options.effort * (_SMALL_EFFORT if admitted <= _SMALL else 1)
        crowd = _CROWD + 4 * k if options.any_of_a_crowd else math.inf
        plan = _SCAN if options.exact else _plan(text_power, vis_power, effort, crowd)
        try:
            hits, scored = kernel.search(
                self._prepared,
                (masks, admitted),
                (query.counts.terms, query.counts.counts, query.look, url),
                (k, *caps, options.min_score),
                (text_power, vis_power, *plan),
            )
        except IndexError as error:
            raise StoreError(
                f"the search files are damaged ({error}); run `websim rebuild` to make them again"
            ) from None
        best = [
            Found(
                self._segments[place],
                row,
                score,
                {"text": text} if vis < 0 else {"text": text, "vis": vis},
            )
            for place, row, score, text, vis in hits
        ]
        return Ranks(best, scored)


def _arrays(segment: Segment, basis: Basis) -> tuple[Any, ...]:
    def codes(sketches: Sketches | None) -> NDArray[np.uint8] | None:
        return sketches.codes if sketches else None

    rows, files = segment.rows, segment.files
    return (
        *(rows.site, rows.url, rows.id.view(np.uint8), rows.look, rows.terms, *rows.text),
        # MIDF and the lengths are filled in as queries meet them, so a commit costs little.
        *(np.zeros(len(rows.terms), np.float32), np.zeros(len(rows), np.float32)),
        *(vars(files.postings).values() if files else (None, None, None)),
        codes(files.text if files else None),
        codes(files.look if files and segment.look_weights == basis.look_weights else None),
    )


@functools.lru_cache(maxsize=64)
def _plan(
    text_power: float, vis_power: float, effort: float, crowd: float
) -> tuple[Any, Any, Tuning]:
    """The bounds of text and look for each Hamming distance, and how deep to search."""
    cosines = _highest_cosines(_DEVIATIONS * effort**0.25)
    looks = np.maximum(cosines, NEUTRAL_VIS_SIM) ** (vis_power / (text_power or vis_power))
    usual = Tuning()
    return (
        np.minimum(cosines + _FOLDING_ERROR, 1) if text_power else None,
        np.maximum(looks, 1e-120) if vis_power else None,
        usual._replace(
            first_postings=usual.first_postings * effort,
            blind=min(usual.blind * effort**0.5, 2),
            crowd=crowd,
        ),
    )


def _highest_cosines(deviations: float) -> NDArray[np.float64]:
    """From the lower end of Wilson's interval for the share of differing bits."""
    shares, spread = np.arange(BITS + 1) / BITS, deviations**2 / BITS
    least = shares + spread / 2 - np.sqrt(spread * shares * (1 - shares) + spread**2 / 4)
    return np.asarray(np.cos(np.pi * least / (1 + spread)).clip(0, 1))
