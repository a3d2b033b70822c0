from pathlib import Path

import click
from rich.filesize import decimal

import websim
from websim.cli import options
from websim.cli.messages import say
from websim.cli.progress import progress


@click.command("compact")
@options.index_option()
@options.wait_option
def command(path: Path, wait: float) -> None:
    """Give back the space of removed pages, and erase them from the files.

    Queries go on meanwhile. It needs room for a copy of one shard, and is safe to interrupt.
    """
    with websim.Index.open(path) as index:
        with progress("Compacting", "bytes") as report:
            freed = index.compact(wait=wait, progress=report)
        size = index.info().disk_bytes
    say(f"Gave back {decimal(freed)}; {path} now takes {decimal(size)}.")
