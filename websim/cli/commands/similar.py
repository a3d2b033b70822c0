"""`similar`, and how its hits are shown."""

import itertools
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from websim.cli import options
from websim.cli.messages import Status, counted, error, one_line, say
from websim.cli.options import flag, option
from websim.cli.output import print_rows
from websim.cli.progress import progress
from websim.cli.tables import cell_text, print_fields, print_heading, print_table
from websim.core.errors import PageError, SourceError, UnknownPageError
from websim.core.rows import as_row
from websim.index import Index
from websim.search.similar.hits import Hit

_EVIDENCE = 6  # terms and traits of the look, in a table
_SIMS = ("text_sim", "vis_sim", "link_sim", "meaning_sim", "layout_distance")
_WIDEST = 100
_BOLD, _PLAIN = "\0", "\1"  # no text that is shown holds them


@click.command
@click.argument("pages", nargs=-1, metavar="[PAGE]...")
@options.pass_index()
@click.option("--all", "every_page", is_flag=True, help="Take every indexed page as a query.")
@option("--text WORDS", 'Search for words, or a "phrase".')
@option("--part SELECTOR", "Find parts like this one; needs index --parts.")
@option("-k", "The most hits for each query.", default=10)
@options.scoring_options
@flag("--explain", "Add the terms and traits of the look that count most.")
@option("--rerank N", "Order the best N by layout distance.", int)
@flag("--exact", "Score every page, in place of the candidates.")
@option("--effort", "Higher finds more; lower is faster, down to 0.1.", default=1.0)
@options.hit_options
@options.filter_options
@options.wireframe_option
@options.live_option
@option("--scheduler local|ADDRESS", "Search on a Dask cluster's workers.")
@options.browser_options
@options.format_option()
def similar(
    pages: tuple[str, ...],
    index: Index,
    every_page: bool,
    text: str | None,
    live: bool,
    format_: str,
    **arguments: Any,
) -> None:
    """Find the pages with the highest score, Text_Sim^M * Vis_Sim^N.

    A PAGE is an indexed URL or id, a file, or - for HTML on stdin. M and N are 1 unless
    `websim tune` has saved others. A DATE is 2024, 2024-03, 2024-03-31 or an ISO time.

    A hit is `weak` if unrelated pages of the index often score as high, or if it lacks most of
    the words of --text.
    """
    if bool(pages) + every_page + (text is not None) != 1:
        raise click.UsageError("Give one of PAGE, --all and --text.")
    if not pages and arguments.pop("part") is not None:
        raise click.UsageError("--part needs the PAGE that it is in.")
    failed: list[str] = []

    def each_page() -> Iterator[Hit]:
        for page in pages:
            try:
                yield from index.similar(page, live=live, **arguments)
            except (PageError, SourceError, UnknownPageError) as problem:
                error(f"{page}: {problem}" if isinstance(problem, PageError) else str(problem))
                failed.append(page)
        if len(failed) == len(pages):
            Status.FAILED.exit()

    dated = any(arguments.get(name) for name in ("at", "since", "until"))
    if every_page:
        with progress("Searching", beside_results=True) as report:
            print_hits(index.similar_all(progress=report, **arguments), format_)
    elif pages:
        print_hits(each_page(), format_, dated)
    else:
        _print_word_hits(index.similar(text=text, **arguments), format_, dated)
    if failed:
        Status.SOME_PAGES_FAILED.exit()


def print_hits(hits: Iterable[Hit], format_: str, dated: bool = False) -> None:
    found = _print_tables(hits, dated) if format_ == "table" else print_rows(hits, format_, Hit)
    if not found:
        say("No page scores above 0. Loosen the filters, or try -M 0 (look only) or -N 0.")


def _print_tables(hits: Iterable[Hit], dated: bool) -> int:
    found = 0
    for query, group in itertools.groupby(hits, key=lambda hit: hit.query):
        rows = [as_row(hit) for hit in group]
        if found:
            print()
        found += len(rows)
        sims = [key for key in _SIMS if any(row.get(key) is not None for row in rows)]
        scores = sims if sims == ["text_sim"] else ["score", *sims]
        what = ["selector", "text"] if "box" in rows[0] else ["title"]
        weak = ["weak"] * any(row["weak"] for row in rows)
        by_text = " (by text alone)" * (rows[0]["vis_power"] == 0 and "vis_sim" in sims)
        print_heading(f"Similar to {cell_text(query)}{by_text * (sims == list(_SIMS[:2]))}")
        marked = [row | {"weak": "weak" * row["weak"]} for row in rows]
        print_table(marked, ["rank", *scores, *weak, *["captured_at"] * dated, "url", *what])
        if "terms" in rows[0]:
            print()
            print_fields(
                {
                    f"{row['rank']} {kind}": dict(itertools.islice(row[kind].items(), _EVIDENCE))
                    for row in rows
                    for kind in ("terms", "look", "links")
                    if row.get(kind)
                }
            )
    return found


def _print_word_hits(hits: Sequence[Hit], format_: str, dated: bool) -> None:
    for typed, found in (hits[0].corrected or {}).items() if hits else ():
        say(f'No page has "{typed}". These hits are for "{found}".')
    if format_ != "table":
        print_rows(hits, format_, Hit)
    else:
        for hit in hits:
            _print_snippet(hit, " " * (len(str(len(hits))) + 2), dated)
    if not hits:
        say("No page has these words. Try others, loosen the filters, or leave out quotes.")


def _print_snippet(hit: Hit, indent: str, dated: bool) -> None:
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
