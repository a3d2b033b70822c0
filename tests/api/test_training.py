import csv

import pytest

import websim
from websim.demo import QUERY

SWAPPED = {"heading": "Date/Authors", "date_authors": "heading"}
HEADLINE = "Spring tides flood the quay for a second night"


def class_of_headline(index, page):
    return next(b.block_class for b in index.inspect(page).blocks if b.text == HEADLINE)


def test_an_index_follows_the_model_that_its_user_trained(index_copy, tmp_path):
    labels, model = tmp_path / "blocks.csv", tmp_path / "own.model"
    with websim.Index.open(index_copy) as index:
        with labels.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["url", "number", "block_class", "text"])
            for page in index.export():
                for block in index.inspect(page.id).blocks:
                    kind = SWAPPED.get(block.block_class, block.block_class)
                    writer.writerow([page.url, block.number, kind, block.text])
        shipped, before = index.info().model, index.similar(QUERY)

        assert index.train(labels, model).sites == 5
        index.rebuild(model=model)
        model.unlink()
        assert class_of_headline(index, QUERY) == "date_authors"
        assert index.add(websim.Html("<p>A later page gets the same model.</p>")).added == 1
        assert index.info().model != shipped

        index.remove(*(page.id for page in index.export() if page.source == "memory"))
        index.rebuild(model="default")
        assert (index.info().model, index.similar(QUERY)) == (shipped, before)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (f"url,block_class,text\n{QUERY},title,Spring\n", "line 2: there is no block class"),
        (f"{QUERY},heading,Spring\n", "line 1: put a header"),
        (f"url,block_class,text\n{QUERY}x,heading,Spring\n", "line 2: the index has no page"),
        (f"url,block_class,text\n{QUERY},heading,{HEADLINE}\n", "label every class"),
    ],
)
def test_wrong_labels_are_named_and_no_model_is_written(index, tmp_path, table, message):
    (tmp_path / "blocks.csv").write_text(table)
    with pytest.raises(websim.WebsimError, match=message):
        index.train(tmp_path / "blocks.csv", tmp_path / "own.model")
    assert not (tmp_path / "own.model").exists()
