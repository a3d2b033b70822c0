"""`index`, and the summary of a build."""

import contextlib
import json
import shlex
import tempfile
from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import options
from websim.cli.messages import Status, counted, say
from websim.cli.options import flag, option
from websim.cli.output import print_record, print_rows
from websim.cli.progress import progress
from websim.core.errors import SourceError
from websim.core.rows import as_row
from websim.core.scratch import Scratch
from websim.indexer.build.report import Outcome, Report

_EXAMPLES = 3  # of each reason
_FLAGS = {
    "wordless": "with no words read (flag `wordless`): they are found by look alone",
    "no_ocr": "need the extra `ocr` (flag `no_ocr`): install it, and index them again",
    "unrendered": "without a look (flag `unrendered`): leave out --no-render to add it",
    "unstyled": "rendered without their CSS (flag `unstyled`): their look means little",
    "truncated": "captured only in part (flag `truncated`)",
    "incomplete": "lack content that they asked for (flag `incomplete`): see `inspect`",
}


@click.command
@click.argument("sources", nargs=-1, metavar="SOURCE...")
@options.index_option(required=False)
@flag("--dry-run", "List what would be indexed or skipped; write nothing.")
@option("--sample N", "Take only N pages, the same each time.", int)
@options.include_options
@option("--site NAME", "The site of all these pages.")
@flag("--frames", "Take the frames in an archive or HAR as pages too.")
@option("--meta KEY=VALUE", "Label these pages; repeatable.", multiple=True)
@flag("--no-render", "Read only the markup: fast, with no browser and no look.")
@flag("--phone", "Keep a phone's layout of all these pages, for match.")
@flag("--parts", "Also store forms, tables, cards and menus.")
@options.encoder_option
@option(
    "--replay-url PATTERN",
    "Where a capture opens, such as http://localhost:8080/crawl/{timestamp}/{url}.",
)
@flag("--retry-failed", "Try again what failed or was skipped before.")
@options.shards_option
@option("--scheduler local|ADDRESS", "Render on the workers of a Dask cluster.")
# It has no effect, and is accepted so that scripts written for 0.1 still run.
@click.option("--workers-write", is_flag=True, hidden=True, expose_value=False)
@options.render_options
@option("--depth N", "Crawl: follow links N steps from live URLs.", int)
@option("--max-pages N", "Crawl: stop after N pages. [default: 1000]", int)
@flag("--same-site/--any-site", "Crawl: stay on the site, as by default.", default=None)
@flag("--robots/--no-robots", "Crawl: obey robots.txt, as by default.", default=None)
@flag("--sitemaps", "Crawl: read the sitemaps too.", flag_value=True, default=None)
@option("--delay SECONDS", "Between pages of a host; 1 in a crawl.", float)
@option("--user-agent TEXT", "For live pages.")
@option("--save-warc FILE", "Append what is fetched to this WARC.")
@options.browser_options
@options.wait_option
@options.format_option()
def index(sources: tuple[str, ...], path: Path | None, format_: str, **arguments: Any) -> None:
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
            path = stack.enter_context(Scratch())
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


def print_summary(report: Report) -> None:
    indexed = report.added + report.updated
    others = {
        "of them updated": report.updated,
        "unchanged": report.unchanged,
        "gone": report.gone,
        "skipped": sum(report.skipped.values()),
        "failed": sum(report.failed.values()),
    }
    rest = "".join(f", {count:,} {what}" for what, count in others.items() if count)
    if report.pending:
        say(f"Would render {counted(report.pending, 'page')}{rest}.")
    else:
        say(f"Indexed {counted(indexed, 'page')} in {report.seconds:,.1f} s{rest}.")

    for status, reasons in (("failed", report.failed), ("skipped", report.skipped)):
        for reason, count in reasons.items():
            say(f"  {count:,} {status}: {reason}")
            examples = [p for p in report.problems if (p.status, p.reason) == (status, reason)]
            for problem in examples[:_EXAMPLES]:
                say(f"      {problem.url}: {problem.detail}")
    if report.resources:
        say(
            f"  {counted(report.resources, 'picture')} taken for resources of the saved pages: to "
            "index screenshots, name them, or a folder that holds no HTML page"
        )
    for name, meaning in _FLAGS.items():
        if flagged := report.flags.get(name):
            say(f"  {flagged:,} {meaning}")
