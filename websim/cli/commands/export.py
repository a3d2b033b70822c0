from pathlib import Path

import click

import websim
from websim.cli import options
from websim.cli.output import print_rows
from websim.core.rows import as_row, row_keys
from websim.search.contents.records import Record


@click.command("export")
@options.index_option()
@click.option("--all-captures", is_flag=True, help="Not only the latest capture of each URL.")
@options.format_option("jsonl")
def command(path: Path, all_captures: bool, format_: str) -> None:
    """Print one row for each page, with its main text."""
    with websim.Index.open(path) as index:
        rows = map(as_row, index.export(all_captures=all_captures))
        print_rows(rows, format_, row_keys(Record), ["id", "captured_at", "site", "url", "title"])
