import itertools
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
from websim.cli.sides import compared, sides_options, with_paths
from websim.cli.tables import print_fields
from websim.core.rows import as_row
from websim.search.changes.comparing import KINDS
from websim.search.changes.differing import PageDifference
from websim.search.changes.results import Changes, PageChange
from websim.search.overlap.difference import Passage

_CONTEXT = 80  # characters around a change
_MOST_SITES = 20


@click.command("changes")
@click.argument("names", nargs=-1, metavar="[PAGE | OLD NEW]")
@sides_options
@click.option(
    "--html",
    type=options.FILE,
    help="Also write a report with the changed words and both screenshots.",
)
@options.format_option()
def command(names: tuple[str, ...], html: Path | None, format_: str, **arguments: Any) -> None:
    """Say of every URL how it changed: added, gone, moved, rewritten, edited, redesigned,
    unchanged or unchecked. With a PAGE, show what changed on that URL.

    OLD and NEW are two folders or archives, and need no index. In an index, each URL counts as it
    was at the end of each DATE, such as 2024, 2024-03 or 2024-03-31. With a PAGE and no --from, its
    last two captures are compared.
    """
    page, sites = (names[0], ()) if len(names) == 1 else (None, names)
    with compared("changes", sites, arguments, page=page) as changes:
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
            urls = Passage("removed", f"{each.before} "), Passage("added", each.after or "")
            label = Passage("same", f"{what} {each.text}".rstrip() + ": ")
            print_passages([label, *itertools.compress(urls, (each.before, each.after))])


def _print_all(changes: Changes, format_: str) -> None:
    table = (with_paths(_with_detail(row), changes.sides) for row in changes)
    print_rows(
        table if format_ == "table" else changes, format_, PageChange, ["change", "url", "detail"]
    )
    sys.stdout.flush()
    sites, frames = changes.by_site(), {frame.site: frame for frame in changes.frames}
    for site, counts in list(sites.items())[:_MOST_SITES]:
        say(f"{site}: {_summary(counts)}")
        if site in frames:
            say(f"  {frames[site].explanation()}")
    if len(sites) > _MOST_SITES:
        say(f"And {counted(len(sites) - _MOST_SITES, 'smaller site')}.")
    total = sum(map(Counter, sites.values()), Counter[str]())
    say(f"{counted(len(changes), 'URL')}: {_summary(total) or 'none has a page at either time'}.")


def _with_detail(change: PageChange) -> dict[str, Any]:
    return as_row(change) | {"detail": change.explanation()}


def _summary(counts: dict[str, int]) -> str:
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in KINDS if counts.get(kind))
