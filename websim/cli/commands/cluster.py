from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.output import print_rows
from websim.cli.progress import progress
from websim.core.rows import as_row, row_keys

_SUMMARY_COLUMNS = ("cluster", "size", "terms", "typical_url", "title")


@click.command("cluster")
@options.index_option()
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
@click.option(
    "--html",
    "html_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write a report with thumbnails.",
)
@options.filter_options
@options.wireframe_option
@options.format_option()
def command(
    path: Path, summary: bool | None, html_file: Path | None, format_: str, **arguments: Any
) -> None:
    """Group the pages by text, look or both. A page in no cluster has the cluster -1."""
    from websim.search.clusters.clustering import Cluster, Member

    with websim.Index.open(path) as index, progress("Finding neighbours") as report:
        found = index.cluster(progress=report, **arguments)
    if format_ == "table" if summary is None else summary:
        print_rows(map(as_row, found.clusters), format_, row_keys(Cluster), _SUMMARY_COLUMNS)
    else:
        print_rows(map(as_row, found), format_, row_keys(Member), ("cluster", "url", "title"))
    clusters, outliers = (
        counted(len(found.clusters), "cluster"),
        counted(len(found.outliers), "outlier"),
    )
    say(f"{counted(len(found), 'page')}: {clusters} and {outliers}.")
    if len(found) and not found.clusters:
        say("No group of pages is alike enough. Try another --by, or a lower --min-size.")
    if html_file is not None:
        html_file.write_text(found.html(), encoding="utf-8", errors="replace")
        say(f"Wrote {html_file}.")
