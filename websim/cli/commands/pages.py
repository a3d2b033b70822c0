"""The commands that compare two pages, draw one, or list its captures."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import options
from websim.cli.messages import say
from websim.cli.options import flag, option
from websim.cli.output import print_record, print_rows, write_file
from websim.index import Index


def _picture_path(_: object, __: object, name: str | None) -> Path | None:
    if name is not None and Path(name).suffix.lower() not in (".svg", ".png"):
        raise click.BadParameter(f"{name!r} ends in neither .svg nor .png.")
    return None if name is None else Path(name)


def _write_picture(path: Path, svg: Callable[[], str], png: Callable[[], bytes]) -> None:
    write_file(path, svg() if path.suffix.lower() == ".svg" else png())


@click.command
@click.argument("a")
@click.argument("b")
@options.pass_index(required=False)
@option("--part-a PART", "Only this part of A.")
@option("--part-b PART", "Only this part of B.")
@option("--picture FILE", "Draw the matched boxes: .svg or .png.", callback=_picture_path)
@options.scoring_options
@options.live_option
@options.render_options
@options.browser_options
@options.format_option()
def compare(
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
        _write_picture(picture, comparison.svg, comparison.png)
    print_record(comparison, format_, hidden=["midf"])


@click.command
@click.argument("page")
@options.pass_index(required=False)
@option("-o --out FILE", "An .svg or .png file.", callback=_picture_path)
@flag("--full", "The whole page, in place of its first screen.")
@options.live_option
@options.render_options
@options.browser_options
@options.format_option()
def wireframe(
    page: str, index: Index | None, out: Path | None, full: bool, format_: str, **arguments: Any
) -> None:
    """Draw a page from its boxes alone, with pseudo-words for its text.

    With --out, it prints how much of the page is images and how far the drawing is from the
    screenshot. Without, it prints the SVG.
    """
    drawn = (websim if index is None else index).wireframe(page, **arguments)
    if out is not None:
        _write_picture(out, lambda: drawn.svg(full), lambda: drawn.png(full))
    if out is None and format_ == "table":
        sys.stdout.write(drawn.svg(full))
    else:
        print_record(drawn, format_)


@click.command
@click.argument("page")
@options.pass_index()
@options.format_option()
def history(page: str, index: Index, format_: str) -> None:
    """List the captures of a URL, oldest first, and when it redirected or was not found.

    change, text_sim and vis_sim compare each capture with the one before. `websim changes PAGE`
    shows the words.
    """
    from websim.search.changes.history import Change

    changes = index.history(page)
    table = ["captured_at", "id", "status", "change", "text_sim", "vis_sim", "title"]
    if any(change.moved_to for change in changes):
        table.insert(-1, "moved_to")
    print_rows(changes, format_, Change, table)
