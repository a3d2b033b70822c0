from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import options
from websim.cli.files import picture_path, write_picture
from websim.cli.messages import say
from websim.cli.output import print_record
from websim.index import Index


@click.command("compare")
@click.argument("a")
@click.argument("b")
@options.pass_index(required=False)
@click.option("--part-a", metavar="PART", help="Only this part of A.")
@click.option("--part-b", metavar="PART", help="Only this part of B.")
@click.option(
    "--picture", callback=picture_path, metavar="FILE", help="Draw the matched boxes: .svg or .png."
)
@options.scoring_options
@options.live_option
@options.render_options
@options.browser_options
@options.format_option()
def command(
    a: str, b: str, index: Index | None, picture: Path | None, format_: str, **arguments: Any
) -> None:
    """Score two pages, and show the terms and parts of the look that they share.

    A and B are files, - for HTML on stdin, URLs with --live, or with --index its URLs and ids.
    A PART is a block number from `websim inspect` or a range (12-20), a tag (form, table:2), #id,
    .class, some words that it shows, or X,Y,W,H in pixels.
    """
    if a == b == "-":
        raise click.UsageError("Only one page can come from stdin.")
    comparison = (websim if index is None else index).compare(a, b, **arguments)
    if index is None:
        say("note: with no --index there are no term statistics, so MIDF is 1 for every term")
    if picture is not None:
        write_picture(picture, comparison.svg, comparison.png)
    print_record(comparison, format_, hidden=["midf"])
