"""`inspect`."""

import sys
from collections.abc import Iterable
from dataclasses import make_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import options
from websim.cli.output import Row, print_rows, write_file
from websim.cli.tables import print_fields
from websim.core.rows import as_row, field_types
from websim.index import Index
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
        _print(map(as_row, inspections), format_)
    elif html == "-":
        sys.stdout.buffer.write(next(inspections).html().encode(errors="replace"))
    else:
        write_file(Path(html), next(inspections).html())


def _print(rows: Iterable[Row], format_: str) -> None:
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
