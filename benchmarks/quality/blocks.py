"""Block classes and main text on held-out families."""

import numpy as np

from benchmarks.corpora import html_of, labels
from benchmarks.quality import peers
from benchmarks.quality.labelled import labelled_pages
from benchmarks.quality.measures import (
    Rows,
    Scores,
    accuracy,
    class_f1,
    macro_f1,
    shingle_f1,
    word_f1,
)
from benchmarks.quality.report import Inputs, contest, table
from websim.core.blocks import BlockClass
from websim.indexer.classifier.alignment import NO_CONTENT
from websim.indexer.derive import stored_blocks

_CLASSES = len(BlockClass)


def _confusion(gold: Rows, found: Rows) -> Rows:
    confusion = np.zeros((_CLASSES, _CLASSES), int)
    np.add.at(confusion, (gold[gold >= 0], found[gold >= 0]), 1)
    return confusion


def block_classes(inputs: Inputs) -> tuple[list[list[object]], str]:
    """A block that is no content and holds no link can only be Others, so it is counted as that.

    WCXB marks main text on pages that are no articles. Its figure stands apart.
    """
    deduced, given, styled, wcxb = [], [], [], []
    for labelled in labelled_pages(inputs.cache, inputs.data, "test"):
        page = inputs.cache.page(labelled.corpus, labelled.row["id"])
        found, gold = stored_blocks(page.derived).classes, labelled.example.labels
        unlinked = (gold == NO_CONTENT) & (labelled.example.structure.layout.link_share == 0)
        deduced.append(_confusion(np.where(unlinked, BlockClass.OTHERS, gold), found))
        given.append(_confusion(gold, found))
        styled.append(labelled.row.get("likely_styled", True))
        wcxb.append(labelled.corpus == "wcxb")
    pages, is_styled, is_wcxb = np.array(deduced), np.array(styled), np.array(wcxb)
    subsets = {
        "Six block classes": pages[~is_wcxb],
        "Styled pages": pages[~is_wcxb & is_styled],
        "Unstyled pages": pages[~is_wcxb & ~is_styled],
        "With no Others deduced": np.array(given)[~is_wcxb],
        "With `wcxb` added": pages,
    }
    lines = [
        [name, len(part), *(Scores(part, by).with_interval() for by in (accuracy, macro_f1))]
        for name, part in subsets.items()
    ]
    names, main = [kind.key for kind in BlockClass], pages[~is_wcxb]
    counts = zip(names, main.sum(axis=0), class_f1(main), strict=True)
    matrix = [[name, *row, f"{f1:.2f}"] for name, row, f1 in counts]
    return [], "\n\n".join(
        [
            table(["Blocks", "Pages", "Accuracy", "Macro-F1"], lines),
            table(["Label, and class found", *names, "F1"], matrix),
        ]
    )


def main_text(inputs: Inputs) -> list[list[object]]:
    rows = []
    for name, measure in (("zyte-articles", shingle_f1), ("wcxb", word_f1)):
        tests = [row for row in labels(inputs.data, name) if row["split"] == "test"]
        gold = [row["text"] or "" for row in tests]
        pages = [inputs.cache.page(name, row["id"]) for row in tests]
        htmls = [html_of(inputs.data / name / row["file"]) for row in tests]
        others = {"trafilatura": peers.trafilatura_text, "resiliparse": peers.resiliparse_text}
        rows += contest(
            f"Main text, `{name}`, F1",
            measure([page.derived.main_text if page else "" for page in pages], gold),
            {peer: measure(list(map(extract, htmls)), gold) for peer, extract in others.items()},
        )
    return rows
