from pathlib import Path

import click

from websim.cli import options
from websim.cli.messages import say
from websim.cli.output import print_record
from websim.cli.progress import progress
from websim.index import Index


@click.command("train")
@click.argument("labels", type=options.FILE)
@options.pass_index()
@click.option("--out", type=options.FILE, required=True, help="Where to write the model.")
@options.format_option()
def command(labels: Path, index: Index, out: Path, format_: str) -> None:
    """Train a block classifier on LABELS of indexed pages. The index stays as it is.

    LABELS is a table with the columns url, block_class and text. To start one, correct the output
    of `websim inspect --all --format csv`. Label all six classes, on at least three sites.
    """
    with progress("Training"):
        training = index.train(labels, out)
    print_record(training, format_)
    say(f"Wrote {out}. To use it: websim rebuild --index {index.path} --model {out}")
