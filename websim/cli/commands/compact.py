import click
from rich.filesize import decimal

from websim.cli import options
from websim.cli.messages import say
from websim.cli.progress import progress
from websim.index import Index


@click.command("compact")
@options.pass_index()
@options.wait_option
def command(index: Index, wait: float) -> None:
    """Give back the space of removed pages, and erase them from the files.

    Queries go on meanwhile. It needs room for a copy of one shard, and is safe to interrupt.
    """
    with progress("Compacting") as report:
        freed = index.compact(wait=wait, progress=report)
    say(f"Gave back {decimal(freed)}; {index.path} now takes {decimal(index.info().disk_bytes)}.")
