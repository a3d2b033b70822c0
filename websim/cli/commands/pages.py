"""The commands that look at one or two pages."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import make_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import options
from websim.cli.messages import say
from websim.cli.options import flag, option
from websim.cli.output import Row, print_record, print_rows, write_file
from websim.cli.tables import print_fields
from websim.core.rows import as_row, field_types
from websim.index import Index
from websim.search.changes.history import Change
from websim.search.inspection.inspecting import Block, Inspection, MissingRequest

_FACTS = (
    *("url", "title", "site", "language", "kind", "template", "flags"),
    *("missing_resources", "terms", "attributes"),
)
_BLOCK_COLUMNS = (
    *("number", "block_class", "region", "confidence"),
    *("x", "y", "width", "height", "text"),
)
_BlockRow = make_dataclass("BlockRow", [("url", str), *field_types(Block).items()])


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
@click.argument("page", required=False)
@options.pass_index(required=False)
@click.option("--all", "every_page", is_flag=True, help="Every indexed page in turn.")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, allow_dash=True),
    is_flag=False,
    flag_value="-",
    metavar="[FILE]",
    help="Write one self-contained page with the screenshot and the blocks; by default to stdout.",
)
@options.live_option
@options.render_options
@options.browser_options
@options.format_option()
def inspect(
    page: str | None,
    index: Index | None,
    every_page: bool,
    html: str | None,
    format_: str,
    **arguments: Any,
) -> None:
    """Show a page's blocks and their classes, its visual attributes and its top terms.

    PAGE is a file, - for HTML on stdin, a URL with --live, or with --index its URL or id.
    CSV has a row for each block, and JSON a row for each page.
    """
    if (page is None) != every_page or (every_page and (html or index is None)):
        raise click.UsageError("Give a PAGE, or --all with --index and without --html.")
    pages: Iterable[str] = [page or ""]
    if every_page and index is not None:
        pages = (record.id for record in index.export())
    inspections = map(partial((websim if index is None else index).inspect, **arguments), pages)
    if html is None:
        _print_inspections(map(as_row, inspections), format_)
    elif html == "-":
        sys.stdout.buffer.write(next(inspections).html().encode(errors="replace"))
    else:
        write_file(Path(html), next(inspections).html())


def _print_inspections(rows: Iterable[Row], format_: str) -> None:
    if format_ == "table":
        for row in rows:
            print_fields({key: row[key] for key in _FACTS})
            print()
            if print_rows(row["missing"], format_, MissingRequest):
                print()
            print_rows(row["blocks"], format_, Block, _BLOCK_COLUMNS)
    elif format_ in ("csv", "parquet"):
        blocks = ({"url": row["url"], **block} for row in rows for block in row["blocks"])
        print_rows(blocks, format_, _BlockRow)
    else:
        print_rows(rows, format_, Inspection)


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
    changes = index.history(page)
    table = ["captured_at", "id", "status", "change", "text_sim", "vis_sim", "title"]
    if any(change.moved_to for change in changes):
        table.insert(-1, "moved_to")
    print_rows(changes, format_, Change, table)
