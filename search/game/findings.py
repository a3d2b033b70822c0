"""What the game has found: its rounds, and how well websim predicts them."""

from dataclasses import dataclass
from datetime import datetime

from websim.core.identity import from_micros
from websim.indexer.store.reader import Reader
from websim.search.game.moves import OPTIONS, Guess, Moves, Pick


@dataclass(frozen=True)
class Round:
    """Pages are given by URL; `ids` has the page's id, then the options'.

    `guess` is None while no second player has seen the pick. Several may answer one pick, and
    each makes a row with the same `id`.
    """

    id: str
    played_at: datetime
    page: str
    options: tuple[str, ...]
    pick: str
    guess: str | None
    agreed: bool
    predicted: str
    live: bool
    first_player: str
    second_player: str | None
    ids: tuple[str, ...]


@dataclass(frozen=True)
class GameReport:
    """Shares are None where there is nothing to count.

    The two `predicted` shares use what websim chose as each round was dealt, so no tuning on
    those rounds flatters them.
    """

    players: int
    picks: int
    rounds: int  # picks that a second player answered, once for each answer
    agreements: int
    agreement_rate: float | None
    predicted_picks: float | None
    predicted_agreements: float | None
    chance: float


def rounds(reader: Reader, agreed_only: bool) -> list[Round]:
    moves = Moves(reader)
    found = [
        _round(pick, guess)
        for pick in moves.picks.values()
        for guess in moves.guesses[pick.id] or (None,)
    ]
    return sorted((r for r in found if r.agreed or not agreed_only), key=lambda r: r.played_at)


def report(reader: Reader) -> GameReport:
    played = rounds(reader, agreed_only=False)
    picks = list({row.id: row for row in played}.values())
    answered = [row for row in played if row.guess]
    agreed = [row for row in answered if row.agreed]
    players = {row.first_player for row in played} | {row.second_player for row in answered}
    return GameReport(
        players=len(players),
        picks=len(picks),
        rounds=len(answered),
        agreements=len(agreed),
        agreement_rate=_share([row.agreed for row in answered]),
        predicted_picks=_share([row.pick == row.predicted for row in picks]),
        predicted_agreements=_share([row.pick == row.predicted for row in agreed]),
        chance=1 / OPTIONS,
    )


def _round(pick: Pick, guess: Guess | None) -> Round:
    deal, urls = pick.deal, pick.deal.urls
    return Round(
        id=pick.id,
        played_at=from_micros((guess or pick).at),
        page=urls[deal.page],
        options=tuple(urls[option] for option in deal.options),
        pick=urls[pick.choice],
        guess=urls[guess.choice] if guess else None,
        agreed=guess is not None and guess.choice == deal.page,
        predicted=urls[deal.predicted],
        live=guess is not None and guess.live,
        first_player=pick.player,
        second_player=guess.player if guess else None,
        ids=(deal.page, *deal.options),
    )


def _share(outcomes: list[bool]) -> float | None:
    return sum(outcomes) / len(outcomes) if outcomes else None


def agreements(reader: Reader) -> list[list[str]]:
    """For each agreement on pages that are still indexed: the page, the choice, then its rivals."""
    agreed = [pick for pick in Moves(reader).agreed() if all(map(reader.find, pick.deal.urls))]
    return [[pick.deal.page, pick.choice, *pick.rivals] for pick in agreed]
