"""Other tools' indexes. They give candidates, which the same exact rerank then orders."""

import array
import functools
import sys
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

from benchmarks.speed.engines import Engine
from benchmarks.speed.truth import Corpus, Rows, Task, top
from websim.core.settings import Scoring
from websim.indexer.store.folding import TEXT_SIZE, folded_texts
from websim.indexer.store.statistics import mtf
from websim.indexer.store.store import Store
from websim.search.contents.vectors import latest_vectors

CANDIDATES = (32, 128, 512, 2048)  # from each side
_FOLDED_AT_ONCE = 10_000
_BM25_QUERY_TERMS = (8, 32, sys.maxsize)  # the heaviest
_BM25_MOST_REPEATS = 8


def build_bm25s(store: Store, folder: Path) -> None:
    """Apart from the other peers, because at a million pages it leaves no memory for a Corpus."""
    import bm25s

    if (folder / "bm25s").exists():
        return
    ids, terms = attrgetter("ids", "terms")(latest_vectors(store.reader()))
    counted = [float(v > 0) for v in Scoring().coefficients]
    pages = []
    for page_id in ids:
        counts = store.reader().derived(page_id).counts
        frequencies = mtf(counts.counts, counted)
        repeats = np.minimum(frequencies, _BM25_MOST_REPEATS).astype(int)
        columns = np.repeat(terms.searchsorted(counts.terms), repeats)
        pages.append(array.array("I", columns.astype(np.uintc).tobytes()))
    engine = bm25s.BM25()
    vocabulary = {str(column): column for column in range(len(terms))}
    engine.index((pages, vocabulary), show_progress=False)
    engine.save(folder / "bm25s")


class Peers:
    """Each index is built once into `folder`; that of bm25s must be there already."""

    def __init__(self, corpus: Corpus, folder: Path) -> None:
        self._corpus = corpus
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self._sides = {"text": self._folded(), "look": corpus.visual}
        if not corpus.visual.any():
            del self._sides["look"]

    def hnsw(self, task: Task) -> Iterator[Engine]:
        graphs = {side: self._graph(side) for side in self._sides}

        def candidates(side: str, query: int, count: int) -> Rows:
            breadth = faiss.SearchParametersHNSW(efSearch=count)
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

        corpus, engine = self._corpus, bm25s.BM25.load(self._folder / "bm25s", load_vocab=False)

        def candidates(most: int, _: str, query: int, count: int) -> Rows:
            columns, weights = corpus.text_vector(query)
            return top(engine.get_scores_from_ids(columns[top(weights, most)].tolist()), count)

        for most in _BM25_QUERY_TERMS:
            yield from self._reranked("bm25s", task, functools.partial(candidates, most))

    def _folded(self) -> NDArray[np.float32]:
        """The texts, folded as websim does but into twice the dimensions."""
        corpus, path = self._corpus, self._folder / "folded.npy"
        if not path.exists():
            starts = range(0, len(corpus), _FOLDED_AT_ONCE)
            blocks = (corpus.text[at : at + _FOLDED_AT_ONCE] for at in starts)
            np.save(path, np.vstack([folded_texts(b, corpus.terms, 2 * TEXT_SIZE) for b in blocks]))
        return np.asarray(np.load(path, mmap_mode="r"))

    def _graph(self, side: str) -> faiss.Index:
        path, vectors = self._folder / f"hnsw-{side}.faiss", self._sides[side]
        if not path.exists():
            graph = faiss.index_factory(vectors.shape[1], "HNSW32,SQ8")
            graph.hnsw.efConstruction = 100
            graph.train(vectors)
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
