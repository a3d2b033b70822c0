from pathlib import Path

import click

import websim
from websim.cli import options
from websim.cli.messages import say
from websim.cli.output import print_record
from websim.cli.progress import progress
from websim.core.rows import as_row

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("train")
@click.argument("labels", type=_FILE)
@options.index_option()
@click.option("--out", type=_FILE, required=True, help="Where to write the model.")
@options.format_option()
def command(labels: Path, path: Path, out: Path, format_: str) -> None:
    """Train a block classifier on LABELS of indexed pages. The index stays as it is.

    LABELS is a table with the columns url, block_class and text. To start one, correct the output
    of `websim inspect --all --format csv`. Label all six classes, on at least three sites.
    """
    with websim.Index.open(path) as index, progress("Training"):
        training = index.train(labels, out)
    print_record(as_row(training), format_)
    say(f"Wrote {out}. To use it: websim rebuild --index {path} --model {out}")
