"""Finds the subcommand, and turns whatever it raises into one line and an exit status."""

import difflib
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from websim import __version__
from websim.cli import interrupts, messages
from websim.cli.messages import Status
from websim.core.errors import UsageError, WebsimError

# Each command's module in `websim.cli.commands`, which loads when it runs, and its line of help.
SECTIONS = {
    "Search": {
        "index": ("index", "Add or update pages from folders, archives and URLs."),
        "similar": ("similar", "Find the pages that say the same and look the same."),
        "compare": ("pages", "Score two pages; needs no index."),
        "cluster": ("collection", "Group the pages by text, look or both."),
        "match": ("match", "Say which indexed page, if any, each suspect imitates."),
        "dedupe": ("collection", "Say which pages to keep, and which repeat them."),
        "changes": ("changes", "Say how each URL changed between two dates."),
        "redirects": ("changes", "Say where each old URL went, or write a server's rules."),
        "inspect": ("inspect", "Show a page's blocks, visual attributes and top terms."),
        "wireframe": ("pages", "Draw a page from its boxes, as SVG or PNG."),
        "history": ("pages", "List a URL's captures, and how text and look moved."),
        "export": ("collection", "Print one row for each page."),
        "serve": ("serving", "Explore an index in the browser, or over HTTP."),
        "extension": ("serving", "Set up the browser extension that warns of imitations."),
    },
    "Look after an index": {
        "info": ("upkeep", "Show what an index holds, and what failed."),
        "check": ("upkeep", "Look for damage."),
        "remove": ("upkeep", "Remove pages."),
        "compact": ("upkeep", "Give back the space of removed pages."),
        "rebuild": ("upkeep", "Restore the search files, or apply a new model."),
        "merge": ("upkeep", "Copy in the pages of other indexes."),
    },
    "Measure and adapt": {
        "bench": ("tuning", "Measure recall against the exact scan or your labels."),
        "tune": ("tuning", "Fit the scoring to your labels."),
        "game": ("tuning", "Export and report what the game's players found alike."),
        "train": ("tuning", "Train the block classifier on your labels."),
    },
    "First steps": {
        "demo": ("first_steps", "Index a small built-in crawl and search it."),
        "doctor": ("first_steps", "Check the browser, fonts and libraries."),
    },
}
_MODULES = {name: module for section in SECTIONS.values() for name, (module, _) in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            if near := difflib.get_close_matches(cmd_name, _MODULES, n=1):
                ctx.fail(f"No such command {cmd_name!r}. Did you mean {near[0]!r}?")
            return None
        module = import_module(f"websim.cli.commands.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:9}", line) for name, (_, line) in section.items()])


@click.group(
    "websim",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 done, 1 failed, 2 wrong usage, 3 some pages failed, 4 imitation found.",
)
@click.version_option(__version__, message="websim %(version)s")
def websim() -> None:
    """Find similar web pages by what they say and how they look."""


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    interrupts.install()
    sys.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    try:
        with messages.showing_log((logging.WARNING, logging.ERROR), messages.warn):
            return _run(list(arguments))
    except BrokenPipeError:
        # Python flushes stdout once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Status.PIPE_CLOSED
    except (Exception, KeyboardInterrupt) as error:
        # Ctrl-C also reaches the browser's driver, whose end may be noticed first.
        if interrupts.acknowledge() or isinstance(error, click.Abort | KeyboardInterrupt):
            messages.say("Interrupted. What was finished is kept; run the same command to go on.")
            return Status.INTERRUPTED
        if os.environ.get("WEBSIM_TRACEBACK"):
            raise
        messages.error(_describe(error))
        wrong_usage = isinstance(error, UsageError | click.UsageError)
        return Status.WRONG_USAGE if wrong_usage else Status.FAILED
    finally:
        interrupts.acknowledge()


def _run(arguments: list[str]) -> int:
    try:
        if os.environ.get("_WEBSIM_COMPLETE"):
            websim.main(arguments, prog_name="websim")
        with websim.make_context("websim", arguments) as context:
            websim.invoke(context)
        status = int(Status.DONE)
    except click.exceptions.Exit as end:
        status = int(end.exit_code)
    except click.exceptions.NoArgsIsHelpError as help_text:
        help_text.show()
        status = Status.WRONG_USAGE
    sys.stdout.flush()
    return status


def _describe(error: Exception) -> str:
    if isinstance(error, click.UsageError):
        command = error.ctx.command_path if error.ctx else "websim"
        return f"{error.format_message()} See `{command} --help`."
    if isinstance(error, WebsimError | click.ClickException):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}; check the path, its permissions and the free space"
    return f"unexpected {type(error).__name__}: {error}; WEBSIM_TRACEBACK=1 shows where"
