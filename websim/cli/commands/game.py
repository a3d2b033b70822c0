import click

from websim.cli import options
from websim.cli.messages import say
from websim.cli.output import print_record, print_rows
from websim.index import Index
from websim.search.game.findings import Round

_HOW_TO_PLAY = "Rounds are played in the browser: run `websim serve --allow-game`."


@click.group("game")
def command() -> None:
    """What players of the perception game found alike. `websim tune` learns from it."""


@command.command("export")
@options.pass_index()
@click.option("--all-rounds", is_flag=True, help="Also disagreements, and picks not yet answered.")
@options.format_option("jsonl")
def export(index: Index, all_rounds: bool, format_: str) -> None:
    """Print one row for each round on which two players agreed."""
    rows = index.game_export(all_rounds=all_rounds)
    if not print_rows(rows, format_, Round, ["played_at", "agreed", "page", "pick"]):
        say(f"There is none yet. {_HOW_TO_PLAY}")


@command.command("report")
@options.pass_index()
@options.format_option()
def report(index: Index, format_: str) -> None:
    """Show how often players agree, and how often websim predicts their choice."""
    found = index.game_report()
    print_record(found, format_)
    if not found.picks:
        say(_HOW_TO_PLAY)
