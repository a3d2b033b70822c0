from pathlib import Path

import click

import websim
from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.progress import progress


@click.command("merge")
@click.argument("others", nargs=-1, required=True, metavar="OTHER...")
@options.index_option()
@click.option("--shards", type=click.IntRange(min=1), metavar="N", help="Split a new index in N.")
@options.wait_option
def command(others: tuple[str, ...], path: Path, shards: int | None, wait: float) -> None:
    """Copy the pages of OTHER indexes into --index, which is made if it is missing.

    A capture that several hold is kept once. The OTHER indexes stay as they are.
    """
    with websim.Index.open(path, create=True, shards=shards) as index:
        with progress("Merging") as report:
            added = index.merge(*others, wait=wait, progress=report)
        say(f"Added {counted(added.new, 'capture')}. {path} holds {counted(len(index), 'page')}.")
