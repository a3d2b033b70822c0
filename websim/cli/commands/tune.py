from pathlib import Path
from typing import Any

import click

from websim.cli import options
from websim.cli.messages import say
from websim.cli.output import print_record
from websim.cli.progress import progress
from websim.index import Index

_FEW_QUERIES = 20


@click.command("tune")
@click.argument("labels", required=False, type=click.Path(path_type=Path))
@options.pass_index()
@click.option(
    "--fit",
    type=click.Choice(["powers", "coefficients", "look"]),
    multiple=True,
    default=["powers", "coefficients"],
    show_default=True,
    help="What to fit; repeatable.",
)
@click.option("--by-kind", is_flag=True, help="Fit M and N for each kind, for --preset auto.")
@click.option("--dry-run", is_flag=True, help="Show the result, and save nothing.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Picks the held-out third.")
@options.scoring_options
@options.wait_option
@options.format_option()
def command(
    labels: Path | None,
    index: Index,
    fit: tuple[str, ...],
    by_kind: bool,
    dry_run: bool,
    seed: int,
    wait: float,
    format_: str,
    **scoring: Any,
) -> None:
    """Fit M, N and the class coefficients to LABELS, and save them in the index.

    LABELS has lines of `page,group`, `page,page` or `page,page,grade`, or is a TREC qrels file.
    `before` and `after` are the mean average precision of a held-out third, and the settings are
    saved only if it rises.

    With -M, -N, --preset or --coefficients in place of LABELS, those are saved. With neither, the
    weights of the look are fitted to the agreements of the game in `websim serve`.
    """
    has_settings = any(value is not None for value in scoring.values())
    if (labels is not None or by_kind) and has_settings:
        raise click.UsageError("Give either LABELS to fit, or the settings to save.")
    with progress("Tuning"):
        if has_settings:
            if not dry_run:
                index.set_scoring(wait=wait, **scoring)
                say(f"Saved in {index.path}.")
            return
        tuning = index.tune(labels, fit=fit, by_kind=by_kind, dry_run=dry_run, seed=seed, wait=wait)

    fits_look = labels is None or "look" in fit
    hidden = ["look_weights"] * (not fits_look)
    hidden += ["text_power", "vis_power", "coefficients"] * by_kind
    print_record(tuning, format_, hidden)
    if tuning.saved:
        queries = "queries with --preset auto" if by_kind else "queries"
        say(f"Saved in {index.path}: {queries} now use these settings.")
    elif tuning.after <= tuning.before:
        say("The held-out queries gained nothing, so the index keeps its settings.")
    if tuning.held_out < _FEW_QUERIES:
        say(f"With {tuning.held_out} held-out queries the figures are rough; more labels help.")
