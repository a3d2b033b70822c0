"""The filters that choose pages. The command line, HTTP and Python all take them from here."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, NamedTuple, Self, TypedDict

from websim.core.arguments import Names, When, as_tuple, micros_of
from websim.core.errors import UsageError
from websim.core.identity import site_of, url_prefixes
from websim.core.kinds import PageKind
from websim.core.meta import GivenMeta, pairs_of


class Filter(NamedTuple):
    metavar: str
    help: str
    parse: Callable[[Any], Any]  # from what a user gives to what the search compares
    repeatable: bool = True
    type: type = str  # of one value on the command line or in a URL


def _sites(names: Names) -> tuple[str, ...]:
    """A site may be given as any host or URL within it. A folder's name stands as it is."""
    given = as_tuple(names)
    domains = (site_of(name if "://" in name else f"http://{name}") for name in given)
    return tuple(dict.fromkeys([*given, *filter(None, domains)]))


def _listed(names: Names) -> list[str]:
    return [name.strip().lower() for each in as_tuple(names) for name in each.split(",")]


def _kinds(names: Names) -> tuple[str, ...]:
    kinds = tuple(re.sub("[- ]", "_", name) for name in _listed(names))
    for name in set(kinds) - set(PageKind):
        raise UsageError(f"there is no kind {name!r}; choose from {', '.join(PageKind)}")
    return kinds


def _languages(tags: Names) -> tuple[str, ...]:
    codes = []
    for tag in _listed(tags):
        if not (found := re.fullmatch(r"([a-z]{2,3})(?:[-_].*)?", tag)):
            raise UsageError(f"{tag!r} is no language code; give one such as en, de or zh")
        codes.append(found[1])
    return tuple(codes)


def _prefixes(prefixes: Names) -> tuple[str, ...]:
    return tuple(spelling for prefix in as_tuple(prefixes) for spelling in url_prefixes(prefix))


def _labels(given: GivenMeta) -> tuple[tuple[str, str], ...]:
    return tuple(pairs_of(given))


def _share(text: str) -> Filter:
    return Filter("0..1", text, float, repeatable=False, type=float)


def _date(text: str, end: bool) -> Filter:
    return Filter("DATE", text, partial(micros_of, end=end), repeatable=False)


class UndatedFilterArguments(TypedDict, total=False):
    site: Annotated[Names, Filter("SITE", "Only pages of this site.", _sites)]
    exclude_site: Annotated[Names, Filter("SITE", "No page of this site.", _sites)]
    flag: Annotated[Names, Filter("FLAG", "Only pages with this flag.", as_tuple)]
    exclude_flag: Annotated[
        Names, Filter("FLAG", "No page with this flag, such as `unstyled`.", as_tuple)
    ]
    min_image_share: Annotated[
        float, _share("Images cover at least this share of the first screen.")
    ]
    max_image_share: Annotated[
        float, _share("Images cover at most this share of the first screen.")
    ]
    kind: Annotated[Names, Filter("KIND", f"One of {', '.join(PageKind)}.", _kinds)]
    language: Annotated[
        Names, Filter("CODE", "Only pages in this language, such as en.", _languages)
    ]
    url_prefix: Annotated[Names, Filter("URL", "Only URLs that begin so.", _prefixes)]
    where: Annotated[GivenMeta | None, Filter("KEY=VALUE", "Only pages with this label.", _labels)]


class FilterArguments(UndatedFilterArguments, total=False):
    at: Annotated[When | None, _date("Each URL as it was then.", end=True)]
    since: Annotated[When | None, _date("Every capture from then on.", end=False)]
    until: Annotated[When | None, _date("Every capture up to then.", end=True)]


def declared(arguments: Any = FilterArguments) -> dict[str, Filter]:
    return {name: hint.__metadata__[0] for name, hint in arguments.__annotations__.items()}


_DECLARED = declared()


class Filters(dict[str, Any]):
    """The parsed value of each filter that is set. It is a key of caches, so never change one.

    Without a date, only each URL's latest capture passes. `since` and `until` admit every capture
    between them, both included. `at` admits each URL as it was at that time.
    """

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From a call's keyword arguments, which may hold others too."""
        parsed = {
            name: _DECLARED[name].parse(value)
            for name, value in given.items()
            if name in _DECLARED and value is not None
        }
        least, most = parsed.get("min_image_share", 0), parsed.get("max_image_share", 1)
        if not 0 <= least <= most <= 1:
            raise UsageError(
                f"the image share is to lie from {least} to {most}; give numbers from 0 to 1, the "
                "smaller first"
            )
        if "since" in parsed and "until" in parsed and parsed["since"] > parsed["until"]:
            raise UsageError("`since` is later than `until`, so no page can match; swap them")
        return cls({name: value for name, value in parsed.items() if value != ()})

    def adding(self, name: str, value: str) -> "Filters":
        """These, with one more value for a repeatable filter."""
        return Filters(self | {name: (*self.get(name, ()), value)})

    def rendered(self) -> "Filters":
        """These, and only the pages that have a look."""
        return self.adding("exclude_flag", "unrendered")

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))
