"""The commands for a new installation."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import click

import websim
from websim.cli import options
from websim.cli.commands.index import print_summary
from websim.cli.commands.similar import print_hits
from websim.cli.messages import say
from websim.cli.options import option
from websim.cli.output import print_rows
from websim.cli.progress import progress
from websim.core.errors import WebsimError
from websim.demo import QUERY, write_crawl, write_later_crawl, write_suspect
from websim.diagnosis import Finding

_QUESTIONS = (
    ("Text and look: first the same topic in the same design.", 1, 1, 5),
    ("Text only (-N 0): the same topic, in any design.", 1, 0, 4),
    ("Look only (-M 0): the same design, on any topic.", 0, 1, 4),
)


@click.command
@click.argument("folder", type=options.FOLDER, default="demo")
def demo(folder: Path) -> None:
    """Write a small made-up crawl to FOLDER (default: demo), index it and search it."""
    crawl, suspect, path = folder / "crawl.warc.gz", folder / "suspect.html", folder / "index"
    folder.mkdir(parents=True, exist_ok=True)
    later = folder / "later.warc.gz"
    for file, write in ((crawl, write_crawl), (later, write_later_crawl), (suspect, write_suspect)):
        if not file.exists():
            write(file)

    with websim.Index.open(path, create=True) as index:
        with progress("Indexing") as report:
            outcome = index.add(crawl, progress=report)
        print_summary(outcome)
        for caption, text_power, vis_power, k in _QUESTIONS:
            print(f"\n{caption}")
            hits = index.similar(QUERY, k=k, text_power=text_power, vis_power=vis_power)
            print_hits(hits, "table")
        print(flush=True)

    # After `make demo` the environment is not active, so the bare name would not be found.
    program = shutil.which("websim", path=Path(sys.executable).parent)
    program = os.path.relpath(program) if program and not shutil.which("websim") else "websim"
    say("Try next:")
    for line in (
        f"similar {shlex.quote(str(suspect))} --explain -k 3",
        "history https://workbench.example/read-a-tide-table",
        f"inspect {QUERY} --html blocks.html",
        "serve --open",
    ):
        say(f"  {program} {line} --index {shlex.quote(str(path))}")


@click.command
@option("--browser PATH", "The Chromium to try (or WEBSIM_BROWSER).")
@options.format_option()
def doctor(browser: str | None, format_: str) -> None:
    """Check the libraries, the browser and the fonts, then index two pages and search them."""
    findings = websim.doctor(browser)
    print_rows(findings, format_, Finding)
    for finding in findings:
        if finding.verdict == "failed":
            raise WebsimError(finding.detail)
