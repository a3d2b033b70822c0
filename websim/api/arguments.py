"""The keyword arguments that several calls share, and what they stand for in the lower layers."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any, TypedDict

from websim.core.blocks import BlockClass
from websim.core.errors import UsageError
from websim.core.identity import site_of, to_micros
from websim.core.settings import Scoring
from websim.search.presets import named_preset
from websim.search.query import Filters, Options

Progress = Callable[[int, int | None], None]  # how many are done, and of how many if known
Moment = str | int | date  # a datetime, a day, a year, or one of them as text
Names = str | Iterable[str]

_PERIOD = re.compile(r"(\d{4})(?:-?(\d\d)(?:-?(\d\d))?)?")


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
    at: Moment | None
    since: Moment | None
    until: Moment | None


def check_names(given: Mapping[str, Any], accepted: Any) -> None:
    """`**arguments` would swallow a misspelt name in silence."""
    unknown = sorted(given.keys() - accepted.__annotations__.keys())
    if unknown:
        known = ", ".join(accepted.__annotations__)
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}; the options are {known}")


def scoring_from(base: Scoring, given: ScoringArguments) -> Scoring:
    """A preset takes the place of `base`, and single values override both."""
    if preset := given.get("preset"):
        base = named_preset(preset)
    text_power, vis_power = given.get("text_power"), given.get("vis_power")
    return replace(
        base,
        text_power=base.text_power if text_power is None else text_power,
        vis_power=base.vis_power if vis_power is None else vis_power,
        coefficients=_coefficients(base.coefficients, given.get("coefficients")),
    )


def options_from(base: Scoring, given: SearchArguments) -> Options:
    check_names(given, SearchArguments)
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
        scoring=scoring_from(base, given),
        filters=filters,
        exact=given.get("exact", False),
        effort=given.get("effort", Options.effort),
    )


def as_tuple(names: Names | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def micros_of(moment: Moment | None, end: bool) -> int | None:
    """A year, a month or a day is a period, and `end` picks its last instant over its first."""
    if moment is None:
        return None
    if isinstance(moment, datetime):
        return to_micros(moment)
    text = str(moment).strip()
    try:
        if period := _PERIOD.fullmatch(text):
            first = datetime(*(int(part or 1) for part in period.groups()))  # type: ignore[arg-type]
            return to_micros(_after(first, period.lastindex)) - 1 if end else to_micros(first)
        if len(text) == 14 and text.isdecimal():  # as in a web archive's URLs
            text = f"{text[:8]}T{text[8:]}"
        instant = datetime.fromisoformat(text)
        return to_micros(instant) + (999_999 if end and not instant.microsecond else 0)
    except (ValueError, OverflowError):
        raise UsageError(
            f"{text!r} is not a date; write 2024, 2024-03, 2024-03-31 or 2024-03-31T12:00:00Z"
        ) from None


def _after(first: datetime, parts: int | None) -> datetime:
    if parts == 1:
        return first.replace(year=first.year + 1)
    if parts == 2:
        return (first + timedelta(days=31)).replace(day=1)
    return first + timedelta(days=1)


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


def by_class(coefficients: Sequence[float]) -> dict[str, float]:
    return {kind.key: value for kind, value in zip(BlockClass, coefficients, strict=True)}
