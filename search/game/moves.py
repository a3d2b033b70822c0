"""The moves of the game, as the index keeps them in its notes.

A move is written once under a key of its own, so two servers and `merge` lose none.
"""

import json
from dataclasses import dataclass

from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store

OPTIONS = 5
_PICKS, _GUESSES = "game/pick/", "game/guess/"


@dataclass(frozen=True)
class Deal:
    """Six pages by id. The URLs are kept too, since a page may leave the index."""

    page: str
    options: list[str]
    predicted: str  # the option with the highest Vis_Sim, noted before anyone chose
    urls: dict[str, str]


@dataclass(frozen=True)
class Pick:
    """The first player's move: the option most like the page."""

    id: str
    deal: Deal
    player: str
    choice: str
    at: int  # microseconds since 1970

    @property
    def rivals(self) -> list[str]:
        return [option for option in self.deal.options if option != self.choice]


@dataclass(frozen=True)
class Guess:
    """The second player's move: of the other five pages, the one most like the pick."""

    pick: str
    player: str
    choice: str
    at: int
    live: bool  # the first player was at the table, not recorded


class Moves:
    """All moves, read once. Without `saved_in`, new ones stay in memory."""

    def __init__(self, reader: Reader, saved_in: Store | None = None) -> None:
        self._saved_in = saved_in
        self.picks: dict[str, Pick] = {}
        self.guesses: dict[str, list[Guess]] = {}
        for stored in reader.catalog.notes(_PICKS).values():
            fields = json.loads(stored)
            self._keep_pick(Pick(**{**fields, "deal": Deal(**fields["deal"])}))
        for stored in reader.catalog.notes(_GUESSES).values():
            guess = Guess(**json.loads(stored))
            self.guesses.setdefault(guess.pick, []).append(guess)

    def add_pick(self, pick: Pick) -> None:
        self._write(f"{_PICKS}{pick.id}", pick)
        self._keep_pick(pick)

    def add_guess(self, guess: Guess) -> None:
        self._write(f"{_GUESSES}{guess.pick}/{guess.player}", guess)
        self.guesses[guess.pick].append(guess)

    def agreed(self) -> list[Pick]:
        """The picks from which some second player found the way back to the page."""
        return [
            pick
            for pick in self.picks.values()
            if any(guess.choice == pick.deal.page for guess in self.guesses[pick.id])
        ]

    def _keep_pick(self, pick: Pick) -> None:
        self.picks[pick.id] = pick
        self.guesses[pick.id] = []

    def _write(self, key: str, move: Pick | Guess) -> None:
        if self._saved_in:
            self._saved_in.put_notes({key: json.dumps(move, default=vars).encode()})
