"""The ranking, which the compiled kernel runs over all segments in one call.

The kernel scores text and look itself. All further factors reach it as one multiplier for each row.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from websim.core.errors import StoreError
from websim.core.settings import Powers
from websim.core.tree import Mask
from websim.indexer.store.collection import Collection, per_collection
from websim.indexer.store.records import url_hash
from websim.indexer.store.sketches import BITS, signs
from websim.indexer.store.statistics import scaled
from websim.search.engine.factors.factor import Scorer
from websim.search.engine.factors.look import NEUTRAL_VIS_SIM, dimension_weights
from websim.search.engine.filtering import admitted
from websim.search.engine.kernels import kernel as kernel
from websim.search.engine.query import Options, Query, Ranking
from websim.search.engine.scoring import nothing_counts, scorers, scores, text_factor

_IN_KERNEL = {"text", "vis"}
_FIRST_PER_HIT = 10  # rows with the highest multipliers, which are scored before all others
_RUN = 8  # dimensions of a look that the kernel reads at once
_FOLDING_ERROR = 0.03  # what folding a text vector may take from its cosine


class Tuning(NamedTuple):
    """At effort 1. Tuned on the corpora of `benchmarks.speed`, with other queries."""

    first_postings: float = 30_000  # read before any page is scored
    row_cost: float = 1000  # scoring a page costs as much as reading so many postings
    sketch_cost: float = 8  # and reading its sketches as much as so many
    blind: float = (
        0.2  # the most that a page gains from unread postings, as a share of a copy's gain
    )
    margin: float = 1.02  # on how far the best pages' Text_Sim lay above their postings
    leaders: float = 4  # times k: the blocks of rows that give the first threshold
    crowd: float = math.inf  # once so many pages tie, their copies are passed over


_DEVIATIONS = 2.6  # how far a sketch's estimate of an angle may be off, at effort 1
_CROWD = 300
# Up to so many pages, a search that takes next to no risk costs little more.
_SMALL, _SMALL_EFFORT = 4000, 6


def rank(
    collection: Collection, query: Query, powers: Powers, options: Options, shard: int | None
) -> Ranking:
    """Thread-safe, and searches run side by side."""
    text_power, vis_power = powers["text"], powers["vis"] * (query.look is not None)
    names = powers.keys() - _IN_KERNEL
    further = scorers(collection, query, sorted(names)) if names else {}
    if not (text_power or vis_power or further):
        raise nothing_counts()
    masks, count = admitted(collection, options.filters, shard)
    k = min(options.k, count or 1)
    caps = [min(cap, k) if cap else 0 for cap in (options.per_site, options.per_url)]
    effort = options.effort * (_SMALL_EFFORT if count <= _SMALL else 1)
    crowd = _CROWD + 4 * k if options.any_of_a_crowd else math.inf
    first = round(_FIRST_PER_HIT * k * options.effort)
    try:
        hits, scored = kernel.search(
            _prepared(collection),
            (
                masks,
                count,
                _multipliers(collection, masks, further, powers, first) if further else None,
            ),
            (
                query.counts.terms,
                query.counts.counts,
                query.look,
                query.url and url_hash(query.url),
            ),
            (k, *caps, options.min_score),
            (text_power, vis_power, *_plan(text_power, vis_power, effort, crowd)),
        )
    except IndexError as error:
        raise StoreError(
            f"the search files are damaged ({error}); run `websim rebuild` to make them again"
        ) from None
    segments = collection.segments
    best = [
        (segments[place], row, score, {"text": text} if vis < 0 else {"text": text, "vis": vis})
        for place, row, score, text, vis in hits
    ]
    for name in further:
        for segment, row, _, sims in best:
            sims[name] = further[name].similarities(segment, np.array([row])).item()
    return Ranking(best, scored)


def _multipliers(
    collection: Collection,
    masks: list[Mask | None],
    further: dict[str, Scorer],
    powers: Powers,
    first: int,
) -> list[tuple[NDArray[np.float64], NDArray[np.uint32]]]:
    """For each segment, the multipliers of its rows, and the `first` rows by them."""
    found = []
    for segment, mask in zip(collection.segments, masks, strict=True):
        rows = np.flatnonzero(False if mask is None else mask)
        multipliers = np.zeros(len(segment.rows))
        multipliers[rows] = own = scores(further, powers, segment, rows)
        highest = rows[np.argpartition(-own, first)[:first]] if len(rows) > first else rows
        found.append((multipliers, highest.astype(np.uint32)))
    return found


@per_collection
def _prepared(collection: Collection) -> Any:
    """The collection as the kernel reads it."""
    text, arrays = text_factor(collection), []
    for segment in collection.segments:
        rows, files = segment.rows, segment.files
        arrays.append(
            (
                *(rows.site, rows.url, rows.id.view(np.uint8), rows.look, rows.terms, *rows.text),
                *(text.midf[segment], text.lengths[segment]),
                *(vars(files.postings).values() if files else (None, None, None)),
                files.text.codes if files else None,
                files.look.codes if files and collection.has_own_weights else None,
            )
        )
    weights = dimension_weights(rows.look.shape[1], collection.weights.look)
    runs = np.flatnonzero(weights.reshape(-1, _RUN).any(axis=1)) * _RUN
    return kernel.prepare(
        arrays,
        [(table.terms, table.pages) for table in collection.statistics.tables],
        max(collection.statistics.pages, 1),
        np.array(scaled(collection.weights.coefficients), np.float32),
        weights,
        runs.astype(np.int32),
        signs(),
        float(np.float32(NEUTRAL_VIS_SIM)),
    )


@functools.lru_cache(maxsize=64)
def _plan(
    text_power: float, vis_power: float, effort: float, crowd: float
) -> tuple[Any, Any, Tuning]:
    """The bounds of text and look for each Hamming distance, and how deep to search."""
    cosines = _highest_cosines(_DEVIATIONS * effort**0.25)
    looks = np.maximum(cosines, NEUTRAL_VIS_SIM) ** (vis_power / (text_power or vis_power or 1))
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
