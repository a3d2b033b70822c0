from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import websim
from websim.cli import options
from websim.cli.messages import say
from websim.cli.output import print_record, print_rows
from websim.core.rows import as_row
from websim.search.inspection.inspecting import Inspection

_FACTS = (
    *("url", "title", "site", "language", "kind", "flags"),
    *("missing_resources", "terms", "attributes"),
)
_BLOCK_COLUMNS = ("number", "block_class", "confidence", "x", "y", "width", "height", "text")


@click.command("inspect")
@click.argument("page", required=False)
@options.index_option(required=False)
@click.option("--all", "every_page", is_flag=True, help="Every indexed page in turn.")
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
    page: str | None,
    path: Path | None,
    every_page: bool,
    html_file: str | None,
    format_: str,
    **arguments: Any,
) -> None:
    """Show a page's blocks and their classes, its visual attributes and its top terms.

    PAGE is a file, - for HTML on stdin, a URL with --live, or with --index its URL or id.
    CSV has a row for each block, and JSON a row for each page.
    """
    if (page is None) != every_page or (every_page and (html_file or path is None)):
        message = "Give a PAGE, or --all with --index and without --html."
        raise click.UsageError(message, click.get_current_context())
    if path is None:
        _show([websim.inspect(page or "", **arguments)], html_file, format_)
        return
    options.drop_render_arguments(arguments)
    with websim.Index.open(path, **options.take_browser_arguments(arguments)) as index:
        pages = (record.id for record in index.export()) if page is None else [page]
        _show((index.inspect(each, **arguments) for each in pages), html_file, format_)


def _show(inspections: Iterable[Inspection], html_file: str | None, format_: str) -> None:
    rows = map(as_row, inspections)
    if html_file is not None:
        [inspection] = inspections
        with click.open_file(html_file, "w", encoding="utf-8", errors="replace") as file:
            file.write(inspection.html())
        if html_file != "-":
            say(f"Wrote {html_file}.")
    elif format_ == "table":
        for row in rows:
            print_record(row, format_, _FACTS)
            print()
            if row["missing"]:
                print_rows(row["missing"], format_, ("kind", "method", "url"))
                print()
            print_rows(row["blocks"], format_, _BLOCK_COLUMNS)
    elif format_ in ("csv", "parquet"):
        blocks = ({"url": row["url"], **block} for row in rows for block in row["blocks"])
        print_rows(blocks, format_, ["url", *_BLOCK_COLUMNS])
    else:
        print_rows(rows, format_, ())
