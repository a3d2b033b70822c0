"""websim and its peers, each as a function from a query's row to the rows of its hits."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import faiss
import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from benchmarks.speed.truth import Corpus, K, Rows, Task, top
from websim.core.settings import Scoring
from websim.indexer.store.statistics import mtf
from websim.search.query import Filters, Options
from websim.search.searcher import Searcher

EFFORTS = (0.25, 0.5, 0.7, 1.0, 2.0)
CANDIDATES = (30, 100, 300, 1000, 3000)  # from each side
_SKETCH_SIZE = 512
_BM25_QUERY_TERMS = 32
_BM25_MOST_REPEATS = 8
_FIRST_LOOKS = 200


@dataclass(frozen=True)
class Engine:
    name: str
    setting: float | None  # what trades its speed for recall
    search: Callable[[int], Rows]


def options_for(searcher: Searcher, task: Task, effort: float = 1.0) -> Options:
    filters = Filters(per_site=1 if task.one_per_site else None)
    scoring = replace(
        searcher.store.settings.scoring, text_power=task.text_power, vis_power=task.vis_power
    )
    return Options(K, scoring, filters, effort=effort)


def websim(corpus: Corpus, task: Task, effort: float) -> Engine:
    """Unlike the peers, it also reads the query page and its hits' records from LMDB."""
    searcher = Searcher(corpus.searcher.store)  # a new one, with no page's length worked out yet
    options = options_for(searcher, task, effort)

    def search(query: int) -> Rows:
        matches = searcher.search(corpus.ids[query], options).matches
        return np.array([corpus.row_of[match.info.id] for match in matches], int)

    return Engine("websim", effort, search)


def exact_scan(corpus: Corpus, task: Task) -> Engine:
    """Inverted postings for the text and BLAS for the look, all in memory as float32."""

    def search(query: int) -> Rows:
        factors = []
        if task.text_power:
            factors.append(corpus.text_sims(query) ** task.text_power)
        if task.vis_power:
            factors.append((corpus.visual @ corpus.visual[query]) ** task.vis_power)
        scores = functools.reduce(np.multiply, factors)
        scores[query] = 0
        return top(scores)

    return Engine("exact scan", None, search)


def pruned_scan(corpus: Corpus, task: Task) -> Engine:
    """Still exact: all postings, but only the looks of pages whose text can reach the top."""

    def search(query: int) -> Rows:
        bounds = corpus.text_sims(query) ** task.text_power
        bounds[query] = 0

        def scores(rows: Rows) -> NDArray[np.float32]:
            vis_sims = corpus.visual[rows] @ corpus.visual[query]
            return np.asarray(bounds[rows] * vis_sims**task.vis_power)

        bar = np.sort(scores(top(bounds, _FIRST_LOOKS)))[-K:][0]
        rows = np.flatnonzero(bounds >= max(bar, 1e-30))
        return rows[top(scores(rows))]

    return Engine("pruned exact scan", None, search)


class Peers:
    """Indexes that give candidates, which the same exact rerank then orders."""

    def __init__(self, corpus: Corpus, folder: Path) -> None:
        self._corpus = corpus
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        hashes = corpus.terms.view(np.int64)
        signs = np.where(hashes & _SKETCH_SIZE, 1, -1).astype(np.float32)
        buckets = (signs, hashes % _SKETCH_SIZE, np.arange(len(hashes) + 1))
        projection = scipy.sparse.csr_array(buckets, shape=(len(hashes), _SKETCH_SIZE))
        sketches = (corpus.text @ projection).toarray()
        faiss.normalize_L2(sketches)
        self._sides = {"text": sketches, "look": corpus.visual}

    def hnsw(self, task: Task) -> Iterator[Engine]:
        graphs = {side: self._graph(side) for side in self._sides}

        def candidates(side: str, query: int, count: int) -> Rows:
            breadth = faiss.SearchParametersHNSW(efSearch=max(count, 64))
            rows = graphs[side].search(self._sides[side][[query]], count, params=breadth)[1]
            return np.asarray(rows[rows >= 0])

        return self._reranked("FAISS HNSW", task, candidates)

    def lancedb(self, task: Task) -> Iterator[Engine]:
        import lancedb
        import pyarrow

        database = lancedb.connect(self._folder / "lance")
        tables = {}
        for side, vectors in self._sides.items():
            built = self._folder / f"lance-{side}.built"
            if not built.exists():
                column = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
                table = database.create_table(
                    side, pyarrow.table({"vector": column}), mode="overwrite"
                )
                lists = max(int(len(vectors) ** 0.5), 1)
                table.create_index("vector", config=lancedb.index.IvfSq(num_partitions=lists))
                built.touch()
            tables[side] = database.open_table(side)

        def candidates(side: str, query: int, count: int) -> Rows:
            search = tables[side].search(self._sides[side][query]).nprobes(max(count // 15, 4))
            found = search.select(["_distance"]).with_row_id(True).limit(count).to_arrow()
            return np.asarray(found["_rowid"].to_numpy(), int)  # one fragment: ids are rows

        return self._reranked("LanceDB", task, candidates)

    def bm25s(self, task: Task) -> Iterator[Engine]:
        import bm25s

        corpus, saved = self._corpus, self._folder / "bm25s"
        if not saved.exists():
            engine = bm25s.BM25()
            vocabulary = {str(column): column for column in range(len(corpus.terms))}
            engine.index((self._tokens(), vocabulary), show_progress=False)
            engine.save(saved)
        engine = bm25s.BM25.load(saved, load_vocab=False)

        def candidates(_: str, query: int, count: int) -> Rows:
            columns, weights = corpus.text_vector(query)
            heaviest = columns[top(weights, _BM25_QUERY_TERMS)]
            return top(engine.get_scores_from_ids(heaviest.tolist()), count)

        return self._reranked("bm25s", task, candidates)

    def _tokens(self) -> list[list[int]]:
        store, terms = self._corpus.searcher.store, self._corpus.terms
        numbers = np.arange(len(terms)).astype(object)  # one Python integer for each term
        pages = []
        for page_id in self._corpus.ids:
            counts = store.derived(page_id).counts
            frequencies = mtf(counts.counts, [float(v > 0) for v in Scoring().coefficients])
            repeats = np.minimum(frequencies, _BM25_MOST_REPEATS).astype(int)
            pages.append(numbers[terms.searchsorted(np.repeat(counts.terms, repeats))].tolist())
        return pages

    def _graph(self, side: str) -> faiss.Index:
        path, vectors = self._folder / f"hnsw-{side}.faiss", self._sides[side]
        if not path.exists():
            graph = faiss.IndexHNSWFlat(vectors.shape[1], 32, faiss.METRIC_INNER_PRODUCT)
            graph.hnsw.efConstruction = 100
            graph.add(vectors)
            faiss.write_index(graph, str(path))
        return faiss.read_index(str(path))

    def _reranked(
        self, name: str, task: Task, candidates: Callable[[str, int, int], Rows]
    ) -> Iterator[Engine]:
        sides = ["text"] * bool(task.text_power) + ["look"] * bool(task.vis_power)

        def search(count: int, query: int) -> Rows:
            rows = np.unique(np.concatenate([candidates(side, query, count) for side in sides]))
            return rows[top(self._corpus.scores(query, rows, task))]

        return (Engine(name, count, functools.partial(search, count)) for count in CANDIDATES)
