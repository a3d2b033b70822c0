from typing import Any

import click

from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.progress import progress
from websim.index import Index


@click.command("rebuild")
@options.pass_index()
@click.option(
    "--model",
    metavar="FILE",
    help="Classify the blocks with this file from `websim train`; `default` is the shipped model.",
)
@click.option(
    "--parts/--no-parts", default=None, help="Store forms, tables, cards and menus, or drop them."
)
@options.encoder_option
@options.wait_option
def command(index: Index, **arguments: Any) -> None:
    """Make the search files anew from the stored pages. Needs no browser."""
    with progress("Rebuilding") as report:
        index.rebuild(progress=report, **arguments)
    say(f"Rebuilt {index.path}, with {counted(len(index), 'page')}.")
