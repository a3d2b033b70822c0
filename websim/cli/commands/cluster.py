from pathlib import Path
from typing import Any

import click

from websim.cli import options
from websim.cli.files import write_file
from websim.cli.messages import counted, say
from websim.cli.output import print_rows
from websim.cli.progress import progress
from websim.index import Index


@click.command("cluster")
@options.pass_index()
@click.option(
    "--by", type=click.Choice(["both", "text", "look"]), default="both", show_default=True
)
@click.option("--min-size", default=3, show_default=True, help="Smaller groups are outliers.")
@click.option(
    "--threshold",
    type=float,
    metavar="0..1",
    help="Join groups down to this mean similarity, in place of the natural breaks.",
)
@click.option(
    "--summary/--pages",
    default=None,
    help="A row for each cluster, as in a table, or for each page, as in other formats.",
)
@click.option("--html", type=options.FILE, help="Also write a report with thumbnails.")
@options.filter_options
@options.wireframe_option
@options.format_option()
def command(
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
