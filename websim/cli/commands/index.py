import contextlib
import json
import shlex
import tempfile
from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.output import print_record, print_rows
from websim.cli.progress import progress
from websim.cli.status import Status
from websim.cli.summary import print_summary
from websim.core.errors import SourceError
from websim.core.rows import as_row
from websim.indexer.build.report import Outcome


@click.command("index")
@click.argument("sources", nargs=-1, metavar="SOURCE...")
@options.index_option(required=False)
@click.option(
    "--dry-run", is_flag=True, help="List what would be indexed or skipped; write nothing."
)
@click.option("--sample", type=int, metavar="N", help="Take only N pages, the same each time.")
@click.option(
    "--include", multiple=True, metavar="P", help="Only URLs that hold P; * is a wildcard."
)
@click.option("--exclude", multiple=True, metavar="P", help="No URL that holds P.")
@click.option("--site", metavar="NAME", help="The site of all these pages.")
@click.option("--frames", is_flag=True, help="Take the frames in an archive or HAR as pages too.")
@click.option("--meta", multiple=True, metavar="KEY=VALUE", help="Label these pages; repeatable.")
@click.option(
    "--no-render", is_flag=True, help="Read only the markup: fast, with no browser and no look."
)
@click.option("--phone", is_flag=True, help="Keep a phone's layout of all these pages, for match.")
@click.option("--parts", is_flag=True, help="Also store forms, tables, cards and menus.")
@options.encoder_option
@click.option(
    "--replay-url",
    metavar="PATTERN",
    help="Where a capture opens, such as http://localhost:8080/crawl/{timestamp}/{url}.",
)
@click.option("--retry-failed", is_flag=True, help="Try again what failed or was skipped before.")
@options.shards_option
@click.option(
    "--scheduler", metavar="local|ADDRESS", help="Render on the workers of a Dask cluster."
)
# It has no effect, and is accepted so that scripts written for 0.1 still run.
@click.option("--workers-write", is_flag=True, hidden=True, expose_value=False)
@options.render_options
@click.option("--depth", type=int, metavar="N", help="Crawl: follow links N steps from live URLs.")
@click.option(
    "--max-pages", type=int, metavar="N", help="Crawl: stop after N pages. [default: 1000]"
)
@click.option(
    "--same-site/--any-site", default=None, help="Crawl: stay on the site, as by default."
)
@click.option("--robots/--no-robots", default=None, help="Crawl: obey robots.txt, as by default.")
@click.option("--sitemaps", flag_value=True, default=None, help="Crawl: read the sitemaps too.")
@click.option(
    "--delay", type=float, metavar="SECONDS", help="Between pages of a host; 1 in a crawl."
)
@click.option("--user-agent", metavar="TEXT", help="For live pages.")
@click.option("--save-warc", metavar="FILE", help="Append what is fetched to this WARC.")
@options.browser_options
@options.wait_option
@options.format_option()
def command(sources: tuple[str, ...], path: Path | None, format_: str, **arguments: Any) -> None:
    """Add or update pages. Safe to run again: it goes on where it stopped.

    A SOURCE is a folder of saved pages, an HTML, WARC, ARC, WACZ, MHTML or HAR file, a JSON Lines
    or Parquet file with the columns url and html, a list of URLs, a URL, or - for stdin. Any option
    marked "Crawl" makes it follow links.

    So is a screenshot (PNG, JPEG or WebP), or a folder or zip file of them. Where that holds an
    HTML page too, only pictures that are named after a URL are screenshots.
    """
    if not sources and arguments["replay_url"] is None:
        raise click.UsageError("Missing argument 'SOURCE...'.")
    with contextlib.ExitStack() as stack:
        if arguments["dry_run"] and not (path and path.is_dir() and any(path.iterdir())):
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if path is None:
            raise click.UsageError("Missing option '--index'.")
        index = stack.enter_context(options.open_index(path, True, arguments))
        if arguments["dry_run"]:
            _dry_run(index, sources, format_, arguments)
            return

        with progress("Indexing") as report_progress:
            report = index.add(*sources, progress=report_progress, **arguments)
        if not sources:
            say(f"Saved the replay URL of {path}.")
            return
        print_summary(report)
        if not (len(index) or report.gone):
            raise SourceError("no page could be indexed, for the reasons above; check the sources")
        if report.failed:
            say(
                f"`websim info --failures --index {shlex.quote(str(path))}` lists them all, "
                "and --retry-failed tries them again."
            )
        say(f"{path} holds {counted(len(index), 'page')}.")
    if format_ != "table":
        print_record(report, format_)
    if report.failed or report.warnings:
        Status.SOME_PAGES_FAILED.exit()


def _dry_run(
    index: websim.Index, sources: tuple[str, ...], format_: str, arguments: dict[str, Any]
) -> None:
    """The outcomes wait in a file, since a crawl may hold more than memory does."""
    with tempfile.TemporaryFile("w+") as rows:

        def keep(outcome: Outcome) -> None:
            print(json.dumps(as_row(outcome)), file=rows)

        with progress("Reading") as report_progress:
            report = index.add(*sources, progress=report_progress, on_page=keep, **arguments)
        rows.seek(0)
        table = ["status", "reason", "captured_at", "url"]
        print_rows(map(json.loads, rows), format_, Outcome, table)
    print_summary(report)
