from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import options
from websim.cli.output import print_rows
from websim.core.rows import as_row, row_keys
from websim.search.contents.records import Record


@click.command("export")
@options.index_option()
@click.option("--all-captures", is_flag=True, help="Not only the latest capture of each URL.")
@options.filter_options
@options.format_option("jsonl")
def command(path: Path, format_: str, **arguments: Any) -> None:
    """Print one row for each page, with its main text."""
    with websim.Index.open(path) as index:
        rows = map(as_row, index.export(**arguments))
        print_rows(rows, format_, row_keys(Record), ["id", "captured_at", "site", "url", "title"])
