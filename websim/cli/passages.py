"""The words that differ between two pages, on a terminal."""

from collections.abc import Iterable

import click

from websim.cli.messages import one_line
from websim.search.overlap.difference import Passage

_MARKS = {"removed": ("[-", "-]", "red"), "added": ("{+", "+}", "green")}  # as in wdiff and git


def print_passages(passages: Iterable[Passage]) -> None:
    text = "\n"
    for passage in passages:
        text = "\n".join(map(one_line, passage.text.split("\n")))
        if passage.ignored and passage.kind == "removed":
            continue
        if passage.kind in _MARKS and not passage.ignored:
            opening, closing, color = _MARKS[passage.kind]
            words = text.rstrip()
            text = click.style(opening + words + closing, fg=color) + text[len(words) :]
        click.echo(text, nl=False)
    print(end="" if text.endswith("\n") else "\n")
