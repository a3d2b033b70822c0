import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import click

from websim.cli import options
from websim.cli.messages import error, say
from websim.cli.output import print_rows
from websim.cli.progress import progress
from websim.cli.snippets import print_word_hits
from websim.cli.status import Status
from websim.core.errors import PageError, SourceError, UnknownPageError
from websim.core.rows import as_row
from websim.index import Index
from websim.search.similar.hits import Hit

_EVIDENCE = 6  # terms and traits of the look, in a table
_SIMS = ("text_sim", "vis_sim", "link_sim", "meaning_sim", "layout_distance")


@click.command("similar")
@click.argument("pages", nargs=-1, metavar="[PAGE]...")
@options.pass_index()
@click.option("--all", "every_page", is_flag=True, help="Take every indexed page as a query.")
@click.option("--text", metavar="WORDS", help='Search for words, or a "phrase".')
@click.option("--part", metavar="SELECTOR", help="Find parts like this one; needs index --parts.")
@click.option("-k", default=10, show_default=True, help="The most hits for each query.")
@options.scoring_options
@click.option(
    "--explain", is_flag=True, help="Add the terms and traits of the look that count most."
)
@click.option("--rerank", type=int, metavar="N", help="Order the best N by layout distance.")
@click.option("--exact", is_flag=True, help="Score every page, in place of the candidates.")
@click.option(
    "--effort",
    default=1.0,
    show_default=True,
    help="Higher finds more; lower is faster, down to 0.1.",
)
@options.hit_options
@options.filter_options
@options.wireframe_option
@options.live_option
@click.option("--scheduler", metavar="local|ADDRESS", help="Search on a Dask cluster's workers.")
@options.browser_options
@options.format_option()
def command(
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
        print_word_hits(index.similar(text=text, **arguments), format_, dated)
    if failed:
        Status.SOME_PAGES_FAILED.exit()


def print_hits(hits: Iterable[Hit], format_: str, dated: bool = False) -> None:
    found = _print_tables(hits, dated) if format_ == "table" else print_rows(hits, format_, Hit)
    if not found:
        say("No page scores above 0. Loosen the filters, or try -M 0 (look only) or -N 0.")


def _print_tables(hits: Iterable[Hit], dated: bool) -> int:
    from websim.cli.tables import cell_text, print_fields, print_heading, print_table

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
