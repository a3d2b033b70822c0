from pathlib import Path

import click

import websim
from websim.cli import options
from websim.cli.output import print_rows
from websim.core.rows import as_row, row_keys
from websim.search.changes.history import Change


@click.command("history")
@click.argument("page")
@options.index_option()
@options.format_option()
def command(page: str, path: Path, format_: str) -> None:
    """List the captures of a URL, oldest first, and when it redirected or was not found.

    change, text_sim and vis_sim compare each capture with the one before. `websim changes PAGE`
    shows the words.
    """
    with websim.Index.open(path) as index:
        changes = index.history(page)
    table = ["captured_at", "id", "status", "change", "text_sim", "vis_sim", "title"]
    if any(change.moved_to for change in changes):
        table.insert(-1, "moved_to")
    print_rows(map(as_row, changes), format_, row_keys(Change), table)
