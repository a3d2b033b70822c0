"""Vectors as matrices, whose products are the similarities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from websim.core.filters import Filters
from websim.core.page import Page
from websim.core.settings import Powers, Scoring
from websim.indexer.store.reader import Reader
from websim.indexer.store.statistics import TermTable, locate
from websim.indexer.vectors.traits import visual_vectors
from websim.search.engine.filtering import chosen, infos_of
from websim.search.engine.query import Query
from websim.search.engine.scoring import factor, text_factor


@dataclass(frozen=True)
class Vectors:
    """A row for each page. `text @ text.T` is Text_Sim, `visual @ visual.T` is Vis_Sim, and
    `meaning @ meaning.T`, cut at 0, is Meaning_Sim.

    The columns are the same in every call on one state of an index. Where `has_look` is False the
    page was never rendered, and its row of `visual` is zero. Without an encoder `meaning` is None.
    """

    ids: list[str]
    urls: list[str]
    text: csr_array
    visual: NDArray[np.float32]
    terms: NDArray[np.uint64]  # the hash of each column of `text`
    has_look: NDArray[np.bool_]
    meaning: NDArray[np.float32] | None


def latest_vectors(reader: Reader, scoring: Scoring | None = None) -> Vectors:
    collection = reader.collection(scoring)
    rows, text = chosen(collection, Filters()), text_factor(collection)
    infos, terms = infos_of(reader, rows), TermTable.sum(collection.statistics.tables).terms
    visual, meaning = factor(collection, "vis").vectors(rows), None
    if encoder := reader.settings.extras.encoder:
        none = np.zeros((0, len(encoder.probe)), np.float32)
        meaning = factor(collection, "meaning").vectors(rows) if rows else none
    held = csr_array(text.vectors(rows))[:, text.terms.searchsorted(terms)]
    ids, urls = [info.id for info in infos], [info.url for info in infos]
    return Vectors(ids, urls, held, visual, terms, np.asarray(visual.any(axis=1)), meaning)


def vectors_of(reader: Reader, scoring: Scoring, pages: Sequence[Page]) -> Vectors:
    """A term that no indexed page has gets no column, so a row of `text` may be shorter than 1."""
    collection = reader.collection(scoring)
    terms = TermTable.sum(collection.statistics.tables).terms
    queries = [Query.of_page(reader, page, Powers(meaning=1)) for page in pages]
    weights, columns = [], []
    for text in map(text_factor(collection).scorer, queries):
        places, known = locate(terms, text.terms)
        weights.append(text.weights[known].astype(np.float32))
        columns.append(places[known])
    entries = np.concatenate(weights), np.concatenate(columns), np.cumsum([0, *map(len, columns)])
    visual = visual_vectors(
        np.stack([page.derived.look for page in pages]), collection.weights.look
    )
    meaning = np.array([query.meaning for query in queries], np.float32)
    return Vectors(
        [page.info.id for page in pages],
        [page.info.url for page in pages],
        csr_array(entries, shape=(len(pages), len(terms))),
        visual,
        terms,
        np.asarray(visual.any(axis=1)),
        meaning if reader.settings.extras.encoder else None,
    )
