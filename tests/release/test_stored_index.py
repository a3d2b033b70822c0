import json
import os
import shutil
from functools import partial

import numpy as np
import pytest

import websim
from tests.release.stored_index import FOLDER, NOTE, SETTINGS, answers
from websim.core.boxes import BoxModel
from websim.core.packing import unpack
from websim.indexer.build.settling import template_of
from websim.indexer.derive import Recipe, derive
from websim.indexer.store.folder import FORMAT
from websim.indexer.store.store import Store

BY_LOOK = {"text_power": 0, "per_site": 1}
NEW_PAGE = websim.Html("<h1>Tides</h1><p>Spring tides and the moon", url="https://new.example/")


@pytest.fixture(params=sorted(path.stem for path in FOLDER.glob("*.zip")))
def released(request, tmp_path):
    shutil.unpack_archive(FOLDER / f"{request.param}.zip", tmp_path / request.param)
    return tmp_path / request.param


def assert_answers(index, name):
    """Pages of earlier formats are derived again, which changes their main texts and scores."""
    found, stored = answers(index), json.loads((FOLDER / f"{name}.json").read_text())
    assert (index.info().format, index.info().model) == (FORMAT, Recipe().versions.model)
    assert index.check() == []
    assert all(found[key] == stored[key] for key in ("screenshots", "history", "failures"))
    if name == "format-2":  # its looks stay
        by_look = [key for key in stored["scores"] if SETTINGS[int(key.split()[1])] == BY_LOOK]
        assert by_look
        for key in by_look:
            assert found["scores"][key] == pytest.approx(stored["scores"][key], abs=1e-4)
    if name != f"format-{FORMAT}":
        assert [row[:5] for row in found["pages"]] == [row[:5] for row in stored["pages"]]
        assert next(iter(found["words"]["spring tides"])) == NOTE
        return
    assert found["pages"] == stored["pages"]
    assert found["scores"] == pytest.approx(stored["scores"], abs=1e-4)
    for words, scores in stored["words"].items():
        assert found["words"][words] == pytest.approx(scores, abs=1e-4)


def test_an_index_of_each_format_opens_whole_and_takes_new_pages(released):
    with websim.Index.open(released) as index:
        assert_answers(index, released.name)
        assert index.add(NEW_PAGE, render=False).added == 1
        assert index.similar(NEW_PAGE.url)[0].url == NOTE
    assert len(list(released.glob("*/*.mdb"))) == 2 * 3  # no old database is left


def test_a_new_page_is_derived_as_the_stored_ones_were(released):
    """If this fails, raise the version of what has changed, and with it the format."""
    websim.Index.open(released).close()
    with Store.open(released) as store, store.reader() as reader:
        for page in map(reader.whole, reader.infos()):
            model = unpack(BoxModel, page.rendering.box_model)
            templates, stored = partial(template_of, reader), page.derived
            again = derive(model, page.rendering.screenshot, info=page.info, templates=templates)
            assert (again.main_text, again.language) == (stored.main_text, stored.language)
            assert (again.blocks, again.counts.words) == (stored.blocks, stored.counts.words)
            assert again.search_text.lines == stored.search_text.lines
            assert np.array_equal(again.counts.terms, stored.counts.terms)
            assert np.array_equal(again.counts.counts, stored.counts.counts)
            assert again.look == pytest.approx(stored.look, abs=2e-3)


def test_read_only_it_stays_as_it_is_and_merge_copies_it_forward(released, tmp_path, monkeypatch):
    def contents():
        return {file: file.is_file() and file.read_bytes() for file in released.rglob("*")}

    def access(path, mode, real=os.access):  # root may write whatever the modes say
        return real(path, mode) and not (mode == os.W_OK and str(path).startswith(str(released)))

    before = contents()
    monkeypatch.setattr(os, "access", access)
    if released.name == f"format-{FORMAT}":
        with websim.Index.open(released) as index:
            assert index.similar(NEW_PAGE, vis_power=0)[0].url == NOTE
            assert next(index.match(NEW_PAGE)).nearest
    else:
        with pytest.raises(websim.StoreError, match=r"^[^\n]*`websim merge \S+ --index NEW`$"):
            websim.Index.open(released)
    with websim.Index.open(tmp_path / "new", create=True, shards=2) as index:
        index.merge(released)
        assert_answers(index, released.name)
    assert contents() == before
    assert len(list((tmp_path / "new").glob("*/"))) == 3
