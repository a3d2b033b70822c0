import click

from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.output import print_rows
from websim.cli.progress import progress
from websim.core.errors import StoreError
from websim.index import Index
from websim.indexer.store.check import Damage


@click.command("check")
@options.pass_index()
@options.format_option()
def command(index: Index, format_: str) -> None:
    """Read the whole index, and name what is damaged with its fix. Changes nothing."""
    with progress("Checking") as report:
        damage = index.check(progress=report)
    if print_rows(damage, format_, Damage):
        places = counted(len(damage), "place")
        raise StoreError(f"{index.path} is damaged in {places}; {damage[0].fix}")
    say(f"{index.path} is sound.")
