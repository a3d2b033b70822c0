from pathlib import Path

import click

import websim
from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.output import print_rows
from websim.cli.progress import progress
from websim.core.errors import StoreError
from websim.core.rows import as_row, row_keys
from websim.indexer.store.check import Damage


@click.command("check")
@options.index_option()
@options.format_option()
def command(path: Path, format_: str) -> None:
    """Read the whole index, and name what is damaged with its fix. Changes nothing."""
    with websim.Index.open(path) as index, progress("Checking") as report:
        damage = index.check(progress=report)
    if print_rows(map(as_row, damage), format_, row_keys(Damage)):
        raise StoreError(f"{path} is damaged in {counted(len(damage), 'place')}; {damage[0].fix}")
    say(f"{path} is sound.")
