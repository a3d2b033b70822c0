"""The commands that compare two states of a site: two dates of an index, or OLD and NEW."""

import contextlib
import itertools
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import websim
from websim.cli import options
from websim.cli.commands.index import print_summary
from websim.cli.messages import Status, counted, say
from websim.cli.options import flag, option
from websim.cli.output import print_rows, write_file
from websim.cli.progress import progress
from websim.cli.tables import print_fields, print_passages, readable
from websim.core.filters import UndatedFilterArguments
from websim.core.rows import as_row
from websim.indexer.build.report import Report
from websim.indexer.store.folder import POINTER
from websim.search.changes.comparing import KINDS
from websim.search.changes.differing import PageDifference
from websim.search.changes.results import Changes, PageChange
from websim.search.overlap.difference import Passage
from websim.search.redirects.redirects import Redirects
from websim.search.redirects.rows import Redirect
from websim.search.redirects.rules import FORMATS
from websim.search.sides import Sides, UnknownSideError
from websim.search.successors.deciding import SURE

_CONTEXT = 80  # characters around a change
_MOST_SITES = 20
_READING = ("include", "exclude", "encoder", "scripts", "viewport")  # no index can apply these

_sides_options = options.together(
    options.index_option(required=False),
    click.option("--from", "from_", metavar="DATE", help="When the earlier crawl had ended."),
    option("--to DATE", "When the later crawl had ended.  [default: now]"),
    options.undated_filter_options,
    flag("--no-render", "Read only the markup of OLD and NEW: fast."),
    options.include_options,
    options.encoder_option,
    options.render_options,
    options.browser_options,
)


@click.command
@click.argument("names", nargs=-1, metavar="[PAGE | OLD NEW]")
@_sides_options
@option("--html", "Also write a report with the changed words and both screenshots.", options.FILE)
@options.format_option()
def changes(names: tuple[str, ...], html: Path | None, format_: str, **arguments: Any) -> None:
    """Say of every URL how it changed: added, gone, moved, rewritten, edited, redesigned,
    unchanged or unchecked. With a PAGE, show what changed on that URL.

    OLD and NEW are two folders or archives, and need no index. In an index, each URL counts as it
    was at the end of each DATE, such as 2024, 2024-03 or 2024-03-31. With a PAGE and no --from, its
    last two captures are compared.
    """
    page, sites = (names[0], ()) if len(names) == 1 else (None, names)
    with _compared("changes", sites, arguments, page=page) as changes:
        if page is not None and changes:
            _print_one(changes[0], changes.difference(changes[0].url), format_)
        else:
            _print_all(changes, format_)
        if html is not None:
            write_file(html, changes.html())


def _print_one(row: PageChange, difference: PageDifference, format_: str) -> None:
    if format_ != "table":
        found = as_row(difference)
        more = {key: found[key] for key in ("passages", "links", "pictures")}
        print_rows([as_row(row) | more], format_, PageChange)
        return
    table = ["url", "change", "detail", "frame", "before", "before_at", "after", "after_at"]
    fields = _with_detail(row)
    print_fields(
        {key: fields[key] for key in (*table, "text_sim", "vis_sim") if fields[key] is not None}
    )
    if any(passage.kind != "same" for passage in difference.passages) and row.change != "unchecked":
        print()
        print_passages(difference.abridged(_CONTEXT))
    for what, replaced in (("link", difference.links), ("picture", difference.pictures)):
        for each in replaced:
            before, after = readable(each.before or ""), readable(each.after or "")
            urls = Passage("removed", f"{before} "), Passage("added", after)
            label = Passage("same", f"{what} {each.text}".rstrip() + ": ")
            print_passages([label, *itertools.compress(urls, (before, after))])


def _print_all(changes: Changes, format_: str) -> None:
    table = (_with_paths(_with_detail(row), changes.sides) for row in changes)
    print_rows(
        table if format_ == "table" else changes, format_, PageChange, ["change", "url", "detail"]
    )
    sys.stdout.flush()
    sites, frames = changes.by_site(), {frame.site: frame for frame in changes.frames}
    for site, counts in list(sites.items())[:_MOST_SITES]:
        say(f"{site}: {_by_kind(counts)}")
        if site in frames:
            say(f"  {frames[site].explanation()}")
    if len(sites) > _MOST_SITES:
        say(f"And {counted(len(sites) - _MOST_SITES, 'smaller site')}.")
    total = sum(map(Counter, sites.values()), Counter[str]())
    say(f"{counted(len(changes), 'URL')}: {_by_kind(total) or 'none has a page at either time'}.")


def _with_detail(change: PageChange) -> dict[str, Any]:
    return as_row(change) | {"detail": change.explanation()}


def _by_kind(counts: dict[str, int]) -> str:
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in KINDS if counts.get(kind))


@click.command
@click.argument("sites", nargs=-1, metavar="[OLD NEW]")
@_sides_options
@option(
    "--min-confidence 0..1",
    "Below this a row is doubtful, and gets no rule.",
    click.FloatRange(0, 1),
    default=SURE,
)
@options.format_option(more=tuple(FORMATS))
def redirects(
    sites: tuple[str, ...], min_confidence: float, format_: str, **arguments: Any
) -> None:
    """Say where each old URL that the new site lacks should lead, or write a web server's rules.

    OLD and NEW are folders or archives, and need no index. With --index they may be sources or URL
    prefixes that it holds, or --from and --to name two crawls. What was decided in the index's web
    interface then applies.
    """
    with _compared("redirects", sites, arguments) as found:
        if format_ in FORMATS:
            rules = found.rules(format_, min_confidence)
            sys.stdout.write(rules.text)
            summary = rules.summary
        else:
            table = (_with_paths(as_row(row), found.sides) for row in found)
            rows = table if format_ == "table" else found
            print_rows(rows, format_, Redirect, ["url", "to", "confidence", "reason"])
            summary = _redirects_summary(found, min_confidence)
        sys.stdout.flush()
        say(summary)


def _redirects_summary(found: Redirects, min_confidence: float) -> str:
    sure = [row for row in found if row.confidence >= min_confidence]
    moved = sum(row.to is not None for row in sure)
    errors = f" {len(found.unchecked):,} more gave only an error, and may still exist."
    return (
        f"The new site lacks {counted(len(found), 'URL')}: {moved:,} moved, {len(sure) - moved:,} "
        f"with no successor, {len(found) - len(sure):,} doubtful.{errors * bool(found.unchecked)}"
    )


@contextlib.contextmanager
def _compared(
    feature: str, sites: Sequence[str], arguments: dict[str, Any], **own: Any
) -> Iterator[Any]:
    """Yields the result of `Index.<feature>` or of `websim.<feature>`.

    `sites` are OLD and NEW, or none. `arguments` are those of `_sides_options`, and `own` further
    ones for `Index`. If pages failed to be read, the command exits after the block.
    """
    given = {name: value for name, value in arguments.items() if value not in (None, ())}
    path = given.pop("path", None)
    for name in {"from_", "to", *UndatedFilterArguments.__annotations__} & given.keys():
        own[name] = given.pop(name)
    if len(sites) not in (0, 2) or (sites and own.keys() & {"from_", "to"}):
        raise click.UsageError("Give either OLD and NEW, or --from and --index.")
    if not sites and path is None:
        raise click.UsageError("Give OLD and NEW, or --from and --index.")
    for name in () if sites else sorted(given.keys() & _READING):
        raise click.UsageError(f"--{name} is for reading OLD and NEW; leave it out with an index.")

    if path and (not sites or _may_hold(path, sites, given)):
        named = dict(zip(("old", "new"), sites, strict=False))
        with options.open_index(path, False, dict(given)) as index:
            try:
                with progress("Comparing", "URLs") as report:
                    result = getattr(index, feature)(**named, **own, progress=report)
            except UnknownSideError:
                if not _are_on_disk(sites):
                    raise
                say(f"note: {path} does not hold both sites, so they are read without it")
            else:
                yield result
                return

    for name in sorted(name for name, value in own.items() if value is not None):
        raise click.UsageError(
            f"--{name.replace('_', '-')} needs an index that holds both sites; "
            "without one, choose pages with --include and --exclude."
        )
    reports: list[Report] = []

    def summarise(report: Report) -> None:
        reports.append(report)
        print_summary(report)

    with progress("Reading") as report:
        result = getattr(websim, feature)(*sites, **given, progress=report, on_report=summarise)
    yield result
    if any(each.failed or each.warnings for each in reports):
        Status.SOME_PAGES_FAILED.exit()


def _with_paths(row: dict[str, Any], sides: Sides) -> dict[str, Any]:
    """For a table, in which whole file URLs leave no room."""
    return {key: sides.shortened(v) if isinstance(v, str) else v for key, v in row.items()}


def _may_hold(path: Path, sites: Sequence[str], given: dict[str, Any]) -> bool:
    """Files may have changed since they were indexed, so WEBSIM_INDEX never stands in for them."""
    if not (path / POINTER).exists() or given.keys() & _READING:
        return False
    source = click.get_current_context().get_parameter_source("path")
    return source is ParameterSource.COMMANDLINE or not _are_on_disk(sites)


def _are_on_disk(sites: Sequence[str]) -> bool:
    return all(Path(site).expanduser().exists() for site in sites)
