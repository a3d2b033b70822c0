from pathlib import Path
from typing import Any

import click

import websim
from websim.api.rows import as_row
from websim.cli import options
from websim.cli.messages import say
from websim.cli.output import print_record, print_rows

_FACTS = ("url", "title", "site", "language", "flags", "missing_resources", "terms")
_BLOCK_COLUMNS = ("number", "block_class", "confidence", "x", "y", "width", "height", "text")


@click.command("inspect")
@click.argument("page")
@options.index_option(required=False)
@click.option(
    "--html",
    "html_file",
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
def command(
    page: str, path: Path | None, html_file: str | None, format_: str, **arguments: Any
) -> None:
    """Show a page's blocks and their classes, its visual attributes and its top terms.

    PAGE is a file, - for HTML on stdin, a URL with --live, or with --index its URL or id.
    CSV has a row for each block; JSON has one row for the page.
    """
    if path is None:
        inspection = websim.inspect(page, **arguments)
    else:
        options.drop_render_arguments(arguments)
        with websim.Index.open(path, **options.take_browser_arguments(arguments)) as index:
            inspection = index.inspect(page, **arguments)

    row = as_row(inspection)
    if html_file is not None:
        with click.open_file(html_file, "w", encoding="utf-8", errors="replace") as file:
            file.write(inspection.html())
        if html_file != "-":
            say(f"Wrote {html_file}.")
    elif format_ == "table":
        print_record(row, format_, [*_FACTS, "attributes"])
        print()
        print_rows(row["blocks"], format_, _BLOCK_COLUMNS)
    elif format_ == "csv":
        blocks = ({"url": row["url"], **block} for block in row["blocks"])
        print_rows(blocks, format_, ["url", *_BLOCK_COLUMNS])
    else:
        print_record(row, format_)
