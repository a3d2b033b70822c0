import shutil

import numpy as np
import pytest

import websim
from websim import Html
from websim.indexer import meaning

CONCEPTS = [("bridge", "brücke"), ("bread", "brot"), ("river", "fluss"), ("oven", "ofen")]
BY_MEANING = {"text_power": 0, "vis_power": 0, "meaning_power": 1}


class Dictionary:
    """An encoder that knows four things in two languages."""

    def __init__(self, concepts=CONCEPTS):
        self.concepts = concepts

    def encode(self, texts):
        counts = [[sum(map(t.lower().count, words)) for words in self.concepts] for t in texts]
        return np.array(counts) + 0.01


def page(name, text):
    return Html(f"<h1>{name}</h1><p>{text}</p>", url=f"https://{name}.example/")


GERMAN = page("neu", "Die Brücke führt über den Fluss, und der Fluss ist breit.")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("meaning") / "index"
    with websim.Index.open(path, create=True) as index:
        index.add(page("crossing", "A bridge spans the river, and the river is wide."))
        index.add(page("baking", "Put the bread in the oven for an hour."), encoder=Dictionary())
    return path


def test_a_translation_and_foreign_words_find_the_original(folder):
    with websim.Index.open(folder, encoder=Dictionary()) as index:
        best = index.similar(GERMAN, **BY_MEANING)[0]
        assert (best.url, best.text_sim) == ("https://crossing.example/", 0)
        assert best.score == best.meaning_sim == pytest.approx(1, abs=0.01)
        assert index.similar(text="Brot", **BY_MEANING)[0].url == "https://baking.example/"
        compared = index.compare(GERMAN, best.id, **BY_MEANING)
        assert compared.meaning_sim == pytest.approx(best.meaning_sim, abs=1e-5)
        assert index.similar(best.id, text_power=0)[0].meaning_sim is None


def test_another_encoder_is_refused(folder):
    other = Dictionary(CONCEPTS[::-1])
    with pytest.raises(websim.UsageError, match="another model"):
        websim.Index.open(folder, encoder=other)
    with websim.Index.open(folder) as index, pytest.raises(websim.UsageError, match="another"):
        index.add(GERMAN, encoder=other)


def test_without_its_encoder_the_rest_of_the_index_works(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(meaning, "_models", {})
    with websim.Index.open(shutil.copytree(folder, tmp_path / "copy")) as index:
        assert index.similar("https://baking.example/", **BY_MEANING)[0].meaning_sim < 0.1
        assert index.similar(text="bread")[0].url == "https://baking.example/"
        with pytest.raises(websim.EncoderError, match=r"Index\.open"):
            index.similar(text="Brot", **BY_MEANING)
        index.add(GERMAN)
        index.rebuild(encoder=Dictionary())
        assert index.similar(GERMAN.url, **BY_MEANING)[0].url == "https://crossing.example/"


def test_an_index_without_meanings_names_the_fix(index):
    with pytest.raises(websim.UsageError, match="rebuild --encoder"):
        index.similar(text="tide", meaning_power=1)
