"""The keyword arguments of a search, and the scoring and options that they stand for."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

from websim.core.arguments import check_names
from websim.core.blocks import by_class
from websim.core.errors import UsageError
from websim.core.filters import FilterArguments, Filters
from websim.core.settings import Powers, Scoring
from websim.indexer.store.settings import IndexSettings
from websim.search.engine.factors import FACTORS
from websim.search.engine.presets import AUTO, named_preset
from websim.search.engine.query import Options, Workers

_OPTIONS = {"k", "exact", "effort", "per_site", "per_url", "min_score"}
# Calls with these alone are parsed once. A filter may mean something else in another folder.
_SIMPLE = _OPTIONS | {"preset", "text_power", "vis_power"}
_SCALARS = {int, float, bool, str, type(None)}


class ScoringArguments(TypedDict, total=False):
    preset: str | None
    text_power: float | None
    vis_power: float | None
    coefficients: Mapping[str, float] | Sequence[float] | None
    link_power: float | None
    meaning_power: float | None


class SearchArguments(ScoringArguments, FilterArguments, total=False):
    k: int
    exact: bool
    effort: float
    per_site: int | None
    per_url: int | None
    min_score: float | None


def check_scoring_names(given: Mapping[str, Any], accepted: Any) -> None:
    if others := given.keys() - accepted.__annotations__:
        check_names(dict.fromkeys(others - {f"{name}_power" for name in FACTORS}), accepted)


def scoring_of(settings: IndexSettings, given: Mapping[str, Any]) -> Scoring:
    return _possible(settings, _scoring(settings.scoring, given))


def _scoring(scoring: Scoring, given: Mapping[str, Any]) -> Scoring:
    """A preset takes the place of the index's scoring, and single values override both."""
    preset = given.get("preset")
    if preset and preset != AUTO:
        scoring = named_preset(preset)
    wanted = {key: given[key] for key in given if key[-6:] == "_power" and given[key] is not None}
    if wanted or given.get("coefficients") is not None:
        powers = Powers(**{n: wanted.get(f"{n}_power", scoring.powers[n]) for n in FACTORS})
        coefficients = _coefficients(scoring.coefficients, given.get("coefficients"))
        scoring = Scoring(powers, coefficients, scoring.look_weights)
    return scoring


def _possible(settings: IndexSettings, scoring: Scoring) -> Scoring:
    if "meaning" in scoring.powers and not settings.extras.encoder:
        raise UsageError(
            "this index stores no meanings, so E must be 0; add them with "
            "`websim rebuild --encoder MODEL`"
        )
    return scoring


def options_from(
    settings: IndexSettings, given: Mapping[str, Any], workers: Workers | None = None
) -> Options:
    is_simple = given.keys() <= _SIMPLE and set(map(type, given.values())) <= _SCALARS
    options = (_remembered if is_simple else _options)(settings.scoring, **given)
    _possible(settings, options.scoring or settings.scoring)
    return replace(options, workers=workers) if workers else options


def _options(own: Scoring, /, **given: Any) -> Options:
    check_scoring_names(given, SearchArguments)
    plain = {name: given[name] for name in given if name in _OPTIONS and given[name] is not None}
    return Options(scoring=_scoring(own, given), filters=Filters.of(given), **plain)


_remembered = functools.lru_cache(maxsize=64, typed=True)(_options)


def _coefficients(
    base: tuple[float, ...], given: Mapping[str, float] | Sequence[float] | None
) -> tuple[float, ...]:
    if given is None:
        return base
    if not isinstance(given, Mapping):
        return tuple(map(float, given))
    values = by_class(base)
    for name in given.keys() - values.keys():
        raise UsageError(f"there is no block class {name!r}; choose from {', '.join(values)}")
    return tuple(map(float, {**values, **given}.values()))


def check_wireframe_distance(most: float | None) -> None:
    if most is not None and not 0 <= most <= 1:
        raise UsageError(f"the wireframe distance is to be at most {most}; give 0 to 1")
