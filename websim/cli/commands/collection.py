"""The commands that go through all pages."""

from pathlib import Path
from typing import Any

import click

from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.options import flag, option
from websim.cli.output import print_rows, write_file
from websim.cli.progress import progress
from websim.cli.tables import print_passages, readable
from websim.index import Index
from websim.search.contents.records import Record


@click.command
@options.pass_index()
@click.option(
    "--by", type=click.Choice(["both", "text", "look"]), default="both", show_default=True
)
@option("--min-size", "Smaller groups are outliers.", default=3)
@option(
    "--threshold 0..1",
    "Join groups down to this mean similarity, in place of the natural breaks.",
    float,
)
@flag(
    "--summary/--pages",
    "A row for each cluster, as in a table, or for each page, as in other formats.",
    default=None,
)
@option("--html", "Also write a report with thumbnails.", options.FILE)
@options.filter_options
@options.wireframe_option
@options.format_option()
def cluster(
    index: Index, summary: bool | None, html: Path | None, format_: str, **arguments: Any
) -> None:
    """Group the pages by text, look or both. A page in no cluster has the cluster -1."""
    from websim.search.clusters.clustering import Cluster, Member

    with progress("Finding neighbours") as report:
        found = index.cluster(progress=report, **arguments)
    if format_ == "table" if summary is None else summary:
        label = "name" if found.by == "look" else "terms"
        columns = ("cluster", "size", label, "typical_url", "title")
        print_rows(found.clusters, format_, Cluster, columns)
    else:
        print_rows(found, format_, Member, ("cluster", "url", "title"))
    clusters = counted(len(found.clusters), "cluster")
    outliers = counted(len(found.outliers), "outlier")
    say(f"{counted(len(found), 'page')}: {clusters} and {outliers}.")
    if len(found) and not found.clusters:
        say("No group of pages is alike enough. Try another --by, or a lower --min-size.")
    if html is not None:
        write_file(html, found.html())


@click.command
@options.pass_index()
@option(
    "--prefer PATTERN",
    "Of copies, keep the one whose URL matches, such as /en/. The first pattern wins.",
    multiple=True,
)
@option(
    "--overlap 0..1",
    "Drop a page on the same subject if a kept page has this share of its main text, "
    "whatever the rest says.",
    float,
)
@flag("--explain", "Add the words that differ from the kept page.")
@options.filter_options
@options.format_option()
def dedupe(index: Index, format_: str, **arguments: Any) -> None:
    """Say of every page whether to keep it, or which kept page it repeats. Removes nothing.

    A page is dropped only if it has nothing of its own to say. Each kept page is followed by its
    duplicates. Of a group, a live URL is kept, then the preferred page, the canonical one, the
    fullest, and the one whose URL fits its language and is plainest.
    """
    from websim.search.duplicates.deduping import Decision

    with progress("Comparing texts") as report:
        decisions = index.dedupe(progress=report, **arguments)
    print_rows(decisions, format_, Decision, ["keep", "reason", "overlap", "url", "title"])
    for decision in decisions if format_ == "table" else ():
        if decision.passages:
            kept_url, url = readable(decision.duplicate_of_url or ""), readable(decision.url)
            print(f"\n[-{kept_url}-] {{+{url}+}}")
            print_passages(decision.passages)
    repeated = [decision.duplicate_of for decision in decisions if not decision.keep]
    kept, groups = len(decisions) - len(repeated), counted(len(set(repeated)), "group")
    say(
        f"{counted(len(decisions), 'page')}: keep {kept:,}, "
        f"and drop {counted(len(repeated), 'duplicate')} in {groups}."
    )


@click.command
@options.pass_index()
@flag("--all-captures", "Not only the latest capture of each URL.")
@flag("--kept", "Leave out the pages that `dedupe` drops.")
@option("--prefer PATTERN", "With --kept, as for `dedupe`.", multiple=True)
@flag("--markdown", "Add the title and content as Markdown.")
@options.filter_options
@options.format_option("jsonl")
def export(index: Index, format_: str, **arguments: Any) -> None:
    """Print one row for each page, with its main text."""
    table = ["id", "captured_at", "site", "url", "title"]
    print_rows(index.export(**arguments), format_, Record, table)
