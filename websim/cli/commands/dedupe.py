from typing import Any

import click

from websim.cli import options
from websim.cli.messages import counted, one_line, say
from websim.cli.output import print_rows
from websim.cli.passages import print_passages
from websim.cli.progress import progress
from websim.index import Index
from websim.search.duplicates.deduping import Decision


@click.command("dedupe")
@options.pass_index()
@click.option(
    "--prefer",
    multiple=True,
    metavar="PATTERN",
    help="Of copies, keep the one whose URL matches, such as /en/. The first pattern wins.",
)
@click.option(
    "--overlap",
    type=float,
    metavar="0..1",
    help="Drop a page on the same subject if a kept page has this share of its main text, "
    "whatever the rest says.",
)
@click.option("--explain", is_flag=True, help="Add the words that differ from the kept page.")
@options.filter_options
@options.format_option()
def command(index: Index, format_: str, **arguments: Any) -> None:
    """Say of every page whether to keep it, or which kept page it repeats. Removes nothing.

    A page is dropped only if it has nothing of its own to say. Each kept page is followed by its
    duplicates. Of a group, a live URL is kept, then the preferred page, the canonical one, the
    fullest, and the one whose URL fits its language and is plainest.
    """
    with progress("Comparing texts") as report:
        decisions = index.dedupe(progress=report, **arguments)
    print_rows(decisions, format_, Decision, ["keep", "reason", "overlap", "url", "title"])
    for decision in decisions if format_ == "table" else ():
        if decision.passages:
            print(
                f"\n[-{one_line(decision.duplicate_of_url or '')}-] {{+{one_line(decision.url)}+}}"
            )
            print_passages(decision.passages)
    repeated = [decision.duplicate_of for decision in decisions if not decision.keep]
    kept, groups = len(decisions) - len(repeated), counted(len(set(repeated)), "group")
    say(
        f"{counted(len(decisions), 'page')}: keep {kept:,}, "
        f"and drop {counted(len(repeated), 'duplicate')} in {groups}."
    )
