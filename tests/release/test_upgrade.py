"""What an upgrade mends in an index that an earlier release wrote."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import websim
from tests.release.stored_index import FOLDER, NOTE
from websim.core.capture import Problem
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.indexer.vectors.traits import LATEST, TRAITS
from websim.search.game.moves import Deal, Guess, Moves, Pick

DIRTY, CLEAN = "https://ann:hunter2@a.example/", "https://a.example/"
OLD_WEIGHTS = {
    "format-1": tuple(float(n % 3) for n in range(len(TRAITS[1].names))),
    "format-2": tuple(2.0 * (name in TRAITS[1].names) for name in LATEST.names),
}


@pytest.fixture(params=OLD_WEIGHTS)
def old(request, tmp_path):
    """A `Writer` by itself upgrades nothing, so it can add what that release would have."""
    shutil.unpack_archive(FOLDER / f"{request.param}.zip", tmp_path / "old")
    with Store.open(tmp_path / "old") as store:
        yield store, OLD_WEIGHTS[request.param]


def upgraded(store, how, tmp_path):
    index = websim.Index.open(store.path if how == "rebuild" else tmp_path / "new", create=True)
    index.rebuild() if how == "rebuild" else index.merge(store.path)
    return index


def agree(store, number, page, choice, *rivals):
    moves, six = Moves(store, save=True), (page, choice, *rivals)
    deal = Deal(page.id, [o.id for o in six[1:]], choice.id, {o.id: o.url for o in six})
    moves.add_pick(Pick(f"{number:016x}", deal, "ann", choice.id, number))
    moves.add_guess(Guess(f"{number:016x}", "bob", page.id, number, False))


@pytest.mark.parametrize("how", ["rebuild", "merge"])
def test_passwords_are_erased_and_nothing_else_is_lost(old, how, tmp_path):
    store, _ = old
    page = store.page(NOTE)
    info = replace(page.info, url=DIRTY, source=DIRTY, meta=(("team", "sea"),))
    with Writer(store) as writer:
        writer.add([replace(page, info=info, rendering=replace(page.rendering, links=(DIRTY,)))])
        writer.record([Problem(f"{DIRTY}no", "list", "dns", "not found")])
    store.catalog.add_aliases({f"{DIRTY}short": DIRTY})
    store.notes.put("triage/mark/1", json.dumps({"url": DIRTY, "mark": "right"}).encode())
    agree(store, 1, info, *list(store.infos())[:5])
    pages = len(store)

    with upgraded(store, how, tmp_path) as index:
        found = index.get(f"{CLEAN}short")
        assert (found.url, found.source, found.meta) == (CLEAN, CLEAN, {"team": "sea"})
        assert (len(index), index.info().format, index.check()) == (pages, 3, [])
        assert f"{CLEAN}no" in [row.url for row in index.failures()]
        [played] = index.game_export()
        assert (played.page, played.ids[0]) == (CLEAN, found.id)
        with Store.open(index.path) as now:
            assert now.rendering(CLEAN).links == (CLEAN,)
            assert json.loads(now.notes.get("triage/mark/1"))["url"] == CLEAN
        files = [path for path in index.path.rglob("*") if path.is_file()]
        assert [path for path in files if b"hunter2" in path.read_bytes()] == []


def tuned(store, weights):
    with Writer(store) as writer:
        scoring = replace(store.settings.scoring, look_weights=weights)
        writer.configure(replace(store.settings, scoring=scoring))


@pytest.mark.parametrize("how", ["rebuild", "merge"])
def test_weights_for_the_first_look_give_way_to_the_defaults(old, how, tmp_path, caplog):
    tuned(*old)
    with upgraded(old[0], how, tmp_path) as index:
        assert index.info().look_weights == LATEST.named(None)
    assert "defaults take their place" in caplog.text


def test_the_games_rounds_give_new_weights(old, tmp_path, caplog):
    """The simulated players go by one trait alone."""
    store, _ = old
    with upgraded(store, "merge", tmp_path), Store.open(tmp_path / "new") as today:
        start = LATEST.starts[LATEST.names.index("arrangement")]
        traits = {i.id: today.derived(i.id).look[start : start + 48] for i in today.infos()}
    rng, infos = np.random.default_rng(0), list(store.infos())
    for number in range(90):
        page, *options = (infos[at] for at in rng.permutation(len(infos))[:6])
        options.sort(key=lambda option: -float(traits[option.id] @ traits[page.id]))
        agree(store, number, page, *options)
    tuned(*old)
    with upgraded(store, "rebuild", tmp_path) as index:
        weights = index.info().look_weights
    assert weights["arrangement"] > 2 * LATEST.named(None)["arrangement"]
    assert sum(map(bool, weights.values())) > 10
    assert "90 agreements; they are in use" in caplog.text
