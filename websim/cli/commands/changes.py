import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from websim.cli import options
from websim.cli.files import write_file
from websim.cli.messages import counted, say
from websim.cli.output import print_rows
from websim.cli.passages import print_passages
from websim.cli.progress import progress
from websim.cli.tables import print_fields
from websim.core.rows import as_row
from websim.index import Index
from websim.search.changes.changes import KINDS, Changes, PageChange
from websim.search.overlap.difference import Difference

_CONTEXT = 80  # characters around a change
_MOST_SITES = 20


@click.command("changes")
@click.argument("page", required=False)
@options.pass_index()
@click.option("--from", "from_", metavar="DATE", help="When the earlier crawl had ended.")
@click.option("--to", metavar="DATE", help="When the later crawl had ended.  [default: now]")
@click.option(
    "--html",
    type=options.FILE,
    help="Also write a report with the changed words and both screenshots.",
)
@options.undated_filter_options
@options.format_option()
def command(
    page: str | None, index: Index, html: Path | None, format_: str, **arguments: Any
) -> None:
    """Say of every URL how it changed: added, gone, moved, rewritten, edited, redesigned or
    unchanged. With a PAGE, show the words that changed on that URL.

    Each URL counts as it was at the end of each DATE, such as 2024, 2024-03 or 2024-03-31. With a
    PAGE and no --from, its last two captures are compared.
    """
    with progress("Comparing", "URLs") as report:
        changes = index.changes(page=page, progress=report, **arguments)
        if page is not None and changes:
            _print_one(changes[0], changes.difference(changes[0].url), format_)
        else:
            _print_all(changes, format_)
        if html is not None:
            write_file(html, changes.html())


def _print_one(row: PageChange, difference: Difference, format_: str) -> None:
    if format_ != "table":
        passages = as_row(difference)["passages"]
        print_rows([as_row(row) | {"passages": passages}], format_, PageChange)
        return
    table = ["url", "change", "detail", "before", "after", "text_sim", "vis_sim"]
    fields = _with_detail(row)
    print_fields({key: fields[key] for key in table})
    if difference.removed or difference.added:
        print()
        print_passages(difference.abridged(_CONTEXT))


def _print_all(changes: Changes, format_: str) -> None:
    rows = map(_with_detail, changes) if format_ == "table" else changes
    print_rows(rows, format_, PageChange, ["change", "url", "detail"])
    sys.stdout.flush()
    sites = changes.by_site()
    for site, counts in list(sites.items())[:_MOST_SITES]:
        say(f"{site}: {_summary(counts)}")
    if len(sites) > _MOST_SITES:
        say(f"And {counted(len(sites) - _MOST_SITES, 'smaller site')}.")
    total = sum(map(Counter, sites.values()), Counter[str]())
    say(f"{counted(len(changes), 'URL')}: {_summary(total) or 'none has a page at either time'}.")


def _with_detail(change: PageChange) -> dict[str, Any]:
    return as_row(change) | {"detail": change.explanation()}


def _summary(counts: dict[str, int]) -> str:
    unasked = counts.get("not_crawled")
    notes = {"gone": f" ({unasked:,} not crawled again, so perhaps still there)"} if unasked else {}
    return ", ".join(
        f"{counts[kind]:,} {kind}{notes.get(kind, '')}" for kind in KINDS if counts.get(kind)
    )
