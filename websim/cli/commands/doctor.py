import click

import websim
from websim.cli import options
from websim.cli.output import print_rows
from websim.core.errors import WebsimError
from websim.core.rows import as_row, row_keys
from websim.diagnosis import Finding


@click.command("doctor")
@click.option("--browser", metavar="PATH", help="The Chromium to try (or WEBSIM_BROWSER).")
@options.format_option()
def command(browser: str | None, format_: str) -> None:
    """Check the libraries, the browser and the fonts, then index two pages and search them."""
    findings = websim.doctor(browser)
    print_rows(map(as_row, findings), format_, row_keys(Finding))
    for finding in findings:
        if finding.verdict == "failed":
            raise WebsimError(finding.detail)
