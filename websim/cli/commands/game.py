from pathlib import Path

import click

import websim
from websim.cli import options
from websim.cli.messages import say
from websim.cli.output import print_record, print_rows
from websim.core.rows import as_row, row_keys
from websim.search.game.findings import Round

_HOW_TO_PLAY = "Rounds are played in the browser: run `websim serve --allow-game`."


@click.group("game")
def command() -> None:
    """What players of the perception game found alike. `websim tune` learns from it."""


@command.command("export")
@options.index_option()
@click.option("--all-rounds", is_flag=True, help="Also disagreements, and picks not yet answered.")
@options.format_option("jsonl")
def export(path: Path, all_rounds: bool, format_: str) -> None:
    """Print one row for each round on which two players agreed."""
    with websim.Index.open(path) as index:
        rows = map(as_row, index.game_export(all_rounds=all_rounds))
    if not print_rows(rows, format_, row_keys(Round), ["played_at", "agreed", "page", "pick"]):
        say(f"There is none yet. {_HOW_TO_PLAY}")


@command.command("report")
@options.index_option()
@options.format_option()
def report(path: Path, format_: str) -> None:
    """Show how often players agree, and how often websim predicts their choice."""
    with websim.Index.open(path) as index:
        found = index.game_report()
    print_record(as_row(found), format_)
    if not found.picks:
        say(_HOW_TO_PLAY)
