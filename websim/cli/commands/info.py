from pathlib import Path

import click
from rich.filesize import decimal

import websim
from websim.cli import options
from websim.cli.messages import say
from websim.cli.output import print_record, print_rows
from websim.core.rows import as_row, row_keys
from websim.indexer.build.report import Outcome


@click.command("info")
@options.index_option()
@click.option("--failures", is_flag=True, help="List the pages that failed or were skipped.")
@options.format_option()
def command(path: Path, failures: bool, format_: str) -> None:
    """Show what an index holds, and the settings that it was built with."""
    with websim.Index.open(path) as index:
        if failures:
            table = ["status", "reason", "url", "detail"]
            if not print_rows(map(as_row, index.failures()), format_, row_keys(Outcome), table):
                say("No page failed or was skipped.")
            return
        row = as_row(index.info())
    if format_ == "table":
        row["viewport"] = "{}x{}".format(*row["viewport"])
        row["scripts"] = "where needed" if row["scripts"] is None else row["scripts"]
        row["disk"] = {name: decimal(size) for name, size in row["disk"].items()}
    print_record(row, format_)
