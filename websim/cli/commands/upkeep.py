"""The commands that look after an index."""

from typing import Any

import click
from rich.filesize import decimal

from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.options import flag, option
from websim.cli.output import print_record, print_rows
from websim.cli.progress import progress
from websim.cli.tables import print_fields
from websim.core.errors import StoreError
from websim.core.rows import as_row
from websim.index import Index
from websim.indexer.build.report import Outcome
from websim.indexer.store.check import Damage


@click.command
@options.pass_index()
@flag("--failures", "List the pages that failed or were skipped.")
@options.format_option()
def info(index: Index, failures: bool, format_: str) -> None:
    """Show what an index holds, and the settings that it was built with."""
    if failures:
        table = ["status", "reason", "url", "detail"]
        if not print_rows(index.failures(), format_, Outcome, table):
            say("No page failed or was skipped.")
    elif format_ == "table":
        row = as_row(index.info())
        row["viewport"] = "{}x{}".format(*row["viewport"])
        row["scripts"] = "where needed" if row["scripts"] is None else row["scripts"]
        row["disk"] = {name: decimal(size) for name, size in row["disk"].items()}
        print_fields(row)
    else:
        print_record(index.info(), format_)


@click.command
@options.pass_index()
@options.format_option()
def check(index: Index, format_: str) -> None:
    """Read the whole index, and name what is damaged with its fix. Changes nothing."""
    with progress("Checking") as report:
        damage = index.check(progress=report)
    if print_rows(damage, format_, Damage):
        places = counted(len(damage), "place")
        raise StoreError(f"{index.path} is damaged in {places}; {damage[0].fix}")
    say(f"{index.path} is sound.")


@click.command
@click.argument("pages", nargs=-1, metavar="[PAGE]...")
@options.pass_index()
@option("--site SITE", "Remove every page of this site.")
@option("--url-prefix URL", "Remove all URLs that begin so.", multiple=True)
@options.wait_option
def remove(pages: tuple[str, ...], index: Index, **arguments: Any) -> None:
    """Remove pages. An id names one capture; a URL, a file or a folder names all of its captures.

    If one PAGE is not in the index, nothing is removed. `websim compact` then erases them from the
    index's files.
    """
    with progress("Removing"):
        removed = index.remove(*pages, **arguments)
    left = counted(len(index), "page")
    say(f"Removed {counted(len(removed), 'capture')}. {index.path} holds {left}.")


@click.command
@options.pass_index()
@options.wait_option
def compact(index: Index, wait: float) -> None:
    """Give back the space of removed pages, and erase them from the files.

    Queries go on meanwhile. It needs room for a copy of one shard, and is safe to interrupt.
    """
    with progress("Compacting") as report:
        freed = index.compact(wait=wait, progress=report)
    say(f"Gave back {decimal(freed)}; {index.path} now takes {decimal(index.info().disk_bytes)}.")


@click.command
@options.pass_index()
@option(
    "--model FILE",
    "Classify the blocks with this file from `websim train`; `default` is the shipped model.",
)
@flag("--parts/--no-parts", "Store forms, tables, cards and menus, or drop them.", default=None)
@options.encoder_option
@options.wait_option
def rebuild(index: Index, **arguments: Any) -> None:
    """Make the search files anew from the stored pages. Needs no browser."""
    with progress("Rebuilding") as report:
        index.rebuild(progress=report, **arguments)
    say(f"Rebuilt {index.path}, with {counted(len(index), 'page')}.")


@click.command
@click.argument("others", nargs=-1, required=True, metavar="OTHER...")
@options.pass_index(create=True)
@options.shards_option
@options.wait_option
def merge(others: tuple[str, ...], index: Index, wait: float) -> None:
    """Copy the pages of OTHER indexes into --index, which is made if it is missing.

    A capture that several hold is kept once. The OTHER indexes stay as they are.
    """
    with progress("Merging") as report:
        added = index.merge(*others, wait=wait, progress=report)
    say(f"Added {counted(added.new, 'capture')}. {index.path} holds {counted(len(index), 'page')}.")
