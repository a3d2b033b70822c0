"""The keyword arguments that several calls share, and what they stand for in the lower layers."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from websim.core.arguments import Names, When, as_tuple, check_names, micros_of
from websim.core.blocks import by_class
from websim.core.errors import UsageError
from websim.core.identity import site_of
from websim.core.settings import Powers, Scoring
from websim.indexer.store.store import Store
from websim.indexer.vectors.traits import Traits
from websim.search.engine.factors import FACTORS
from websim.search.engine.presets import named_preset
from websim.search.engine.query import Filters, Options


class ScoringArguments(TypedDict, total=False):
    preset: str | None
    text_power: float | None
    vis_power: float | None
    coefficients: Mapping[str, float] | Sequence[float] | None


class SearchArguments(ScoringArguments, total=False):
    k: int
    exact: bool
    effort: float
    per_site: int | None
    site: Names
    exclude_site: Names
    flag: Names
    exclude_flag: Names
    min_image_share: float
    max_image_share: float
    at: When | None
    since: When | None
    until: When | None


def check_scoring_names(given: Mapping[str, Any], accepted: Any) -> None:
    powers = {f"{name}_power" for name in FACTORS}
    check_names({name: value for name, value in given.items() if name not in powers}, accepted)


def scoring_from(base: Scoring, traits: Traits, given: ScoringArguments) -> Scoring:
    """A preset takes the place of `base`, and single values override both."""
    if preset := given.get("preset"):
        base = named_preset(preset, traits)
    values: Mapping[str, Any] = given
    wanted = {name: values.get(f"{name}_power") for name in FACTORS}
    powers = {name: base.powers[name] if power is None else power for name, power in wanted.items()}
    coefficients = _coefficients(base.coefficients, given.get("coefficients"))
    return Scoring(Powers(**powers), coefficients, base.look_weights)


def options_from(store: Store, given: SearchArguments) -> Options:
    check_scoring_names(given, SearchArguments)
    filters = Filters(
        sites=_sites(given.get("site", ())),
        exclude_sites=_sites(given.get("exclude_site", ())),
        flags=as_tuple(given.get("flag", ())),
        exclude_flags=as_tuple(given.get("exclude_flag", ())),
        min_image_share=given.get("min_image_share", 0.0),
        max_image_share=given.get("max_image_share", 1.0),
        per_site=given.get("per_site"),
        since=micros_of(given.get("since"), end=False),
        until=micros_of(given.get("until"), end=True),
        at=micros_of(given.get("at"), end=True),
    )
    return Options(
        k=given.get("k", Options.k),
        scoring=scoring_from(store.settings.scoring, store.traits, given),
        filters=filters,
        exact=given.get("exact", False),
        effort=given.get("effort", Options.effort),
    )


def _sites(names: Names) -> tuple[str, ...]:
    """A site may be given as any host or URL within it. A folder's name stands as it is."""
    given = as_tuple(names)
    domains = (site_of(name if "://" in name else f"http://{name}") for name in given)
    return tuple(dict.fromkeys([*given, *filter(None, domains)]))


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
