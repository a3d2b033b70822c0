from typing import Any

import click

from websim.cli import options
from websim.cli.output import print_rows
from websim.index import Index
from websim.search.contents.records import Record


@click.command("export")
@options.pass_index()
@click.option("--all-captures", is_flag=True, help="Not only the latest capture of each URL.")
@click.option("--kept", is_flag=True, help="Leave out the pages that `dedupe` drops.")
@click.option("--prefer", multiple=True, metavar="PATTERN", help="With --kept, as for `dedupe`.")
@click.option("--markdown", is_flag=True, help="Add the title and content as Markdown.")
@options.filter_options
@options.format_option("jsonl")
def command(index: Index, format_: str, **arguments: Any) -> None:
    """Print one row for each page, with its main text."""
    table = ["id", "captured_at", "site", "url", "title"]
    print_rows(index.export(**arguments), format_, Record, table)
