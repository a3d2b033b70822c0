import sys
from typing import Any

import click

from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.output import print_rows
from websim.cli.sides import compared, sides_options, with_paths
from websim.core.rows import as_row
from websim.search.redirects.redirects import Redirects
from websim.search.redirects.rows import Redirect
from websim.search.redirects.rules import FORMATS
from websim.search.successors.deciding import SURE


@click.command("redirects")
@click.argument("sites", nargs=-1, metavar="[OLD NEW]")
@sides_options
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=SURE,
    show_default=True,
    metavar="0..1",
    help="Below this a row is doubtful, and gets no rule.",
)
@options.format_option(more=tuple(FORMATS))
def command(sites: tuple[str, ...], min_confidence: float, format_: str, **arguments: Any) -> None:
    """Say where each old URL that the new site lacks should lead, or write a web server's rules.

    OLD and NEW are folders or archives, and need no index. With --index they may be sources or URL
    prefixes that it holds, or --from and --to name two crawls. What was decided in the index's web
    interface then applies.
    """
    with compared("redirects", sites, arguments) as found:
        if format_ in FORMATS:
            rules = found.rules(format_, min_confidence)
            sys.stdout.write(rules.text)
            summary = rules.summary
        else:
            table = (with_paths(as_row(row), found.sides) for row in found)
            rows = table if format_ == "table" else found
            print_rows(rows, format_, Redirect, ["url", "to", "confidence", "reason"])
            summary = _summary(found, min_confidence)
        sys.stdout.flush()
        say(summary)


def _summary(found: Redirects, min_confidence: float) -> str:
    sure = [row for row in found if row.confidence >= min_confidence]
    moved = sum(row.to is not None for row in sure)
    errors = f" {len(found.unchecked):,} more gave only an error, and may still exist."
    return (
        f"The new site lacks {counted(len(found), 'URL')}: {moved:,} moved, {len(sure) - moved:,} "
        f"with no successor, {len(found) - len(sure):,} doubtful.{errors * bool(found.unchecked)}"
    )
