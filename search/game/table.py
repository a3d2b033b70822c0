"""Who plays with whom, and whose move it is.

Partners play two rounds at once, so that neither sits idle: each picks for a page of their own,
then guesses from the other's pick. Nothing runs in the background: time acts when a player calls.
"""

import hashlib
import random
import threading
from collections import deque
from dataclasses import dataclass, field
from itertools import zip_longest
from time import monotonic, time_ns
from typing import Literal

from websim.core.errors import UsageError
from websim.indexer.store.store import Store
from websim.search.game.dealing import deal
from websim.search.game.moves import Deal, Guess, Moves, Pick

Stage = Literal["idle", "lobby", "pick", "waiting", "guess", "result"]
Role = Literal["first", "second"]

POINTS = 100
MOST_PLAYERS = 1000
GATHER_SECONDS = 3.0  # the lobby fills before it is shuffled, so timing cannot choose a partner
LOBBY_SECONDS = 12.0
PATIENCE_SECONDS = 40.0  # for a partner's move
ABSENT_SECONDS = 10.0  # without a call
FRESH_ROUNDS = 5  # within which a player meets no page twice


@dataclass(frozen=True)
class Reveal:
    """One round, once it is over. `guess` is None while the pick awaits a second player."""

    role: Role
    page: str
    pick: str
    guess: str | None
    agreed: bool
    predicted: str
    both_scored: bool  # a recorded pick's player gets nothing


@dataclass(frozen=True)
class Turn:
    """What one player sees. To pick or to guess is to choose the option most like `page`."""

    stage: Stage
    points: int
    others: int  # players who are here now
    partner: Literal["live", "recorded"] | None
    page: str | None
    options: tuple[str, ...]
    reveals: tuple[Reveal, ...]


@dataclass(eq=False)
class _Hand:
    """One player's part in a pair of rounds."""

    deal: Deal
    shown: list[str]
    partner: "_Seat | None" = None
    other: "_Hand | None" = None  # the partner's
    pick: Pick | None = None
    theirs: Pick | None = None
    guess: Guess | None = None
    picker_scored: bool = False  # by this hand's guess


@dataclass(eq=False)
class _Seat:
    name: str
    seen: float
    moved: float
    stage: Stage = "idle"
    points: int = 0
    hand: _Hand | None = field(default=None, repr=False)
    is_away: bool = False  # somebody waited for them in vain, and they have not moved since
    met: deque[Deal] = field(default_factory=lambda: deque(maxlen=2 * FRESH_ROUNDS), repr=False)


class Game:
    """Thread-safe. A player is any secret string; the index keeps only a hash of it."""

    def __init__(self, store: Store, save: bool = True, seed: int | None = None) -> None:
        self._store = store
        self._moves = Moves(store.reader(), store if save else None)
        self._rng = random.Random(seed)
        self._seats: dict[str, _Seat] = {}
        self._lock = threading.Lock()

    def turn(self, player: str) -> Turn:
        """Call it every few seconds: it also shows that the player is still there."""
        with self._lock:
            return self._advanced(self._seat(player))

    def ready(self, player: str, alone: bool = False) -> Turn:
        """Ask for a round. With `alone`, or with nobody else here, a recorded one stands in."""
        with self._lock:
            seat = self._seat(player)
            seat.is_away = False
            if seat.stage in ("idle", "result"):
                seat.stage, seat.moved, seat.hand = "lobby", seat.seen, None
            if alone and seat.stage == "lobby":
                self._start(seat)
            elif alone and seat.hand:
                seat.hand.partner = None
            return self._advanced(seat)

    def choose(self, player: str, option: str) -> Turn:
        """Pick or guess: `option` is one of the turn's `options`."""
        with self._lock:
            seat = self._seat(player)
            hand, now = seat.hand, time_ns() // 1000
            if hand is None or seat.stage not in ("pick", "guess") or option not in hand.shown:
                raise UsageError("that page is not on offer now; choose one of the turn's options")
            if hand.theirs is None:
                pick = Pick(f"{random.getrandbits(64):016x}", hand.deal, seat.name, option, now)
                self._moves.add_pick(pick)
                hand.pick = pick
            else:
                live = hand.other is not None and hand.other.pick is hand.theirs
                guess = Guess(hand.theirs.id, seat.name, option, now, live)
                self._moves.add_guess(guess)
                hand.guess = guess
                if option == hand.theirs.deal.page:
                    seat.points += POINTS
                    hand.picker_scored = self._reward_picker(hand.theirs)
            seat.stage, seat.moved, seat.is_away = "waiting", seat.seen, False
            return self._advanced(seat)

    def _reward_picker(self, pick: Pick) -> bool:
        """The picker scores only for the guess that their result shows."""
        picker = self._seats.get(pick.player)
        is_first = len(self._moves.guesses[pick.id]) == 1
        if not (is_first and picker and picker.hand and picker.hand.pick is pick):
            return False
        picker.points += POINTS
        return True

    def _seat(self, player: str) -> _Seat:
        now = monotonic()
        name = hashlib.blake2b(player.encode(errors="replace"), digest_size=8).hexdigest()
        seat = self._seats.pop(name, None) or _Seat(name, now, now)
        self._seats[name] = seat  # last, so the first is the one that was seen longest ago
        seat.seen = now
        if len(self._seats) > MOST_PLAYERS:
            del self._seats[next(iter(self._seats))]
        return seat

    def _advanced(self, seat: _Seat) -> Turn:
        here = [other for other in self._seats.values() if seat.seen - other.seen <= ABSENT_SECONDS]
        if seat.stage == "lobby":
            self._pair(seat, [other for other in here if not other.is_away])
        elif seat.stage == "waiting" and seat.hand:
            self._stop_waiting(seat, seat.hand)
        return self._view(seat, len(set(here) - {seat}))

    def _pair(self, seat: _Seat, here: list[_Seat]) -> None:
        lobby = [other for other in here if other.stage == "lobby"]
        waited = seat.seen - seat.moved
        nobody_to_come = len(lobby) == len(here)
        if len(lobby) > 1 and (nobody_to_come or waited >= GATHER_SECONDS):
            self._rng.shuffle(lobby)
            for pair in zip(lobby[::2], lobby[1::2], strict=False):
                self._start(*pair)
        elif nobody_to_come or waited >= LOBBY_SECONDS:
            for other in here:
                other.is_away = seat.seen - other.moved > PATIENCE_SECONDS
            self._start(seat)

    def _start(self, *seats: _Seat) -> None:
        for seat in seats:
            seat.stage = "idle"  # where they stay if no round can be dealt
        met = [each for pair in zip_longest(*(s.met for s in seats)) for each in pair if each]
        deals: list[Deal] = []
        with self._store.reader() as reader:
            for _ in seats:
                deals.append(deal(reader, self._moves, self._rng, [*met, *deals]))
        hands = [_Hand(each, self._shuffled(each.options)) for each in deals]
        for seat, hand, partner, other in zip(seats, hands, seats[::-1], hands[::-1], strict=True):
            seat.stage, seat.hand, seat.moved = "pick", hand, monotonic()
            seat.met.append(hand.deal)
            if partner is not seat:
                hand.partner, hand.other = partner, other

    def _stop_waiting(self, seat: _Seat, hand: _Hand) -> None:
        partner, other = hand.partner, hand.other
        if partner and other:
            gone = seat.seen - partner.seen > ABSENT_SECONDS or partner.hand is not other
            slow = seat.seen - seat.moved > PATIENCE_SECONDS
            owes = other.pick is None if hand.theirs is None else other.guess is None
            if owes and other.partner and not (gone or slow):
                return
        if hand.theirs is None:
            hand.theirs = (other and other.pick) or self._recorded(seat)
            if other and not other.pick:
                hand.partner = None
            if hand.theirs:
                hand.shown = self._shuffled([hand.theirs.deal.page, *hand.theirs.rivals])
                seat.stage = "guess"
                seat.met.append(hand.theirs.deal)
                return
        seat.stage = "result"

    def _recorded(self, seat: _Seat) -> Pick | None:
        """Another player's pick that this one has not met, and no partner is about to answer."""
        guesses = self._moves.guesses
        hands = (other.hand for other in self._seats.values() if other.stage != "result")
        taken = {hand.pick.id for hand in hands if hand and hand.pick and hand.partner}
        asked_about = {each.page for each in seat.met}
        seen = {id_ for each in seat.met for id_ in each.urls}
        unseen = [
            pick
            for pick in self._moves.picks.values()
            if seat.name not in (pick.player, *(guess.player for guess in guesses[pick.id]))
            and pick.id not in taken
            and pick.deal.page not in asked_about
        ]
        unseen.sort(
            key=lambda p: (len(seen & p.deal.urls.keys()), len(guesses[p.id]), self._rng.random())
        )
        with self._store.reader() as reader:
            return next((p for p in unseen if all(map(reader.find, p.deal.urls))), None)

    def _shuffled(self, pages: list[str]) -> list[str]:
        return self._rng.sample(pages, len(pages))

    def _view(self, seat: _Seat, others: int) -> Turn:
        hand = seat.hand
        if hand is None:
            return Turn(seat.stage, seat.points, others, None, None, (), ())
        partner: Literal["live", "recorded"] = "live" if hand.partner else "recorded"
        if seat.stage in ("pick", "guess"):
            page = hand.theirs.choice if hand.theirs else hand.deal.page
            return Turn(seat.stage, seat.points, others, partner, page, tuple(hand.shown), ())
        reveals = []
        if seat.stage == "result" and hand.pick:
            answer = next(iter(self._moves.guesses[hand.pick.id]), None)
            reveals.append(_reveal("first", hand.pick, answer, True))
            if hand.theirs:
                reveals.append(_reveal("second", hand.theirs, hand.guess, hand.picker_scored))
        return Turn(seat.stage, seat.points, others, partner, None, (), tuple(reveals))


def _reveal(role: Role, pick: Pick, guess: Guess | None, picker_scores: bool) -> Reveal:
    answer, page = guess.choice if guess else None, pick.deal.page
    agreed = answer == page
    return Reveal(
        role, page, pick.choice, answer, agreed, pick.deal.predicted, agreed and picker_scores
    )
