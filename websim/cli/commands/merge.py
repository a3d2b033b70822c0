import click

from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.progress import progress
from websim.index import Index


@click.command("merge")
@click.argument("others", nargs=-1, required=True, metavar="OTHER...")
@options.pass_index(create=True)
@options.shards_option
@options.wait_option
def command(others: tuple[str, ...], index: Index, wait: float) -> None:
    """Copy the pages of OTHER indexes into --index, which is made if it is missing.

    A capture that several hold is kept once. The OTHER indexes stay as they are.
    """
    with progress("Merging") as report:
        added = index.merge(*others, wait=wait, progress=report)
    say(f"Added {counted(added.new, 'capture')}. {index.path} holds {counted(len(index), 'page')}.")
