"""The calls that need no index."""

from typing import Unpack

from websim.core.arguments import Part, check_names
from websim.core.errors import UsageError
from websim.core.settings import RenderSettings, Scoring
from websim.indexer.build.loading import BrowserArguments, Loader
from websim.indexer.sources.inputs import Source
from websim.indexer.vectors.traits import LATEST
from websim.search.compare.comparing import Comparison, compare_pages
from websim.search.engine.arguments import ScoringArguments, scoring_from
from websim.search.engine.presets import AUTO
from websim.search.engine.searcher import Moment
from websim.search.inspection.inspecting import Inspection, inspect_page
from websim.search.inspection.wireframes import Wireframe, wireframe_of


class _CompareArguments(ScoringArguments, BrowserArguments):
    pass


def compare(
    a: Source,
    b: Source,
    *,
    part_a: Part | None = None,
    part_b: Part | None = None,
    live: bool = False,
    scripts: bool | None = None,
    viewport: tuple[int, int] | None = None,
    **arguments: Unpack[_CompareArguments],
) -> Comparison:
    """How alike the pages `a` and `b` are: files, `Html`, or with `live` URLs.

    With no index there are no term statistics, so MIDF is 1 for every term. `Index.compare` has
    them, and tells of parts. The scoring options are those of `Index.similar`, `scripts` and
    `viewport` those of `Index.add`, and the others those of `Index.open`.

    Returns a `Comparison`. Raises SourceError, PageError or BrowserError if a page does not render.
    """
    check_names(arguments, _CompareArguments)
    scoring = scoring_from(Scoring(), LATEST, arguments)
    if scoring.powers.keys() - {"text", "vis"} or arguments.get("preset") == AUTO:
        raise UsageError("links, meaning and the preset `auto` need an index; give --index")
    with Loader(None, arguments, _settings(scripts, viewport)) as loader:
        pages = loader.load(a, live), loader.load(b, live)
        return compare_pages(loader, pages, (part_a, part_b), Moment.without_index(scoring))


def inspect(
    page: Source,
    *,
    live: bool = False,
    scripts: bool | None = None,
    viewport: tuple[int, int] | None = None,
    **arguments: Unpack[BrowserArguments],
) -> Inspection:
    """Returns the `page`'s blocks and their classes, its visual attributes and its top terms.

    The options and errors are those of `compare`.
    """
    check_names(arguments, BrowserArguments)
    with Loader(None, arguments, _settings(scripts, viewport)) as loader:
        return inspect_page(loader, loader.load(page, live), Moment.without_index(Scoring()))


def wireframe(
    page: Source,
    *,
    live: bool = False,
    scripts: bool | None = None,
    viewport: tuple[int, int] | None = None,
    **arguments: Unpack[BrowserArguments],
) -> Wireframe:
    """Returns the `page` drawn from its boxes alone, with pseudo-words for its text.

    The options and errors are those of `compare`.
    """
    check_names(arguments, BrowserArguments)
    with Loader(None, arguments, _settings(scripts, viewport)) as loader:
        return wireframe_of(loader.load(page, live))


def _settings(scripts: bool | None, viewport: tuple[int, int] | None) -> RenderSettings:
    width, height = viewport or (RenderSettings.width, RenderSettings.height)
    return RenderSettings(width, height, scripts)
