from pathlib import Path
from typing import Any

import click

import websim
from websim.api.rows import as_row
from websim.cli import options
from websim.cli.messages import say
from websim.cli.output import print_record


@click.command("compare")
@click.argument("a")
@click.argument("b")
@options.index_option(required=False)
@options.scoring_options
@options.live_option
@options.render_options
@options.browser_options
@options.format_option()
def command(a: str, b: str, path: Path | None, format_: str, **arguments: Any) -> None:
    """Score two pages, and show the terms and parts of the look that they share.

    A and B are files, - for HTML on stdin, URLs with --live, or with --index its URLs and ids.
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
    row = as_row(comparison)
    print_record(row, format_, [key for key in row if key != "midf"])
