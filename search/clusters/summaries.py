"""What tells one cluster from another: its typical pages and its terms."""

import numpy as np

from websim.core.tree import Indexes
from websim.indexer.store.store import Store
from websim.search.clusters.pages import Means, Pages, averaging

_TERMS = 8
_SPELLERS = 6  # of a cluster's pages are read, since only pages know how a term is spelt
_ROWS_AT_ONCE = 8192


def members_of(labels: Indexes) -> list[Indexes]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels + 1, minlength=1))[:-1])[1:]


def typical_first(pages: Pages, members: Indexes, mean: Means) -> Indexes:
    """The members by their mean similarity to the whole cluster."""
    blocks = np.split(members, range(_ROWS_AT_ONCE, len(members), _ROWS_AT_ONCE))
    likeness = np.concatenate([pages.vectors[rows].similarities(mean)[:, 0] for rows in blocks])
    return np.asarray(members[np.argsort(-likeness, kind="stable")])


def top_terms(store: Store, pages: Pages, labels: Indexes) -> list[list[str]]:
    """The terms that weigh most in each cluster, beyond what they weigh in all pages."""
    means = averaging(labels) @ pages.text
    # Halved, so that the only cluster still has terms.
    usual = pages.text.T @ np.full(len(pages), 0.5 / max(len(pages), 1), np.float32)
    found = []
    for label, members in enumerate(members_of(labels)):
        own = slice(*means.indptr[label : label + 2])
        columns = means.indices[own]
        best = columns[np.argsort(usual[columns] - means.data[own], kind="stable")[:_TERMS]]
        found.append(_spelled(store, pages, members, best))
    return found


def _spelled(store: Store, pages: Pages, members: Indexes, columns: Indexes) -> list[str]:
    some = members[:: max(len(members) // _ROWS_AT_ONCE, 1)]
    text = pages.text[some]
    row_of_entry = np.repeat(some, np.diff(text.indptr))
    words: dict[int, str] = {}
    terms, reads = pages.terms[columns].tolist(), 0
    for column, term in zip(columns, terms, strict=True):
        holders = row_of_entry[text.indices == column]
        if term not in words and len(holders) and (reads := reads + 1) <= _SPELLERS:
            counts = store.derived(pages.infos[holders[0]].id).counts
            words = dict(zip(counts.terms.tolist(), counts.words, strict=True)) | words
    return [words[term] for term in terms if words.get(term)]
