"""The ranking: FAISS gives candidates, and the compiled kernel scores them and closes the gap.

The kernel scores text and look itself. All further factors reach it as one multiplier for each row.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from websim.core.settings import Powers
from websim.indexer.store.collection import Collection, per_collection
from websim.indexer.store.faiss_index import OneThread
from websim.indexer.store.folding import LOOK_SIZE, TEXT_SIZE, look_keys
from websim.indexer.store.records import url_hash
from websim.indexer.store.segment import damaged_files
from websim.indexer.store.statistics import mtf
from websim.search.engine.candidates import Fetch, Fetched, fetches
from websim.search.engine.factors.factor import Scorer
from websim.search.engine.factors.look import NEUTRAL_VIS_SIM, dimension_weights
from websim.search.engine.filtering import admitted
from websim.search.engine.kernels import kernel as kernel
from websim.search.engine.query import LOWEST_EFFORT, Options, Query, Ranking, Stored
from websim.search.engine.scoring import nothing_counts, scorers, scores, text_factor

_SIZES = {"text": TEXT_SIZE, "vis": LOOK_SIZE}
IN_KERNEL = _SIZES.keys()
_FIRST_PER_HIT = 10  # rows with the highest multipliers, which join the candidates
_RUN = 8  # dimensions of a look that the kernel reads at once


class Tuning(NamedTuple):
    """At effort 1. docs/measurements.md says on which pages it was tuned."""

    first_postings: float = 3000  # read before any further page is scored; 0: none ever is
    row_cost: float = 500  # scoring a page costs as much as reading so many postings
    code_cost: float = 8  # and reading the code of its look as much as so many
    blind: float = 0.3  # the most that a page gains from unread postings, over what a copy gains
    margin: float = 1.02  # on how far the best pages' Text_Sim lay above their postings
    leaders: float = 4  # times k: the blocks of rows that may raise a low threshold
    crowd: float = math.inf  # once so many pages tie, their copies are passed over


TUNING = Tuning()
_POSTINGS_PER_ROW = 0.06  # are added to the first ones
_DEVIATIONS = 3.2  # how far folding may stretch a distance, at effort 1
_ROUNDING = 0.025  # what 8 bits may add to the distance of two folded looks
_DISTANCES = 512
_CROWD = 300


class _Plan(NamedTuple):
    prepared: Any
    fetches: list[Fetch]
    sides: set[str]
    terms: tuple[Any, ...]  # of the search, as the kernel takes them


def rank(
    collection: Collection,
    queries: Sequence[Query | Stored],
    powers: Powers,
    options: Options,
    shard: int | None,
) -> list[Ranking]:
    """Thread-safe, and searches run side by side. Only a `Query` has the further factors."""
    plan = _plan(collection, powers, options, shard)
    given = [q if isinstance(q, Stored) else _for_kernel(collection, q) for q in queries]
    vectors = {side: np.empty((len(given), _SIZES[side]), np.float32) for side in plan.sides}
    texts, looks = vectors.get("text"), vectors.get("vis")
    rankings, names = [], sorted(powers.keys() - IN_KERNEL)
    try:
        for line, query in enumerate(given):
            kernel.fold(plan.prepared, query, line, texts, looks)
        with OneThread():
            fetched = [each.run(vectors[each.side]) for each in plan.fetches]
        for line, asked in enumerate(queries):
            further = scorers(collection, asked, names) if isinstance(asked, Query) else {}
            first, multipliers = fetched, None
            if further:
                multipliers = _multipliers(collection, plan, further, powers)
                first = [each._replace(rows=each.rows[[line]]) for each in fetched]
                first += _highest(plan, multipliers, _FIRST_PER_HIT * options.k)
            found = kernel.search(
                plan.prepared, plan.terms, given[line], first, 0 if further else line, multipliers
            )
            if found is None:
                raise nothing_counts()
            rankings.append(_ranking(collection, further, *found))
    except IndexError as error:
        raise damaged_files(error) from None
    return rankings


def _ranking(
    collection: Collection, further: dict[str, Scorer], hits: list[Any], scored: int
) -> Ranking:
    segments = collection.segments
    best = [
        (segments[place], row, score, {"text": text} if vis < 0 else {"text": text, "vis": vis})
        for place, row, score, text, vis in hits
    ]
    for name in further:
        for segment, row, _, sims in best:
            sims[name] = further[name].similarities(segment, np.array([row])).item()
    return Ranking(best, scored)


def _for_kernel(collection: Collection, query: Query) -> tuple[Any, ...]:
    frequencies = mtf(query.counts.counts, collection.weights.coefficients)
    url = np.array([url_hash(query.url)], np.uint64) if query.url else None
    return query.counts.terms[frequencies > 0], frequencies[frequencies > 0], query.look, url


def _multipliers(
    collection: Collection, plan: _Plan, further: dict[str, Scorer], powers: Powers
) -> list[NDArray[np.float64]]:
    """For each segment, those of its rows."""
    found = []
    for segment, mask in zip(collection.segments, plan.terms[0], strict=True):
        rows = np.flatnonzero(False if mask is None else mask)
        found.append(np.zeros(len(segment.rows)))
        found[-1][rows] = scores(further, powers, segment, rows)
    return found


def _highest(plan: _Plan, multipliers: list[NDArray[np.float64]], count: int) -> list[Fetched]:
    found = []
    for place in sorted({each.place for each in plan.fetches}):
        own = multipliers[place]
        found.append(
            Fetched(place, np.argpartition(-own, min(count, len(own) - 1))[None, :count], 0)
        )
    return found


@per_collection
def _plan(collection: Collection, powers: Powers, options: Options, shard: int | None) -> _Plan:
    masks, count = admitted(collection, options.filters, shard)
    k, effort = min(options.k, count or 1), options.effort
    caps = [min(cap, k) if cap else 0 for cap in (options.per_site, options.per_url)]
    postings = TUNING.first_postings + _POSTINGS_PER_ROW * count
    tuning = TUNING._replace(
        first_postings=postings * effort if effort > LOWEST_EFFORT else 0,
        blind=min(TUNING.blind * effort**0.5, 2),
        crowd=_CROWD + 4 * k if options.any_of_a_crowd else math.inf,
    )
    text_power, vis_power = powers["text"], powers["vis"]
    bounds = _look_bounds(vis_power / (text_power or vis_power), effort) if vis_power else None
    planned = fetches(collection, powers, options, shard)
    terms = masks, k, *caps, options.min_score, text_power, vis_power, bounds, tuning
    return _Plan(_prepared(collection), planned, {each.side for each in planned}, terms)


@per_collection
def _prepared(collection: Collection) -> Any:
    """The collection as the kernel reads it."""
    text, arrays = text_factor(collection), []
    for segment in collection.segments:
        rows, files = segment.rows, segment.files
        has_looks = rows.look.strides[0] > 0
        arrays.append(
            (
                *(rows.site, rows.url, rows.id.view(np.uint8)),
                *(rows.look if has_looks else rows.look[:1], rows.terms, *rows.text),
                *(text.midf[segment], text.lengths[segment]),
                *(vars(files.postings).values() if files else (None, None, None)),
                files.look_codes if files and has_looks and collection.has_own_weights else None,
                *(rows.serial, segment.shard),
            )
        )
    weights = dimension_weights(rows.look.shape[1], collection.weights.look)
    runs = np.flatnonzero(weights.reshape(-1, _RUN).any(axis=1)) * _RUN
    return kernel.prepare(
        arrays,
        [(table.terms, table.pages) for table in collection.statistics.tables],
        max(collection.statistics.pages, 1),
        weights,
        runs.astype(np.int32),
        look_keys(len(weights)),
        float(np.float32(NEUTRAL_VIS_SIM)),
    )


@functools.lru_cache(maxsize=64)
def _look_bounds(power: float, effort: float) -> NDArray[np.float64]:
    """The most that Vis_Sim to this power can be, for each distance of two codes.

    Folding changes a squared distance by a share that is about normal, whatever the distance is.
    """
    squares = np.maximum(np.arange(_DISTANCES) / 255 - _ROUNDING, 0) ** 2
    squares /= 1 + _DEVIATIONS * effort**0.25 * (2 / LOOK_SIZE) ** 0.5
    return np.asarray(np.maximum(np.maximum(1 - squares / 2, NEUTRAL_VIS_SIM) ** power, 1e-120))
