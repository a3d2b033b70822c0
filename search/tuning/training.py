"""`train`: a block classifier from a user's labels on indexed pages."""

import logging
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sklearn.ensemble  # noqa: F401 - loads the OpenMP library whose threads are limited
from threadpoolctl import threadpool_limits

from websim.core.blocks import BlockClass
from websim.core.boxes import BoxModel
from websim.core.errors import SourceError, UsageError
from websim.core.packing import unpack
from websim.indexer.classifier import training
from websim.indexer.classifier.alignment import Labels, string_labels
from websim.indexer.classifier.markup import Structure, words_of
from websim.indexer.segmentation.layout import Layout
from websim.indexer.sources.tables import folded
from websim.indexer.store.reader import Reader
from websim.search.tuning.labels import PageTable, resolver

log = logging.getLogger("websim")

_COLUMNS = ("url", "block_class", "text")
_CLASSES = {kind.key.replace("_", ""): kind for kind in BlockClass}


@dataclass(frozen=True)
class Training:
    """What a model learnt from: `blocks` counts the blocks that got each label."""

    pages: int
    sites: int
    blocks: dict[str, int]


@dataclass(frozen=True)
class _Label:
    kind: BlockClass
    text: str
    number: int | None  # of the block, where the row came from `inspect`


def train(reader: Reader, labels: Path, out: Path) -> Training:
    if not out.parent.is_dir():
        raise UsageError(f"there is no folder {out.parent} for the model; make it first")
    by_page = _read(PageTable(labels, resolver(reader, labels), _COLUMNS))
    examples = [_example(reader, page, found) for page, found in by_page.items()]
    # Small tables gain little from threads, and on a busy machine OpenMP's spin for minutes.
    with threadpool_limits(1):
        classifier = training.train(examples, lambda step: log.info("%s", step))
    out.write_bytes(classifier.to_bytes())
    given = np.concatenate([example.labels for example in examples])
    return Training(
        pages=len(examples),
        sites=len({example.family for example in examples}),
        blocks={kind.key: int((given == kind).sum()) for kind in BlockClass},
    )


def _read(table: PageTable) -> dict[str, list[_Label]]:
    if not table.rows:
        raise SourceError(f"{table.path} names no indexed page; index the labelled pages first")
    if not set(_COLUMNS) <= set(table.header):
        raise table.error(table.rows[0].line, f"put a header with {', '.join(_COLUMNS)} above it")
    page, kind, text = map(table.header.index, _COLUMNS)
    by_page = defaultdict(list)
    for row in table.rows:
        name = table.cell(row, kind)
        known = _CLASSES.get("".join(filter(str.isalpha, folded(name))))
        if known is None:
            choices = ", ".join(kind.key for kind in BlockClass)
            raise table.error(row.line, f"there is no block class {name!r}; choose from {choices}")
        number = dict(zip(table.header, row.cells, strict=False)).get("number", "")
        words = unicodedata.normalize("NFC", table.cell(row, text))
        label = _Label(known, words, int(number) if number.isdecimal() else None)
        by_page[table.page(row, page)].append(label)
    return by_page


def _example(reader: Reader, page: str, labels: list[_Label]) -> training.Example:
    structure = Structure(Layout(unpack(BoxModel, reader.rendering(page).box_model)))
    return training.Example(structure, _aligned(structure, labels), reader.get(page).site)


def _aligned(structure: Structure, labels: list[_Label]) -> Labels:
    """A block's number tells equal texts apart, as long as that block still has the text."""
    words = dict(enumerate(structure.words))
    placed, loose = {}, []
    for label in labels:
        if label.number is not None and words.get(label.number) == words_of(label.text):
            placed[label.number] = label.kind
        else:
            loose.append((label.kind, label.text))
    found = string_labels(structure, loose)
    found[list(placed)] = list(placed.values())
    return found
