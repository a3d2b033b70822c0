import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.quality.articles import Article, article_labels
from websim.core.blocks import BlockClass
from websim.core.errors import UsageError
from websim.indexer.classifier.alignment import NO_CONTENT, coverage
from websim.indexer.classifier.markup import Structure
from websim.indexer.classifier.model import Classifier, shipped
from websim.indexer.classifier.trees import Forest
from websim.indexer.derive import derive
from websim.indexer.vectors.text import text_of

BEGINNINGS = {
    "Home": BlockClass.NAVIGATION,
    "Harbour wall": BlockClass.HEADING,
    "By the news desk": BlockClass.DATE_AUTHORS,
    "The harbour wall": BlockClass.MAIN_TEXT,
    "The cost": BlockClass.MAIN_TEXT,
    "Orchard growers": BlockClass.LINKS,
    "© 2024": BlockClass.OTHERS,
}


def by_beginning(texts, classes):
    return {
        beginning: next(c for t, c in zip(texts, classes, strict=True) if t.startswith(beginning))
        for beginning in BEGINNINGS
    }


def test_each_part_of_an_article_gets_its_class(analysed, article):
    analysis = analysed(article)
    assert by_beginning(analysis.blocks.text, analysis.classes) == BEGINNINGS
    assert text_of(analysis).main_text.startswith("The harbour wall at the mouth")
    assert text_of(analysis).main_text.endswith("about seven months.")


def test_a_login_form_falls_back_to_all_its_words(render_html):
    derived = derive(
        render_html(
            "<title>Vault</title><a href=/h>Help</a><label>Password <input type=password></label>"
            "<input placeholder='Customer number'><input type=submit value=Continue>"
        ).model
    )
    counted = derived.counts.counts[:, : BlockClass.LINKS].any(axis=1)
    words = set(np.array(derived.counts.words)[counted])
    assert words == {"vault", "help", "password", "customer", "number", "continue"}
    assert derived.flags == ("no_content_block",)


def test_a_page_that_is_one_picture_has_a_look_and_no_terms(render_html):
    derived = derive(render_html("<img width=1280 height=1000 alt=''>").model)
    assert (len(derived.counts.terms), derived.look.any()) == (0, True)
    assert derived.image_share > 0.9


@pytest.mark.parametrize("classes", [2, 4])
def test_plain_arrays_predict_as_scikit_learn_does(classes):
    random = np.random.default_rng(0)
    rows = random.normal(size=(600, 5)).round(1).astype(np.float32)
    labels = (rows[:, 0] * 3 + rows[:, 1] ** 2).astype(int) % classes
    fitted = HistGradientBoostingClassifier(max_iter=8, max_depth=4).fit(rows, labels)
    assert Forest.of(fitted).probabilities(rows) == pytest.approx(fitted.predict_proba(rows), 1e-5)


def test_a_model_survives_its_file_and_another_file_is_refused(tmp_path):
    (tmp_path / "model").write_bytes(shipped().to_bytes())
    assert Classifier.load(tmp_path / "model").digest == shipped().digest
    (tmp_path / "model").write_bytes(shipped().to_bytes()[:999])
    with pytest.raises(UsageError, match="no block classifier"):
        Classifier.load(tmp_path / "model")


def test_labels_given_as_strings_find_their_blocks(analysed, article):
    analysis = analysed(article)
    text = "\n".join(
        text for text in analysis.blocks.text if text.endswith(".") and "©" not in text
    )
    given = Article(text, "Harbour wall to be raised", authors=["news desk"], date="2024-03-12")
    labels = article_labels(Structure(analysis.layout), given)
    known = (BlockClass.HEADING, BlockClass.MAIN_TEXT, BlockClass.DATE_AUTHORS)
    expected = {start: kind if kind in known else NO_CONTENT for start, kind in BEGINNINGS.items()}
    assert by_beginning(analysis.blocks.text, labels) == expected


def test_a_teaser_that_repeats_the_text_is_not_labelled_as_the_text():
    text = "one two three four five six seven"
    assert coverage([text.split()[:4], ["menu"], text.split()], text).tolist() == [0, 0, 1]
