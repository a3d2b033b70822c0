"""The game's rules, and what is learnt from it. All players and pages here are simulated."""

import itertools
from collections import Counter

import numpy as np
import pytest

import websim
from tests.store.made_pages import made_look, made_page, made_store
from websim.indexer.vectors.traits import LATEST, visual_vectors
from websim.search.game import table

PAGES = [made_page(n, look=made_look(n), site=f"site{n}.example") for n in range(150)]


@pytest.fixture
def made(tmp_path):
    made_store(tmp_path / "made", PAGES).close()
    with websim.Index.open(tmp_path / "made") as index:
        yield index


@pytest.fixture
def wait(monkeypatch):
    """Moves the game's clock."""
    now = [0.0]
    monkeypatch.setattr(table, "monotonic", lambda: now[0])
    return lambda seconds: now.__setitem__(0, now[0] + seconds)


def seated(game, *players):
    for player in players:
        game.turn(player)
    for player in players:
        game.ready(player)
    return [game.turn(player) for player in players]


def test_both_score_when_the_guess_leads_back_to_the_page(made, wait):
    game = made.game(seed=0)
    ann, bob = seated(game, "ann", "bob")
    assert (ann.stage, ann.partner, len({ann.page, *ann.options})) == ("pick", "live", 6)
    assert game.choose("ann", ann.options[0]).stage == "waiting"
    guessing = game.choose("bob", bob.options[0])
    assert (guessing.stage, guessing.page) == ("guess", ann.options[0])
    assert set(guessing.options) == {ann.page, *ann.options[1:]}

    assert game.choose("bob", ann.page).stage == "waiting"
    assert game.turn("ann").page == bob.options[0]
    end = game.choose("ann", bob.options[1])
    assert [(r.role, r.agreed) for r in end.reveals] == [("first", True), ("second", False)]
    assert (end.points, game.turn("bob").points) == (100, 100)
    assert [r.both_scored for r in game.turn("bob").reveals] == [False, True]

    (agreement,) = made.game_export()
    assert (agreement.page, agreement.pick) == (
        made.get(ann.page).url,
        made.get(ann.options[0]).url,
    )
    assert agreement.live
    assert "ann" not in agreement.first_player
    report = made.game_report()
    assert (report.players, report.rounds, report.agreement_rate) == (2, 2, 0.5)


def test_a_move_out_of_turn_is_refused(made):
    game = made.game(seed=0)
    with pytest.raises(websim.UsageError, match="not on offer"):
        game.choose("ann", PAGES[0].info.id)
    with pytest.raises(websim.UsageError, match="not on offer"):
        game.choose("ann", game.ready("ann").page)


def test_with_nobody_waiting_a_recorded_round_stands_in_once_and_never_ones_own(made):
    def alone(game, player):
        turn = game.ready(player, alone=True)
        return turn, game.choose(player, turn.options[0])

    first, end = alone(made.game(seed=0), "ann")
    assert (first.partner, end.stage, end.reveals[0].guess) == ("recorded", "result", None)
    later = made.game(seed=1)
    assert alone(later, "bob")[1].page == first.options[0]
    end = later.choose("bob", first.page)
    assert (end.points, end.reveals[1].agreed, end.reveals[1].both_scored) == (100, True, False)
    assert alone(later, "bob")[1].stage == "result"
    assert [row.live for row in made.game_export()] == [False]


def test_a_recorded_round_with_a_removed_page_is_not_replayed(made):
    game = made.game(seed=0)
    turn = game.ready("ann")
    game.choose("ann", turn.options[0])
    made.remove(turn.options[1])
    assert game.choose("bob", game.ready("bob", alone=True).options[0]).stage == "result"
    assert len(made.game_export(all_rounds=True)) == 2


def test_nobody_waits_for_ever(made, wait):
    game = made.game(seed=0)
    game.turn("idle")
    assert game.ready("ann").stage == "lobby"
    for _ in range(3):
        wait(table.LOBBY_SECONDS / 3)
        game.turn("idle")
        turn = game.turn("ann")
    assert (turn.stage, turn.partner) == ("pick", "recorded")

    game = made.game(save=False, seed=0)
    ann, bob = seated(game, "ann", "bob")
    assert game.choose("ann", ann.options[0]).stage == "waiting"
    wait(table.ABSENT_SECONDS + 1)
    assert game.turn("ann").stage == "result"
    assert game.choose("bob", bob.options[0]).page == ann.options[0]
    assert game.choose("bob", ann.page).stage == "result"


def test_partners_and_places_are_random(made, wait):
    partners, places = Counter(), Counter()
    for seed in range(30):
        game = made.game(save=False, seed=seed)
        turns = dict(zip("abcd", seated(game, *"abcd"), strict=True))
        for player, turn in turns.items():
            game.choose(player, turn.options[0])
        guessing = game.turn("a")
        partner = next(
            p
            for p in "bcd"
            if turns[p].options[0] == guessing.page and turns[p].page in guessing.options
        )
        partners[partner] += 1
        places[guessing.options.index(turns[partner].page)] += 1
    assert (set(partners), set(places)) == (set("bcd"), set(range(5)))


def test_a_round_needs_six_pages(tmp_path):
    made_store(tmp_path / "few", PAGES[:5]).close()
    with websim.Index.open(tmp_path / "few") as index:
        game = index.game(seed=0)
        with pytest.raises(websim.UsageError, match="needs 6 pages and the index has 5"):
            game.ready("ann")
        assert game.turn("ann").stage == "idle"


def play_with_simulated_players(index, taste, pairs, seed, between=None):
    """They choose by the parts of the look in `taste`, and one time in ten at random."""
    weights = [float(name in taste) for name in LATEST.names]
    seen = {page.info.id: visual_vectors(page.derived.look, weights) for page in PAGES}
    game, rng = index.game(seed=seed), np.random.default_rng(seed)
    for pair in range(pairs):
        players = tuple(f"simulated-{between(pair) if between else 0}-{side}" for side in "ab")
        seated(game, *players)
        for player in players * 2:
            turn = game.turn(player)
            best = max(turn.options, key=lambda option: seen[option] @ seen[turn.page])
            game.choose(player, str(rng.choice(turn.options)) if rng.random() < 0.1 else best)


def predicted_share(rounds):
    return np.mean([row.pick == row.predicted for row in rounds])


def test_tune_learns_the_taste_of_simulated_players(made, cli):
    assert "0 agreements" in cli("tune", "-i", made.path).err
    taste = {"paints", "columns"}
    play_with_simulated_players(made, taste, pairs=50, seed=1)
    before = made.game_export()
    (report,) = cli("game", "report", "-i", made.path, "--format", "json").rows
    assert report["predicted_agreements"] == pytest.approx(predicted_share(before))
    assert len(cli("game", "export", "-i", made.path, "--format", "json").rows) == len(before)

    (tuned,) = cli("tune", "-i", made.path, "--format", "json").rows
    info = made.info()
    assert tuned["saved"]
    assert set(sorted(info.look_weights, key=info.look_weights.get)[-2:]) == taste
    assert (info.text_power, info.vis_power) == (1, 1)

    play_with_simulated_players(made, taste, pairs=25, seed=2)
    assert predicted_share(made.game_export()[len(before) :]) > predicted_share(before) + 0.2


def test_pages_that_players_linked_through_a_third_come_up_together(made, wait):
    def new_players(pair):
        """Nobody is dealt a page that they met lately."""
        wait(table.ABSENT_SECONDS + 1)
        return pair

    play_with_simulated_players(made, {"paints"}, pairs=30, seed=3, between=new_players)
    links, suggested = {}, []
    rounds = made.game_export(all_rounds=True)
    # The two rounds of a pair are dealt before either is answered.
    for pair in zip(rounds[::2], rounds[1::2], strict=True):
        for row, other in (pair, pair[::-1]):
            near, dealt = links.get(row.page, set()), {row.page, other.page, *other.options}
            if far := set(itertools.chain(*map(links.get, near))) - near - dealt:
                suggested.append(not far.isdisjoint(row.options))
        for row in (row for row in pair if row.agreed):
            links.setdefault(row.page, set()).add(row.pick)
            links.setdefault(row.pick, set()).add(row.page)
    assert suggested
    assert all(suggested)
