"""What the game has found: its rounds, how well websim predicts them, and weights from them."""

import functools
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from websim.api.contents import look_weights_of
from websim.api.game.moves import OPTIONS, Guess, Moves, Pick
from websim.api.parts import Parts
from websim.core.errors import UsageError
from websim.core.identity import from_micros
from websim.indexer.store.store import Store
from websim.search.perception import Choices
from websim.search.tuning import Fitted

LEAST_AGREEMENTS = 12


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


def rounds(store: Store, agreed_only: bool) -> list[Round]:
    moves = Moves(store)
    found = [
        _round(pick, guess)
        for pick in moves.picks.values()
        for guess in moves.guesses[pick.id] or (None,)
    ]
    return sorted((r for r in found if r.agreed or not agreed_only), key=lambda r: r.played_at)


def report(store: Store) -> GameReport:
    played = rounds(store, agreed_only=False)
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


def learn(parts: Parts, seed: int) -> Fitted:
    """Fit on two thirds of the agreements. Each gives two choices, which stay on one side."""
    store = parts.store
    agreed = [pick for pick in Moves(store).agreed() if all(map(store.find, pick.deal.urls))]
    if len(agreed) < LEAST_AGREEMENTS:
        raise UsageError(
            f"the game has {len(agreed)} agreements and tuning needs {LEAST_AGREEMENTS}; "
            "play with `websim serve --allow-game`, or give labels"
        )
    random.Random(seed).shuffle(agreed)
    look = functools.cache(lambda page: store.derived(page).look)

    def choices(picks: Sequence[Pick]) -> Choices:
        there = [[pick.deal.page, pick.choice, *pick.rivals] for pick in picks]
        back = [[pick.choice, pick.deal.page, *pick.rivals] for pick in picks]
        return Choices.of([list(map(look, pages)) for pages in there + back])

    cut = len(agreed) // 3
    start = tuple(look_weights_of(parts.scoring).values())
    weights, held_out = choices(agreed[cut:]).fit(start), choices(agreed[:cut])
    # With one right answer, average precision is the reciprocal rank.
    before, after = (float(np.mean(1 / held_out.ranks(each))) for each in (start, weights))
    scoring = replace(parts.scoring, look_weights=weights)
    return Fitted(scoring, before, after, 2 * (len(agreed) - cut), 2 * cut)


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
