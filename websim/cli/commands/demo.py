import os
import shlex
import shutil
import sys
from pathlib import Path

import click

import websim
from websim import demo
from websim.cli.commands.similar import print_hits
from websim.cli.messages import say
from websim.cli.progress import progress
from websim.cli.summary import print_summary

_QUESTIONS = (
    ("Text and look: first the same topic in the same design.", 1, 1, 5),
    ("Text only (-N 0): the same topic, in any design.", 1, 0, 4),
    ("Look only (-M 0): the same design, on any topic.", 0, 1, 4),
)


@click.command("demo")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="demo")
def command(folder: Path) -> None:
    """Write a small made-up crawl to FOLDER (default: demo), index it and search it."""
    crawl, suspect, path = folder / "crawl.warc.gz", folder / "suspect.html", folder / "index"
    folder.mkdir(parents=True, exist_ok=True)
    if not crawl.exists():
        demo.write_crawl(crawl)
    if not (later := folder / "later.warc.gz").exists():
        demo.write_later_crawl(later)
    if not suspect.exists():
        demo.write_suspect(suspect)

    with websim.Index.open(path, create=True) as index:
        with progress("Indexing") as report:
            outcome = index.add(crawl, progress=report)
        print_summary(outcome)
        for caption, text_power, vis_power, k in _QUESTIONS:
            print(f"\n{caption}")
            hits = index.similar(demo.QUERY, k=k, text_power=text_power, vis_power=vis_power)
            print_hits(hits, "table")
        print(flush=True)

    # After `make demo` the environment is not active, so the bare name would not be found.
    program = shutil.which("websim", path=Path(sys.executable).parent)
    program = os.path.relpath(program) if program and not shutil.which("websim") else "websim"
    say("Try next:")
    for line in (
        f"similar {shlex.quote(str(suspect))} --explain -k 3",
        "history https://workbench.example/read-a-tide-table",
        f"inspect {demo.QUERY} --html blocks.html",
        "serve --open",
    ):
        say(f"  {program} {line} --index {shlex.quote(str(path))}")
