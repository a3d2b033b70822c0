import json
import shutil

import pytest

import websim
from tests.release.stored_index import FOLDER, NOTE, answers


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
    assert found == stored


def test_it_takes_todays_model_and_new_pages(released):
    index, stored = released
    index.rebuild(model="default")
    index.add(websim.Html("<h1>Tides</h1><p>Spring tides and the moon", url="https://new.example/"))
    assert index.similar("https://new.example/", vis_power=0)[0].url == NOTE
    assert len(list(index.export(all_captures=True))) == len(stored["pages"]) + 1


def test_the_format_that_is_written_today_has_a_stored_index(tmp_path):
    with websim.Index.open(tmp_path / "index", create=True) as index:
        assert (FOLDER / f"format-{index.info().format}.zip").exists()
