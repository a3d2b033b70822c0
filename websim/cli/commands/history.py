import click

from websim.cli import options
from websim.cli.output import print_rows
from websim.index import Index
from websim.search.changes.history import Change


@click.command("history")
@click.argument("page")
@options.pass_index()
@options.format_option()
def command(page: str, index: Index, format_: str) -> None:
    """List the captures of a URL, oldest first, and when it redirected or was not found.

    change, text_sim and vis_sim compare each capture with the one before. `websim changes PAGE`
    shows the words.
    """
    changes = index.history(page)
    table = ["captured_at", "id", "status", "change", "text_sim", "vis_sim", "title"]
    if any(change.moved_to for change in changes):
        table.insert(-1, "moved_to")
    print_rows(changes, format_, Change, table)
