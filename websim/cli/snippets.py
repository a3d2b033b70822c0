"""The hits for some words. For people, each is its title, its URL and its snippet."""

import itertools
import shutil
import textwrap
from collections.abc import Sequence

import click

from websim.cli.messages import counted, one_line, say
from websim.cli.output import print_rows
from websim.search.similar.hits import Hit

_WIDEST = 100
_BOLD, _PLAIN = "\0", "\1"  # no text that is shown holds them


def print_word_hits(hits: Sequence[Hit], format_: str, dated: bool) -> None:
    for typed, found in (hits[0].corrected or {}).items() if hits else ():
        say(f'No page has "{typed}". These hits are for "{found}".')
    if format_ != "table":
        print_rows(hits, format_, Hit)
    else:
        for hit in hits:
            _print_hit(hit, " " * (len(str(len(hits))) + 2), dated)
    if not hits:
        say("No page has these words. Try others, loosen the filters, or leave out quotes.")


def _print_hit(hit: Hit, indent: str, dated: bool) -> None:
    from websim.cli.tables import cell_text

    notes = [cell_text(hit.score), *["weak"] * hit.weak]
    notes += [f"{hit.captured_at:%Y-%m-%d %H:%M:%S}"] * dated
    notes += [f"also at {counted(len(hit.copies), 'other URL')}"] if hit.copies else []
    title = click.style(one_line(hit.title) or "-", bold=True)
    click.echo("\n" * (hit.rank > 1) + f"{hit.rank:<{len(indent)}}{title}  ({', '.join(notes)})")
    click.secho(indent + cell_text(hit.url), fg="cyan")
    text = one_line(hit.snippet or "")
    edges = [0, *itertools.chain(*hit.marks or ()), len(text)]
    pieces = (text[start:end] for start, end in itertools.pairwise(edges))
    marked = "".join(f"{_BOLD}{each}{_PLAIN}" if n % 2 else each for n, each in enumerate(pieces))
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    bold, plain = click.style("|", bold=True, fg="yellow").split("|")
    for line in textwrap.wrap(marked, max(width - len(indent), 20), break_on_hyphens=False):
        click.echo(indent + line.replace(_BOLD, bold).replace(_PLAIN, plain))
    if hit.terms:
        click.secho(f"{indent}terms: {cell_text(hit.terms)}", dim=True)
