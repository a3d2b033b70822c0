import sys
from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import options
from websim.cli.files import picture_path, write_picture
from websim.cli.output import print_record
from websim.index import Index


@click.command("wireframe")
@click.argument("page")
@options.pass_index(required=False)
@click.option("-o", "--out", callback=picture_path, metavar="FILE", help="An .svg or .png file.")
@click.option("--full", is_flag=True, help="The whole page, in place of its first screen.")
@options.live_option
@options.render_options
@options.browser_options
@options.format_option()
def command(
    page: str, index: Index | None, out: Path | None, full: bool, format_: str, **arguments: Any
) -> None:
    """Draw a page from its boxes alone, with pseudo-words for its text.

    With --out, it prints how much of the page is images and how far the drawing is from the
    screenshot. Without, it prints the SVG.
    """
    drawn = (websim if index is None else index).wireframe(page, **arguments)
    if out is not None:
        write_picture(out, lambda: drawn.svg(full), lambda: drawn.png(full))
    if out is None and format_ == "table":
        sys.stdout.write(drawn.svg(full))
    else:
        print_record(drawn, format_)
