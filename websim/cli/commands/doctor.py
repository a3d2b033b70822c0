import click

import websim
from websim.cli import options
from websim.cli.output import print_rows
from websim.core.errors import WebsimError
from websim.diagnosis import Finding


@click.command("doctor")
@click.option("--browser", metavar="PATH", help="The Chromium to try (or WEBSIM_BROWSER).")
@options.format_option()
def command(browser: str | None, format_: str) -> None:
    """Check the libraries, the browser and the fonts, then index two pages and search them."""
    findings = websim.doctor(browser)
    print_rows(findings, format_, Finding)
    for finding in findings:
        if finding.verdict == "failed":
            raise WebsimError(finding.detail)
