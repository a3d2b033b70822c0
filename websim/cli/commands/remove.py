from typing import Any

import click

from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.progress import progress
from websim.index import Index


@click.command("remove")
@click.argument("pages", nargs=-1, metavar="[PAGE]...")
@options.pass_index()
@click.option("--site", metavar="SITE", help="Remove every page of this site.")
@click.option("--url-prefix", multiple=True, metavar="URL", help="Remove all URLs that begin so.")
@options.wait_option
def command(pages: tuple[str, ...], index: Index, **arguments: Any) -> None:
    """Remove pages. An id names one capture; a URL, a file or a folder names all of its captures.

    If one PAGE is not in the index, nothing is removed. `websim compact` then erases them from the
    index's files.
    """
    with progress("Removing"):
        removed = index.remove(*pages, **arguments)
    left = counted(len(index), "page")
    say(f"Removed {counted(len(removed), 'capture')}. {index.path} holds {left}.")
