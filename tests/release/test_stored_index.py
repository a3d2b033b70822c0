import json
import os
import shutil

import numpy as np
import pytest

import websim
from tests.release.stored_index import FOLDER, NOTE, answers
from websim.core.boxes import BoxModel
from websim.core.packing import unpack
from websim.core.versions import Versions
from websim.indexer.derive import Recipe, derive
from websim.indexer.store.folder import FORMAT
from websim.indexer.store.store import Store

NEW_PAGE = websim.Html("<h1>Tides</h1><p>Spring tides and the moon", url="https://new.example/")


@pytest.fixture(params=sorted(path.stem for path in FOLDER.glob("*.zip")))
def released(request, tmp_path):
    shutil.unpack_archive(FOLDER / f"{request.param}.zip", tmp_path / "index")
    with websim.Index.open(tmp_path / "index") as index:
        yield index, json.loads((FOLDER / f"{request.param}.json").read_text())


def test_an_index_of_a_released_format_opens_whole_and_gives_its_answers(released):
    index, stored = released
    found = answers(index)
    assert index.check() == []
    assert found.pop("scores") == pytest.approx(stored.pop("scores"), abs=1e-4)
    for words, scores in stored.pop("words").items():
        assert found["words"].pop(words) == pytest.approx(scores, abs=1e-4)
    assert found == {**stored, "words": {}}


def test_a_new_page_is_derived_as_the_stored_ones_were(released):
    index, _ = released
    with Store.open(index.path) as store:
        recipe = Recipe.of(store.model, store.classifier())
        assert recipe.versions.of_scores == Versions.of(store.model).of_scores
        for page in (store.page(info.id) for info in store.infos()):
            model = unpack(BoxModel, page.rendering.box_model)
            again, stored = derive(model, page.rendering.screenshot, recipe), page.derived
            assert (again.main_text, again.language) == (stored.main_text, stored.language)
            assert np.array_equal(again.counts.terms, stored.counts.terms)
            assert np.array_equal(again.counts.counts, stored.counts.counts)
            assert again.look == pytest.approx(stored.look, abs=2e-3)


def test_read_only_it_answers_for_a_new_file_and_stays_as_it_is(released, monkeypatch):
    index, _ = released
    index.close()
    before = {
        file: file.read_bytes() for file in index.path.rglob("*.*") if "lock" not in file.name
    }
    real = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK and real(path, mode))
    with websim.Index.open(index.path) as reader:
        assert reader.similar(NEW_PAGE, vis_power=0)[0].url == NOTE
        assert next(reader.match(NEW_PAGE)).nearest
    assert {file: file.read_bytes() for file in before} == before


@pytest.mark.parametrize(
    "write",
    [
        lambda index: index.add(NEW_PAGE) and index.remove(NEW_PAGE.url),
        lambda index: index.rebuild(),
        lambda index: index.set_scoring(text_power=1),
    ],
)
def test_its_first_write_upgrades_it_and_loses_nothing(released, write, tmp_path):
    index, stored = released
    with websim.Index.open(tmp_path / "merged", create=True) as merged:
        merged.merge(index.path)
        today = answers(merged)["scores"]
    loaded = index.load(NOTE)
    write(index)
    found, info = answers(index), index.info()
    assert (info.format, info.model, index.check()) == (FORMAT, Recipe().versions.model, [])
    assert found["scores"] == pytest.approx(today, abs=1e-4)
    assert [row[:5] for row in found["pages"]] == [row[:5] for row in stored["pages"]]
    assert all(found[key] == stored[key] for key in ("screenshots", "history", "failures"))
    assert index.similar(loaded) == index.similar(NOTE)
