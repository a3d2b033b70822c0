"""What tells one cluster from another: its typical pages, its terms and its like."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from websim.core.settings import Scoring
from websim.core.tree import Indexes
from websim.indexer.store.reader import Reader
from websim.search.clusters.pages import BLOCK_PAGES, Means, Pages, averaging
from websim.search.engine.filtering import blocks
from websim.search.engine.scoring import text_factor

_TERMS = 8
_SPELLERS = 6  # of a cluster's pages are read, since only pages know how a term is spelt
_ANCHORS = 200  # only the largest clusters draw others to them on the map


@dataclass(frozen=True)
class Summary:
    members: Indexes  # by their mean similarity to the whole cluster
    terms: list[str]  # that weigh most in it, beyond what they weigh in all pages
    anchor: int  # the larger cluster that it is most like


def summaries(reader: Reader, pages: Pages, labels: Indexes) -> Iterator[Summary]:
    """`labels` number the clusters from the largest."""
    order = np.argsort(labels, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(labels + 1, minlength=1))[:-1])[1:]
    if not members:
        return
    # Clusters have terms, whatever they are made by.
    shares, texts = averaging(labels), replace(pages, scoring=Scoring().by(text=1, vis=0))
    anchors = pages.means(shares[:_ANCHORS])
    # Halved, so that the only cluster still has terms.
    usual = np.zeros(len(text_factor(pages.collection).terms))
    for block in blocks(np.arange(len(pages)), BLOCK_PAGES):
        usual += _text(texts.vectors(block)).sum(axis=0) / (2 * len(pages))
    for some in _batches(members):
        means = pages.means(shares[some])
        weights = _text(means if "text" in means.by_factor else texts.means(shares[some]))
        likeness = means.similarities(anchors)
        for place, rows in enumerate(_typical_first(pages, members[some], means)):
            own = slice(*weights.indptr[place : place + 2])
            columns = weights.indices[own]
            best = columns[np.lexsort((columns, usual[columns] - weights.data[own]))[:_TERMS]]
            anchor = likeness[place, : max(some.start + place, 1)].argmax()
            yield Summary(rows, _words_of(reader, texts, rows, best), int(anchor))


def _batches(members: list[Indexes]) -> list[slice]:
    """Runs of clusters with about a block of pages."""
    block = np.cumsum([0, *map(len, members[:-1])]) // BLOCK_PAGES
    firsts = np.unique(block, return_index=True)[1].tolist()
    return [slice(*ends) for ends in pairwise([*firsts, len(members)])]


def _typical_first(pages: Pages, members: list[Indexes], means: Means) -> list[Indexes]:
    rows = np.concatenate(members)
    cluster = np.repeat(np.arange(len(members)), list(map(len, members)))
    likeness = np.zeros(len(rows))
    for block in blocks(np.argsort(rows), BLOCK_PAGES):
        table = pages.vectors(rows[block]).similarities(means)
        likeness[block] = table[np.arange(len(block)), cluster[block]]
    return np.split(rows[np.lexsort((-likeness, cluster))], np.flatnonzero(np.diff(cluster)) + 1)


def _words_of(reader: Reader, texts: Pages, members: Indexes, columns: Indexes) -> list[str]:
    some = np.sort(members[:: max(len(members) // BLOCK_PAGES, 1)])
    text = _text(texts.vectors(some))
    row_of_entry = np.repeat(some, np.diff(text.indptr))
    words: dict[int, str] = {}
    terms, reads = text_factor(texts.collection).terms[columns].tolist(), 0
    for column, term in zip(columns, terms, strict=True):
        holders = row_of_entry[text.indices == column]
        if term not in words and len(holders) and (reads := reads + 1) <= _SPELLERS:
            counts = reader.derived(texts.infos[holders[0]].id).counts
            words = dict(zip(counts.terms.tolist(), counts.words, strict=True)) | words
    return [words[term] for term in terms if words.get(term)]


def _text(means: Means) -> csr_array:
    return csr_array(means.by_factor["text"])
