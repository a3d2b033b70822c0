"""What `changes` and `redirects` share: two dates of an index, or OLD and NEW."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import websim
from websim.cli import options
from websim.cli.messages import say
from websim.cli.progress import progress
from websim.cli.status import Status
from websim.cli.summary import print_summary
from websim.core.filters import UndatedFilterArguments
from websim.indexer.build.loading import BrowserArguments
from websim.indexer.build.report import Report
from websim.indexer.store.folder import POINTER
from websim.search.sides import Sides, UnknownSideError

_READING = ("include", "exclude", "encoder", "scripts", "viewport")  # no index can apply these

sides_options = options.together(
    options.index_option(required=False),
    click.option("--from", "from_", metavar="DATE", help="When the earlier crawl had ended."),
    click.option("--to", metavar="DATE", help="When the later crawl had ended.  [default: now]"),
    options.undated_filter_options,
    click.option("--no-render", is_flag=True, help="Read only the markup of OLD and NEW: fast."),
    click.option(
        "--include", multiple=True, metavar="P", help="Only URLs that hold P; * is a wildcard."
    ),
    click.option("--exclude", multiple=True, metavar="P", help="No URL that holds P."),
    options.encoder_option,
    options.render_options,
    options.browser_options,
)


@contextlib.contextmanager
def compared(
    feature: str, sites: Sequence[str], arguments: dict[str, Any], **own: Any
) -> Iterator[Any]:
    """Yields the result of `Index.<feature>` or of `websim.<feature>`.

    `sites` are OLD and NEW, or none. `arguments` are those of `sides_options`, and `own` further
    ones for `Index`. If pages failed to be read, the command exits after the block.
    """
    given = {name: value for name, value in arguments.items() if value not in (None, ())}
    path = given.pop("path", None)
    for name in {"from_", "to", *UndatedFilterArguments.__annotations__} & given.keys():
        own[name] = given.pop(name)
    _check(sites, path, given, own)
    with contextlib.ExitStack() as stack:
        result, reports = None, list[Report]()
        if path and (not sites or _may_hold(path, sites, given)):
            browser = {
                name: given[name] for name in given.keys() & BrowserArguments.__annotations__
            }
            index = stack.enter_context(websim.Index.open(path, **browser))
            named = dict(zip(("old", "new"), sites, strict=False))
            try:
                with progress("Comparing", "URLs") as report:
                    result = getattr(index, feature)(**named, **own, progress=report)
            except UnknownSideError:
                if not _are_on_disk(sites):
                    raise
                say(f"note: {path} does not hold both sites, so they are read without it")
        if result is None:
            result = _without_index(feature, sites, given, own, reports)
        yield result
    if any(each.failed or each.warnings for each in reports):
        Status.SOME_PAGES_FAILED.exit()


def with_paths(row: dict[str, Any], sides: Sides) -> dict[str, Any]:
    """For a table, in which whole file URLs leave no room."""
    return {key: sides.shortened(v) if isinstance(v, str) else v for key, v in row.items()}


def _check(
    sites: Sequence[str], path: Path | None, given: dict[str, Any], own: dict[str, Any]
) -> None:
    if len(sites) not in (0, 2) or (sites and own.keys() & {"from_", "to"}):
        raise click.UsageError("Give either OLD and NEW, or --from and --index.")
    if not sites and path is None:
        raise click.UsageError("Give OLD and NEW, or --from and --index.")
    for name in () if sites else sorted(given.keys() & _READING):
        raise click.UsageError(f"--{name} is for reading OLD and NEW; leave it out with an index.")


def _may_hold(path: Path, sites: Sequence[str], given: dict[str, Any]) -> bool:
    """Files may have changed since they were indexed, so WEBSIM_INDEX never stands in for them."""
    if not (path / POINTER).exists() or given.keys() & _READING:
        return False
    source = click.get_current_context().get_parameter_source("path")
    return source is ParameterSource.COMMANDLINE or not _are_on_disk(sites)


def _are_on_disk(sites: Sequence[str]) -> bool:
    return all(Path(site).expanduser().exists() for site in sites)


def _without_index(
    feature: str,
    sites: Sequence[str],
    given: dict[str, Any],
    own: dict[str, Any],
    reports: list[Report],
) -> Any:
    for name in sorted(name for name, value in own.items() if value is not None):
        raise click.UsageError(
            f"--{name.replace('_', '-')} needs an index that holds both sites; "
            "without one, choose pages with --include and --exclude."
        )

    def summarise(report: Report) -> None:
        reports.append(report)
        print_summary(report)

    with progress("Reading") as report:
        return getattr(websim, feature)(*sites, **given, progress=report, on_report=summarise)
