"""What the benchmark's parts share: their inputs, websim's scores, and Markdown tables."""

import contextlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import websim
from benchmarks.corpora import Cache
from benchmarks.quality.measures import Rows, Scores
from websim.core.page import Page
from websim.core.settings import Scoring
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.search.contents.vectors import latest_vectors


@dataclass(frozen=True)
class Inputs:
    data: Path
    debian: Path
    cache: Cache
    renderer: Renderer


def similarities(pages: Sequence[Page | None], scoring: Scoring | None = None) -> tuple[Rows, Rows]:
    """Text_Sim and Vis_Sim of all pairs, from a real index. A page that failed is like nothing."""
    present = [row for row, page in enumerate(pages) if page]
    found = [page for page in pages if page]
    with tempfile.TemporaryDirectory() as folder, Store.open(f"{folder}/i", create=True) as store:
        with Writer(store) as writer:
            writer.add(found)
        vectors = latest_vectors(store.reader(), scoring)
    order = [vectors.ids.index(page.info.id) for page in found]
    text, visual = vectors.text[order], vectors.visual[order]
    both = np.zeros((2, len(pages), len(pages)))
    both[np.ix_([0, 1], present, present)] = (text @ text.T).toarray(), visual @ visual.T
    return both[0], both[1]


@contextlib.contextmanager
def indexed(pages: Iterable[Page]) -> Iterator[websim.Index]:
    with tempfile.TemporaryDirectory() as folder:
        with Store.open(f"{folder}/i", create=True) as store, Writer(store) as writer:
            writer.add(list(pages))
        with websim.Index.open(f"{folder}/i") as index:
            yield index


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def contest(measure: str, ours: Scores, peers: dict[str, Scores]) -> list[list[object]]:
    """Rows of the main table: websim first, then each peer with websim's lead over it."""
    first: list[object] = [measure, len(ours.rows), "**websim**", f"**{ours.with_interval()}**", ""]
    rest = [["", "", name, s.with_interval(), ours.lead_over(s)] for name, s in peers.items()]
    return [first, *rest]
