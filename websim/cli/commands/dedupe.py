from typing import Any

import click

from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.output import print_rows
from websim.cli.progress import progress
from websim.index import Index
from websim.search.duplicates.deduping import OVERLAP, Decision


@click.command("dedupe")
@options.pass_index()
@click.option(
    "--overlap",
    default=OVERLAP,
    show_default=True,
    metavar="0..1",
    help="The share of a page's main text that a kept page must have too.",
)
@options.filter_options
@options.format_option()
def command(index: Index, format_: str, **arguments: Any) -> None:
    """Say of every page whether to keep it, or which kept page it repeats. Removes nothing.

    Each kept page is followed by its duplicates. Of a group, the canonical page is kept, else the
    fullest, else the one with the plainest URL.
    """
    with progress("Comparing texts") as report:
        decisions = index.dedupe(progress=report, **arguments)
    table = ["keep", "overlap", "url", "title"]
    print_rows(decisions, format_, Decision, table)
    repeated = [decision.duplicate_of for decision in decisions if not decision.keep]
    kept, groups = len(decisions) - len(repeated), counted(len(set(repeated)), "group")
    say(
        f"{counted(len(decisions), 'page')}: keep {kept:,}, "
        f"and drop {counted(len(repeated), 'duplicate')} in {groups}."
    )
