import click
from rich.filesize import decimal

from websim.cli import options
from websim.cli.messages import say
from websim.cli.output import print_record, print_rows
from websim.cli.tables import print_fields
from websim.core.rows import as_row
from websim.index import Index
from websim.indexer.build.report import Outcome


@click.command("info")
@options.pass_index()
@click.option("--failures", is_flag=True, help="List the pages that failed or were skipped.")
@options.format_option()
def command(index: Index, failures: bool, format_: str) -> None:
    """Show what an index holds, and the settings that it was built with."""
    if failures:
        table = ["status", "reason", "url", "detail"]
        if not print_rows(index.failures(), format_, Outcome, table):
            say("No page failed or was skipped.")
    elif format_ == "table":
        row = as_row(index.info())
        row["viewport"] = "{}x{}".format(*row["viewport"])
        row["scripts"] = "where needed" if row["scripts"] is None else row["scripts"]
        row["disk"] = {name: decimal(size) for name, size in row["disk"].items()}
        print_fields(row)
    else:
        print_record(index.info(), format_)
