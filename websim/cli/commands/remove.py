from pathlib import Path

import click

import websim
from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.progress import progress


@click.command("remove")
@click.argument("pages", nargs=-1, metavar="[PAGE]...")
@options.index_option()
@click.option("--site", metavar="SITE", help="Remove every page of this site.")
@options.wait_option
def command(pages: tuple[str, ...], path: Path, site: str | None, wait: float) -> None:
    """Remove pages. An id names one capture; a URL or a path names all of its captures.

    If one PAGE is not in the index, nothing is removed.
    """
    with websim.Index.open(path) as index, progress("Removing"):
        removed = index.remove(*pages, site=site, wait=wait)
        left = counted(len(index), "page")
    say(f"Removed {counted(len(removed), 'capture')}. {path} holds {left}.")
