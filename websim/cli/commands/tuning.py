"""The commands that measure the search, and adapt it to labels."""

from pathlib import Path
from typing import Any

import click

from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.options import flag, option
from websim.cli.output import print_record, print_rows
from websim.cli.progress import progress
from websim.index import Index
from websim.search.engine.arguments import ScoringArguments
from websim.search.engine.recall import Point
from websim.search.game.findings import Round

_FEW_QUERIES = 20
_HOW_TO_PLAY = "Rounds are played in the browser: run `websim serve --allow-game`."


@click.group
def bench() -> None:
    """Measure the search on your own index."""


@bench.command("recall")
@options.pass_index()
@option("-k", "The depth to judge at.", default=10)
@option("--queries", "Pages to sample as queries.", default=200)
@option("--seed", "Picks the sample.", click.IntRange(min=0), default=0, show_default=False)
@option(
    "--wanted",
    "Name the cheapest --effort that reaches this recall.",
    click.FloatRange(0, 1),
    default=0.99,
)
@option("--chart", "Draw recall against speed, as SVG.", options.FILE)
@option("--labels", "Judge by these labels; see `websim tune --help`.", options.FILE)
@option("--run", "With --labels: write the hits as a TREC run.", options.FILE)
@option("--qrels", "With --labels: write them as TREC qrels, by id.", options.FILE)
@flag("--exact", "With --labels: judge the exact scan.")
@options.scoring_options
@options.hit_options
@options.filter_options
@options.format_option()
def recall(index: Index, wanted: float, chart: Path | None, format_: str, **arguments: Any) -> None:
    """Recall and speed at several efforts, against the exact scan.

    With --labels: precision, recall and nDCG at k, against your own judgments.
    """
    sample = {name: arguments.pop(name) for name in ("queries", "seed")}
    labels, run, qrels = map(arguments.pop, ("labels", "run", "qrels"))
    if chart if labels else run or qrels or arguments["exact"]:
        raise click.UsageError("--run, --qrels and --exact go with --labels, and --chart without.")
    if labels:
        with progress("Searching", "queries") as tell:
            result = index.bench_labels(labels, run=run, qrels=qrels, progress=tell, **arguments)
        print_record(result, format_)
        return

    k = arguments["k"]
    with progress("Searching", "queries") as tell:
        report = index.bench_recall(progress=tell, **sample, **arguments)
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


@click.command
@click.argument("labels", required=False, type=click.Path(path_type=Path))
@options.pass_index()
@option(
    "--fit",
    "What to fit; repeatable.",
    click.Choice(["powers", "coefficients", "look"]),
    multiple=True,
    default=["powers", "coefficients"],
)
@flag("--by-kind", "Fit M and N for each kind, for --preset auto.")
@flag("--dry-run", "Show the result, and save nothing.")
@option("--seed", "Picks the held-out third.", click.IntRange(min=0), default=0, show_default=False)
@options.scoring_options
@options.wait_option
@options.format_option()
def tune(labels: Path | None, index: Index, format_: str, **arguments: Any) -> None:
    """Fit M, N and the class coefficients to LABELS, and save them in the index.

    LABELS has lines of `page,group`, `page,page` or `page,page,grade`, or is a TREC qrels file.
    `before` and `after` are the mean average precision of a held-out third, and the settings are
    saved only if it rises.

    With -M, -N, --preset or --coefficients in place of LABELS, those are saved. With neither, the
    weights of the look are fitted to the agreements of the game in `websim serve`.
    """
    scoring = {name: arguments.pop(name) for name in ScoringArguments.__annotations__}
    by_kind = arguments["by_kind"]
    if any(value is not None for value in scoring.values()):
        if labels is not None or by_kind:
            raise click.UsageError("Give either LABELS to fit, or the settings to save.")
        if not arguments["dry_run"]:
            with progress("Tuning"):
                index.set_scoring(wait=arguments["wait"], **scoring)
            say(f"Saved in {index.path}.")
        return

    with progress("Tuning"):
        tuning = index.tune(labels, **arguments)
    hidden = ["text_power", "vis_power", "coefficients"] if by_kind else []
    if labels is not None and "look" not in arguments["fit"]:
        hidden.append("look_weights")
    print_record(tuning, format_, hidden)
    if tuning.saved:
        queries = "queries with --preset auto" if by_kind else "queries"
        say(f"Saved in {index.path}: {queries} now use these settings.")
    elif tuning.after <= tuning.before:
        say("The held-out queries gained nothing, so the index keeps its settings.")
    if tuning.held_out < _FEW_QUERIES:
        say(f"With {tuning.held_out} held-out queries the figures are rough; more labels help.")


@click.group
def game() -> None:
    """What players of the perception game found alike. `websim tune` learns from it."""


@game.command("export")
@options.pass_index()
@flag("--all-rounds", "Also disagreements, and picks not yet answered.")
@options.format_option("jsonl")
def export(index: Index, all_rounds: bool, format_: str) -> None:
    """Print one row for each round on which two players agreed."""
    rows = index.game_export(all_rounds=all_rounds)
    if not print_rows(rows, format_, Round, ["played_at", "agreed", "page", "pick"]):
        say(f"There is none yet. {_HOW_TO_PLAY}")


@game.command("report")
@options.pass_index()
@options.format_option()
def report(index: Index, format_: str) -> None:
    """Show how often players agree, and how often websim predicts their choice."""
    found = index.game_report()
    print_record(found, format_)
    if not found.picks:
        say(_HOW_TO_PLAY)


@click.command
@click.argument("labels", type=options.FILE)
@options.pass_index()
@option("--out", "Where to write the model.", options.FILE, required=True)
@options.format_option()
def train(labels: Path, index: Index, out: Path, format_: str) -> None:
    """Train a block classifier on LABELS of indexed pages. The index stays as it is.

    LABELS is a table with the columns url, block_class and text. To start one, correct the output
    of `websim inspect --all --format csv`. Label all six classes, on at least three sites.
    """
    with progress("Training"):
        training = index.train(labels, out)
    print_record(training, format_)
    say(f"Wrote {out}. To use it: websim rebuild --index {index.path} --model {out}")
