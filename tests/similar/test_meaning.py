import shutil

import numpy as np
import pytest

import websim
from tests.sources.samples import write
from websim import Html
from websim.indexer import meaning
from websim.indexer.meaning import EncoderProcess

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


def test_without_its_encoder_the_rest_of_the_index_works(folder, tmp_path):
    pointer = shutil.copytree(folder, tmp_path / "copy") / "websim.json"
    pointer.write_text(pointer.read_text().replace("Dictionary", "OfAnotherProcess"))
    with websim.Index.open(pointer.parent) as index:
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


class Prompted(Dictionary):
    """Without its prompts it knows nothing."""

    prompts = {"query": "query: ", "document": "passage: "}  # noqa: RUF012

    def __init__(self):
        super().__init__()
        self.asked = []

    def encode(self, texts):
        return np.ones((len(texts), len(CONCEPTS)))

    def encode_query(self, texts):
        self.asked += texts
        return super().encode(texts)

    def encode_document(self, texts):
        return super().encode(texts)


def test_words_and_pages_get_the_models_prompts_once_all_pages_have(tmp_path):
    bare, prompted = Prompted(), Prompted()
    bare.prompts = {}
    with websim.Index.open(tmp_path / "index", create=True) as index:
        index.add(page("crossing", "A bridge spans the river."), encoder=bare, no_render=True)
        index.add(page("baking", "Put the bread in the oven."), encoder=prompted, no_render=True)
        assert [round(hit.score, 2) for hit in index.similar(text="Brot", **BY_MEANING)] == [1, 1]
        index.rebuild(encoder=prompted)
        best, other = index.similar(text="Brot", **BY_MEANING)
    assert (best.url, other.score < 0.1) == ("https://baking.example/", True)
    assert prompted.asked == ["Brot"]


FAKE_LIBRARY = """
import sys

class SentenceTransformer:
    prompts = {}

    def __init__(self, name):
        if name == "absent":
            raise OSError("no such model")

    def encode(self, texts):
        return [[len(text), 1 + 100 * ("faiss" in sys.modules)] for text in texts]
"""


@pytest.fixture
def library(tmp_path, monkeypatch):
    """Installs a stand-in for sentence-transformers, of this version."""

    def install(version):
        metadata = f"Name: sentence-transformers\nVersion: {version}\n".encode()
        files = {f"sentence_transformers-{version}.dist-info/METADATA": metadata}
        write(tmp_path, files | {"sentence_transformers.py": FAKE_LIBRARY.encode()})
        monkeypatch.syspath_prepend(tmp_path)

    return install


def test_a_library_that_would_run_a_models_code_is_refused(library):
    library("5.9.0")
    with pytest.raises(websim.EncoderError, match="sentence-transformers 6 or later"):
        meaning.record_of("some/model")


def test_an_encoder_can_run_in_a_process_without_faiss(library):
    library("6.0.0")
    assert EncoderProcess("some/model").encode(["ab"]) == [[2, 1]]
    with pytest.raises(OSError, match="no such model"):
        EncoderProcess("absent")
