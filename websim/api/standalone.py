"""The calls that need no index."""

from typing import TYPE_CHECKING, Unpack

from websim.api.arguments import ScoringArguments, check_names, scoring_from
from websim.api.comparing import Part, compare_pages
from websim.api.loading import BrowserArguments, Loader
from websim.api.results import Comparison
from websim.core.settings import RenderSettings, Scoring
from websim.indexer.sources.inputs import Source

if TYPE_CHECKING:
    from websim.api.inspecting import Inspection
    from websim.api.layouts import Wireframe


class _CompareArguments(ScoringArguments, BrowserArguments):
    pass


def compare(
    a: Source,
    b: Source,
    *,
    part_a: Part = None,
    part_b: Part = None,
    live: bool = False,
    scripts: bool | None = None,
    viewport: tuple[int, int] | None = None,
    **arguments: Unpack[_CompareArguments],
) -> Comparison:
    """How alike two pages are: files, `Html`, or with `live` URLs.

    With no index there are no term statistics, so MIDF is 1 for every term. `Index.compare` has
    them, and tells of parts. The scoring options are those of `Index.similar`, and the others
    those of `Index.open`.
    """
    check_names(arguments, _CompareArguments)
    scoring = scoring_from(Scoring(), arguments)
    with Loader(None, arguments, _settings(scripts, viewport)) as loader:
        pages = loader.load(a, live), loader.load(b, live)
        return compare_pages(loader, pages, (part_a, part_b), scoring, None)


def inspect(
    page: Source,
    *,
    live: bool = False,
    scripts: bool | None = None,
    viewport: tuple[int, int] | None = None,
    **arguments: Unpack[BrowserArguments],
) -> "Inspection":
    """A page's blocks and their classes, its visual attributes and its top terms."""
    from websim.api.inspecting import inspect_page

    check_names(arguments, BrowserArguments)
    with Loader(None, arguments, _settings(scripts, viewport)) as loader:
        return inspect_page(loader, page, live, Scoring(), None)


def wireframe(
    page: Source,
    *,
    live: bool = False,
    scripts: bool | None = None,
    viewport: tuple[int, int] | None = None,
    **arguments: Unpack[BrowserArguments],
) -> "Wireframe":
    """A page drawn from its boxes alone, with pseudo-words for its text."""
    from websim.api.layouts import wireframe_of

    check_names(arguments, BrowserArguments)
    with Loader(None, arguments, _settings(scripts, viewport)) as loader:
        return wireframe_of(loader.load(page, live))


def _settings(scripts: bool | None, viewport: tuple[int, int] | None) -> RenderSettings:
    width, height = viewport or (RenderSettings.width, RenderSettings.height)
    return RenderSettings(width, height, scripts)
