from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import options
from websim.cli.messages import say
from websim.cli.output import print_record
from websim.cli.pictures import picture_path, write_picture
from websim.core.rows import as_row


@click.command("compare")
@click.argument("a")
@click.argument("b")
@options.index_option(required=False)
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
    a: str, b: str, path: Path | None, picture: Path | None, format_: str, **arguments: Any
) -> None:
    """Score two pages, and show the terms and parts of the look that they share.

    A and B are files, - for HTML on stdin, URLs with --live, or with --index its URLs and ids.
    A PART is a block number from `websim inspect` or a range (12-20), a tag (form, table:2), #id,
    .class, some words that it shows, or X,Y,W,H in pixels.
    """
    if a == b == "-":
        raise click.UsageError("Only one page can come from stdin.", click.get_current_context())
    if path is None:
        comparison = websim.compare(a, b, **arguments)
        say("note: with no --index there are no term statistics, so MIDF is 1 for every term")
    else:
        options.drop_render_arguments(arguments)
        with websim.Index.open(path, **options.take_browser_arguments(arguments)) as index:
            comparison = index.compare(a, b, **arguments)
    if picture is not None:
        write_picture(picture, comparison.svg, comparison.png)
    row = as_row(comparison)
    print_record(row, format_, [key for key in row if key != "midf"])
