"""What the migration carries over and mends in an index that an earlier release wrote."""

import dataclasses
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import xxhash

import websim
from tests.release import old_files
from tests.release.stored_index import FOLDER, NOTE
from tests.store.dying import DYING
from websim.core.capture import Problem
from websim.core.packing import pack
from websim.indexer.classifier.model import shipped
from websim.indexer.derive import Recipe
from websim.indexer.store.store import Store
from websim.indexer.vectors.traits import LATEST
from websim.migrations.old_index import OldIndex, decode_info
from websim.search.game.moves import Deal, Guess, Pick

DIRTY, CLEAN = "https://ann:hunter2@a.example/", "https://a.example/"
OLD_WEIGHTS = {
    "format-1": [float(n % 3) for n in range(12)],
    "format-2": [2.0] * 5 + [0.0] * (len(LATEST.names) - 5),
}
DIES = f"""{DYING}
from websim.indexer.store.writer import Writer
Writer.add, replace = counted(Writer.add), pathlib.Path.replace
pathlib.Path.replace = lambda a, b: (counted(replace) if a.is_dir() else replace)(a, b)
websim.Index.open(sys.argv[1])
"""


def unpacked(name, tmp_path):
    shutil.unpack_archive(FOLDER / f"{name}.zip", tmp_path / name)
    return tmp_path / name


@pytest.fixture(params=OLD_WEIGHTS)
def old(request, tmp_path):
    return unpacked(request.param, tmp_path)


def migrated(old, how):
    if how == "open":
        return websim.Index.open(old)
    index = websim.Index.open(old.with_name("new"), create=True)
    index.merge(old)
    return index


def infos(old, shard=0):
    stored = old_files.records(old, f"shard-{shard:03}", "infos")
    return {key: decode_info(value) for key, value in stored.items()}


def ids(index):
    return sorted(record.id for record in index.export(all_captures=True))


def stored_ids(old):
    return [row[0] for row in json.loads((FOLDER / f"{old.name}.json").read_text())["pages"]]


def agree(old, number, page, choice, *rivals):
    six, name = (page, choice, *rivals), f"{number:016x}"
    deal = Deal(page.id, [o.id for o in six[1:]], choice.id, {o.id: o.url for o in six})
    old_files.put_note(old, f"game/pick/{name}", Pick(name, deal, "ann", choice.id, number))
    old_files.put_note(old, f"game/guess/{name}/bob", Guess(name, "bob", page.id, number, False))


@pytest.mark.parametrize("how", ["open", "merge"])
def test_passwords_are_erased_and_nothing_else_is_lost(old, how):
    (key, info), *others = (infos(old) | {k + b"1": v for k, v in infos(old, 1).items()}).items()
    info = dataclasses.replace(info, url=DIRTY, source=DIRTY, meta=(("team", "sea"),))
    old_files.put(old, "shard-000", "infos", key, old_files.encode_info(info))
    problem = Problem(f"{DIRTY}no", "list", "dns", "not found")
    old_files.put_by_url(old, "problems", problem.url, vars(problem))
    old_files.put_by_url(old, "aliases", f"{DIRTY}short", [f"{DIRTY}short", DIRTY])
    old_files.put_note(old, "triage/mark/1", {"url": DIRTY, "mark": "right"})
    agree(old, 1, info, *[other for _, other in others[:5]])

    with migrated(old, how) as index:
        found = index.get(f"{CLEAN}short")
        assert (found.url, found.source, found.meta) == (CLEAN, CLEAN, {"team": "sea"})
        assert (len(ids(index)), index.check()) == (1 + len(others), [])
        assert f"{CLEAN}no" in [row.url for row in index.failures()]
        [played] = index.game_export()
        assert (played.page, played.ids[0]) == (CLEAN, found.id)
        with Store.open(index.path) as now:
            assert json.loads(now.reader().catalog.note("triage/mark/1"))["url"] == CLEAN
        files = [path for path in index.path.rglob("*") if path.is_file()]
        assert [path for path in files if b"hunter2" in path.read_bytes()] == []


@pytest.mark.parametrize("how", ["open", "merge"])
def test_weights_for_the_first_look_give_way_to_the_defaults(old, how, caplog):
    old_files.set_look_weights(old, OLD_WEIGHTS[old.name])
    with migrated(old, how) as index:
        assert index.info().look_weights == LATEST.named(None)
    assert "defaults take their place" in caplog.text


def test_the_games_rounds_give_new_weights(old, caplog):
    """The simulated players go by one trait alone."""
    pages = [*infos(old).values(), *infos(old, 1).values()]
    with migrated(old, "merge") as index:
        start = LATEST.starts[LATEST.names.index("arrangement")]
        traits = {i.id: index.load(i.id).derived.look[start : start + 48] for i in pages}
    rng = np.random.default_rng(0)
    for number in range(90):
        page, *options = (pages[at] for at in rng.permutation(len(pages))[:6])
        options.sort(key=lambda option: -float(traits[option.id] @ traits[page.id]))
        agree(old, number, page, *options)
    old_files.set_look_weights(old, OLD_WEIGHTS[old.name])
    with migrated(old, "open") as index:
        weights = index.info().look_weights
    assert weights["arrangement"] > 2 * LATEST.named(None)["arrangement"]
    assert sum(map(bool, weights.values())) > 5  # more than the old weights covered
    assert "90 agreements; they are in use" in caplog.text


@pytest.mark.parametrize("how", ["open", "merge"])
def test_a_users_classifier_is_carried_over(old, how):
    own = dataclasses.replace(shipped(), token_weights=shipped().token_weights / 2)
    old_files.put(old, "catalog", "settings", b"classifier", own.to_bytes())
    with migrated(old, how) as index:
        assert index.add(websim.Html("<p>Tides rise"), render=False).added == 1
        assert index.info().model == Recipe(own).versions.model


def test_a_classifier_that_cannot_be_used_is_kept_as_a_file(old, caplog):
    old_files.put(old, "catalog", "settings", b"classifier", b"unknown trees")
    with migrated(old, "open") as index:
        assert index.info().model == Recipe().versions.model
    [kept] = old.glob("*.model")
    assert (kept.read_bytes(), str(kept) in caplog.text) == (b"unknown trees", True)


def test_a_damaged_page_is_listed_and_stops_no_other(old):
    (lost_key, lost), (key, _), *_ = infos(old).items()
    old_files.put(old, "shard-000", "renderings", lost_key, b"noise", b"0000")
    for prefix in (b"", b"e\0\0\0\1"):
        old_files.put(old, "shard-000", "features", prefix + key, b"noise", b"0000")
    with migrated(old, "open") as index:
        assert ids(index) == [each for each in stored_ids(old) if each != lost.id]
        assert (lost.url, "unreadable") in [(row.url, row.reason) for row in index.failures()]


def test_a_compacted_index_and_the_pages_that_its_workers_left_are_read(tmp_path):
    old = unpacked("format-2", tmp_path)
    with OldIndex(old) as index:
        page = next(index.pages())
    info = dataclasses.replace(decode_info(page.info), url="https://parcel.example/")
    parcel = dataclasses.make_dataclass("Parcel", ["pages"])
    packed = pack(parcel((dataclasses.replace(page, info=old_files.encode_info(info)),)))
    (old / "parcels" / "001").mkdir(parents=True)
    (old / "parcels" / "001" / f"1-{xxhash.xxh3_64_hexdigest(packed)}.pages").write_bytes(packed)
    shutil.copy(old / "shard-000" / "data.mdb", old / "shard-001" / "data-9.mdb")
    (old / "shard-001" / "data.mdb").rename(old / "shard-001" / "data-10.mdb")
    with migrated(old, "open") as index:
        assert ids(index) == sorted([*stored_ids(old), info.id])
    assert not (old / "parcels").exists()


def test_a_kill_at_any_step_loses_nothing(tmp_path):
    """Each run goes on from where the last was killed."""
    old, kills = unpacked("format-2", tmp_path), 0
    for steps in (0, 1, 2, 2, 2, 2, 3):
        ran = subprocess.run([sys.executable, "-c", DIES, old, str(steps)], capture_output=True)
        assert ran.returncode in (0, 9), ran.stderr
        kills += ran.returncode == 9
    assert kills >= 5
    with websim.Index.open(old) as index:
        assert (ids(index), index.check()) == (stored_ids(old), [])
        assert len(index.history(NOTE)) == 2


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root gives files away")
def test_the_index_stays_its_owners_whoever_migrates_or_compacts_it(old):
    for path in (old, *old.rglob("*")):
        os.chown(path, 4321, 4321)
    with migrated(old, "open") as index:
        assert {path.stat().st_uid for path in old.rglob("*")} == {4321}
        index.compact()
        assert {path.stat().st_uid for path in old.rglob("*")} == {4321}


def test_an_old_backup_copied_over_its_migrated_index_counts(old):
    with migrated(old, "open") as index:
        index.remove(NOTE)
    with migrated(unpacked(old.name, old.parent), "open") as index:
        assert (ids(index), index.check()) == (stored_ids(old), [])
