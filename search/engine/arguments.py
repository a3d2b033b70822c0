"""The keyword arguments that several calls share, and what they stand for in the lower layers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, cast

from websim.core.arguments import Names, When, as_tuple, check_names, micros_of
from websim.core.blocks import by_class
from websim.core.errors import UsageError
from websim.core.identity import site_of, url_prefixes
from websim.core.kinds import PageKind
from websim.core.meta import GivenMeta, pairs_of
from websim.core.settings import Powers, Scoring
from websim.indexer.store.records import tag_hash
from websim.indexer.store.store import Store
from websim.indexer.vectors.traits import Traits
from websim.search.engine.factors import FACTORS
from websim.search.engine.presets import AUTO, named_preset
from websim.search.engine.query import Filters, Options

_NO_FILTERS = Filters()


class ScoringArguments(TypedDict, total=False):
    preset: str | None
    text_power: float | None
    vis_power: float | None
    coefficients: Mapping[str, float] | Sequence[float] | None
    link_power: float | None
    meaning_power: float | None


class _TraitArguments(TypedDict, total=False):
    exclude_site: Names
    flag: Names
    min_image_share: float
    kind: Names
    language: Names
    url_prefix: Names
    where: GivenMeta | None


class UndatedFilterArguments(_TraitArguments, total=False):
    site: Names
    exclude_flag: Names
    max_image_share: float


class FurtherFilterArguments(_TraitArguments, total=False):
    """All but those that `Index.cluster` spells out."""

    at: When | None
    since: When | None
    until: When | None


class FilterArguments(UndatedFilterArguments, FurtherFilterArguments, total=False):
    pass


class SearchArguments(ScoringArguments, FilterArguments, total=False):
    k: int
    exact: bool
    effort: float
    per_site: int | None
    per_url: int | None
    min_score: float | None


def check_scoring_names(given: Mapping[str, Any], accepted: Any) -> None:
    if others := given.keys() - accepted.__annotations__.keys():
        check_names(dict.fromkeys(others - {f"{name}_power" for name in FACTORS}), accepted)


def scoring_from(base: Scoring, traits: Traits, given: ScoringArguments) -> Scoring:
    """A preset takes the place of `base`, and single values override both. See also `Weighing`."""
    if (preset := given.get("preset")) and preset != AUTO:
        base = named_preset(preset, traits)
    values: Mapping[str, Any] = given
    wanted = {name: power for name in FACTORS if (power := values.get(f"{name}_power")) is not None}
    coefficients = _coefficients(base.coefficients, given.get("coefficients"))
    if coefficients is base.coefficients and all(base.powers[n] == wanted[n] for n in wanted):
        return base
    powers = {name: wanted.get(name, base.powers[name]) for name in FACTORS}
    return Scoring(Powers(**powers), coefficients, base.look_weights)


def scoring_of(store: Store, given: ScoringArguments) -> Scoring:
    """The scoring that was asked for, if the index has what it needs."""
    settings = store.settings
    scoring = scoring_from(settings.scoring, store.traits, given)
    if "meaning" in scoring.powers and not settings.extras.encoder:
        raise UsageError(
            "this index stores no meanings, so E must be 0; add them with "
            "`websim rebuild --encoder MODEL`"
        )
    if ("link" in scoring.powers or given.get("preset") == AUTO) and not store.catalog.edition():
        raise UsageError(
            "an index of an earlier websim knows neither links nor kinds of page; upgrade it with "
            "`websim rebuild`"
        )
    return scoring


def options_from(store: Store, given: SearchArguments) -> Options:
    check_scoring_names(given, SearchArguments)
    filters = filters_from(given)
    if given.get("per_site") is not None or given.get("per_url") is not None:
        filters = replace(filters, per_site=given.get("per_site"), per_url=given.get("per_url"))
    return Options(
        k=given.get("k", Options.k),
        scoring=scoring_of(store, given),
        filters=filters,
        exact=given.get("exact", False),
        effort=given.get("effort", Options.effort),
        min_score=given.get("min_score") or 0.0,
    )


def filters_from(arguments: UndatedFilterArguments) -> Filters:
    """With the dates, if they are there. The caller checks the names."""
    given = cast(FilterArguments, arguments)
    if not given.keys() & FilterArguments.__optional_keys__:
        return _NO_FILTERS
    return Filters(
        sites=_sites(given.get("site", ())),
        exclude_sites=_sites(given.get("exclude_site", ())),
        flags=as_tuple(given.get("flag", ())),
        exclude_flags=as_tuple(given.get("exclude_flag", ())),
        min_image_share=given.get("min_image_share", 0.0),
        max_image_share=given.get("max_image_share", 1.0),
        since=micros_of(given.get("since"), end=False),
        until=micros_of(given.get("until"), end=True),
        at=micros_of(given.get("at"), end=True),
        tags=_tags(given),
        url_prefixes=tuple(s for p in as_tuple(given.get("url_prefix")) for s in url_prefixes(p)),
    )


def _tags(given: FilterArguments) -> tuple[tuple[int, ...], ...]:
    """Several values of one name are alternatives."""
    wanted: dict[str, list[int]] = {}
    for name, value in (
        *(("kind", _kind(name)) for name in _listed(given.get("kind"))),
        *(("language", _language(name)) for name in _listed(given.get("language"))),
        *((f"meta:{key}", value) for key, value in pairs_of(given.get("where"))),
    ):
        wanted.setdefault(name, []).append(tag_hash(name, value))
    return tuple(map(tuple, wanted.values()))


def _listed(names: Names | None) -> list[str]:
    return [name.strip().lower() for each in as_tuple(names) for name in each.split(",")]


def _kind(name: str) -> str:
    try:
        return PageKind(name.replace("-", "_").replace(" ", "_"))
    except ValueError:
        raise UsageError(f"there is no kind {name!r}; choose from {', '.join(PageKind)}") from None


def _language(tag: str) -> str:
    if not (found := re.fullmatch(r"([a-z]{2,3})(?:[-_].*)?", tag)):
        raise UsageError(f"{tag!r} is no language code; give one such as en, de or zh")
    return found[1]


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
