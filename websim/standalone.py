"""The calls that need no index."""

from typing import TYPE_CHECKING, Unpack

from websim.core.arguments import Name, Part, check_names
from websim.core.errors import UsageError
from websim.core.filters import Filters
from websim.core.settings import RenderSettings
from websim.indexer.build.loading import BrowserArguments, Loader, PageRef
from websim.indexer.store.reader import Reader
from websim.indexer.store.settings import IndexSettings
from websim.search.compare.comparing import Comparison, compare_pages
from websim.search.engine.arguments import ScoringArguments
from websim.search.engine.exponents import Exponents
from websim.search.engine.presets import AUTO
from websim.search.inspection.inspecting import Inspection, inspect_page
from websim.search.inspection.wireframes import Wireframe, wireframe_of

if TYPE_CHECKING:
    from websim.search.changes.results import Changes
    from websim.search.redirects.redirects import Redirects
    from websim.two_sources import SourcesArguments


class _CompareArguments(ScoringArguments, BrowserArguments):
    pass


def compare(
    a: PageRef,
    b: PageRef,
    *,
    part_a: Part | None = None,
    part_b: Part | None = None,
    live: bool = False,
    scripts: bool | None = None,
    viewport: tuple[int, int] | None = None,
    **arguments: Unpack[_CompareArguments],
) -> Comparison:
    """How alike the pages `a` and `b` are: files, `Html`, `Screenshot`, or with `live` URLs.

    With no index there are no term statistics, so MIDF is 1 for every term. `Index.compare` has
    them, and tells of parts. The scoring options are those of `Index.similar`, `scripts` and
    `viewport` those of `Index.add`, and the others those of `Index.open`.

    Returns a `Comparison`. Raises SourceError, PageError or BrowserError if a page does not render.
    """
    check_names(arguments, _CompareArguments)
    if any(map(arguments.get, ("link_power", "meaning_power"))) or arguments.get("preset") == AUTO:
        raise UsageError("links, meaning and the preset `auto` need an index; give --index")
    reader = _reader(scripts, viewport)
    scoring = {k: v for k, v in arguments.items() if k not in BrowserArguments.__annotations__}
    exponents = Exponents(reader, scoring)
    with Loader(arguments) as loader:
        pages = loader.load(reader, a, live), loader.load(reader, b, live)
        return compare_pages(reader, pages, (part_a, part_b), exponents.for_pair(*pages))


def inspect(
    page: PageRef,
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
    reader = _reader(scripts, viewport)
    with Loader(arguments) as loader:
        return inspect_page(reader, loader.load(reader, page, live))


def wireframe(
    page: PageRef,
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
    with Loader(arguments) as loader:
        return wireframe_of(loader.load(_reader(scripts, viewport), page, live))


def changes(old: Name, new: Name, **arguments: "Unpack[SourcesArguments]") -> "Changes":
    """How each page changed from the folder or archive `old` to `new`. Files pair by their path.

    The options are those of `Index.add` and `Index.open`, and `on_report` gets the `Report` of
    reading each. Returns `Changes`. Raises SourceError if one is missing or holds no page.
    """
    from websim.search.changes.changes import changes
    from websim.two_sources import TwoSources

    both = TwoSources(old, new, arguments)
    with both.reader() as reader:
        return changes(reader, both.reader, both.sides, progress=arguments.get("progress"))


def redirects(old: Name, new: Name, **arguments: "Unpack[SourcesArguments]") -> "Redirects":
    """Where each page of the folder or archive `old` went in `new`.

    The options are those of `Index.add` and `Index.open`. `on_report` is called with the `Report`
    of each source.

    Returns `Redirects`, as `Index.redirects` does. Raises SourceError if a source is missing or
    holds no page.
    """
    from websim.search.redirects.redirects import redirects
    from websim.two_sources import TwoSources

    sources = TwoSources(old, new, arguments)
    with sources.reader() as reader:
        return redirects(reader, sources.sides, Filters(), arguments.get("progress"))


def _reader(scripts: bool | None, viewport: tuple[int, int] | None) -> Reader:
    width, height = viewport or (RenderSettings.width, RenderSettings.height)
    return Reader.without_index(IndexSettings(RenderSettings(width, height, scripts)))
