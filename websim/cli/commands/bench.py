from pathlib import Path
from typing import Any

import click

from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.output import print_record, print_rows
from websim.cli.progress import progress
from websim.index import Index
from websim.search.engine.recall import Point


@click.group("bench")
def command() -> None:
    """Measure the search on your own index."""


@command.command("recall")
@options.pass_index()
@click.option("-k", default=10, show_default=True, help="The depth to judge at.")
@click.option("--queries", default=200, show_default=True, help="Pages to sample as queries.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Picks the sample.")
@click.option(
    "--wanted",
    type=click.FloatRange(0, 1),
    default=0.99,
    show_default=True,
    help="Name the cheapest --effort that reaches this recall.",
)
@click.option("--chart", type=options.FILE, help="Draw recall against speed, as SVG.")
@click.option(
    "--labels", type=options.FILE, help="Judge by these labels; see `websim tune --help`."
)
@click.option("--run", type=options.FILE, help="With --labels: write the hits as a TREC run.")
@click.option("--qrels", type=options.FILE, help="With --labels: write them as TREC qrels, by id.")
@click.option("--exact", is_flag=True, help="With --labels: judge the exact scan.")
@options.scoring_options
@options.hit_options
@options.filter_options
@options.format_option()
def recall(
    index: Index,
    queries: int,
    seed: int,
    wanted: float,
    chart: Path | None,
    labels: Path | None,
    run: Path | None,
    qrels: Path | None,
    format_: str,
    **arguments: Any,
) -> None:
    """Recall and speed at several efforts, against the exact scan.

    With --labels: precision, recall and nDCG at k, against your own judgments.
    """
    if chart if labels else run or qrels or arguments["exact"]:
        raise click.UsageError("--run, --qrels and --exact go with --labels, and --chart without.")
    if labels:
        with progress("Searching", "queries") as report_progress:
            result = index.bench_labels(
                labels, run=run, qrels=qrels, progress=report_progress, **arguments
            )
        print_record(result, format_)
        return

    k = arguments["k"]
    with progress("Searching", "queries") as report_progress:
        ks = sorted({1, 10, 100, k})
        report = index.bench_recall(
            ks=ks, queries=queries, seed=seed, progress=report_progress, **arguments
        )
    rows = [_row(point) for point in (*report.points, report.exact)]
    print_rows(rows, format_, None)
    say(f"{report.queries:,} queries on {counted(report.pages, 'page')}.")
    if cheapest := report.cheapest(wanted, k):
        say(f"The cheapest setting with recall@{k} of {wanted:g} is --effort {cheapest.effort:g}.")
    else:
        say(f"No effort tried reaches recall@{k} of {wanted:g}; use --exact.")
    if chart:
        from websim.reports.recall_chart import recall_svg

        chart.write_text(recall_svg(report, k), encoding="utf-8")


def _row(point: Point) -> dict[str, Any]:
    return {
        "effort": "exact" if point.effort is None else point.effort,
        **{f"recall@{k}": value for k, value in point.recall.items()},
        "pages_scored": round(point.scored),
        "p50_ms": point.p50_ms,
        "p99_ms": point.p99_ms,
        "queries_per_second": round(point.queries_per_second, 1),
    }
