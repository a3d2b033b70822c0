"""A DOM snapshot with its frames joined into one tree, in reading order."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from websim.core.arrays import distinct
from websim.core.tree import Indexes, Tree
from websim.indexer.rendering.styles import STYLES

ELEMENT, TEXT = 1, 3
_NO_PROSE = ("option", "textarea", "script", "style")
_NO_STYLES = [-1] * len(STYLES)
_flat = itertools.chain.from_iterable


class Snapshot:
    """Three tables: nodes, the layout objects of the nodes, and the lines of the text objects."""

    def __init__(self, raw: dict[str, Any]) -> None:
        self.strings: list[str] = [*raw["strings"], ""]  # the protocol writes "" as -1
        documents = raw["documents"]
        self.title = self.strings[documents[0]["title"]]
        self.base_url = self.strings[documents[0]["baseURL"]]

        def joined(table: str, column: str) -> list[Any]:
            return [value for document in documents for value in document[table][column]]

        def document_of(table: str, column: str) -> Indexes:
            sizes = [len(document[table][column]) for document in documents]
            return np.repeat(np.arange(len(documents)), sizes)

        def shifted(table: str, column: str, starts: Indexes) -> Indexes:
            return np.array(joined(table, column), np.intp) + starts[document_of(table, column)]

        def rects(table: str) -> NDArray[np.float64]:
            return np.fromiter(_flat(joined(table, "bounds")), np.float64).reshape(-1, 4)

        def rare(column: str) -> Indexes:
            """A value that few nodes have. It is -1 for the others."""
            values = np.full(node_starts[-1], -1, np.intp)
            for start, document in zip(node_starts, documents, strict=False):
                given = document["nodes"][column]
                values[start + np.array(given["index"], np.intp)] = given["value"]
            return values

        node_starts = np.cumsum([0, *(len(d["nodes"]["parentIndex"]) for d in documents)])
        layout_starts = np.cumsum([0, *(len(d["layout"]["nodeIndex"]) for d in documents)])
        parent = shifted("nodes", "parentIndex", node_starts)
        layout_node = shifted("layout", "nodeIndex", node_starts)
        self.layout_rect, self.line_rect = rects("layout"), rects("textBoxes")

        # The protocol lists an `::after` before its element's children; it reads after them.
        pseudo, inner = rare("pseudoType"), rare("contentDocumentIndex")
        turn = np.zeros(len(parent), np.intp)
        turn[pseudo >= 0] = [self.strings[kind] == "after" for kind in pseudo[pseudo >= 0].tolist()]
        # A frame that no slot of a shadow tree takes is not listed, so its document is left out.
        parent[node_starts[:-1]] = -1
        corners, offsets = np.zeros((len(parent), 2)), np.zeros((len(documents), 2))
        corners[layout_node] = self.layout_rect[:, :2]
        outer = document_of("nodes", "parentIndex")
        for frame in np.flatnonzero(inner >= 0):
            root = node_starts[inner[frame]]
            parent[root], turn[root] = frame, -1
            offsets[inner[frame]] = offsets[outer[frame]] + corners[frame]
        self.layout_rect[:, :2] += offsets[document_of("layout", "bounds")]
        self.line_rect[:, :2] += offsets[document_of("textBoxes", "bounds")]

        order = _reading_order(parent, turn)
        rank = np.zeros(len(parent), np.intp)
        rank[order] = np.arange(len(order))
        self.tree = Tree(np.where(parent[order] < 0, -1, rank[parent[order]]))
        self.name, self.type, self.backend_id, self._value = (
            np.array(joined("nodes", column), np.intp)[order]
            for column in ("nodeName", "nodeType", "backendNodeId", "nodeValue")
        )
        self.in_frame = outer[order] > 0
        self.in_shadow = rare("shadowRootType")[order] >= 0
        self.is_pseudo = pseudo[order] >= 0
        self.picture_url = rare("currentSourceURL")[order]  # an index in `strings`, or -1
        attributes = joined("nodes", "attributes")
        self._attributes: list[list[int]] = [attributes[i] for i in order.tolist()]

        self.layout_node = rank[layout_node]
        self.layout_text = np.array(joined("layout", "text"), np.intp)
        styles = [row or _NO_STYLES for row in joined("layout", "styles")]
        self._styles = np.fromiter(_flat(styles), np.intp).reshape(-1, len(STYLES))
        self.line_layout = shifted("textBoxes", "layoutIndex", layout_starts)
        self.line_start = np.array(joined("textBoxes", "start"), np.intp)

    @functools.cached_property
    def tag(self) -> NDArray[np.object_]:
        """Each node's name in lower case."""
        names, inverse = distinct(self.name)
        return np.array([self.strings[i].lower() for i in names], object)[inverse]

    def attributes(self, node: int) -> dict[str, str]:
        pairs = map(self.strings.__getitem__, self._attributes[node])
        return dict(zip(pairs, pairs, strict=True))

    def attribute(self, name: str) -> Indexes:
        """For each node, the index in `strings` of one attribute's value; -1 for none."""
        owners, pairs = self._attribute_table
        values = np.full(len(self.tree), -1, np.intp)
        if name in self.strings:
            found = pairs[:, 0] == self.strings.index(name)
            values[owners[found]] = pairs[found, 1]
        return values

    @functools.cached_property
    def _attribute_table(self) -> tuple[Indexes, Indexes]:
        counts = np.fromiter(map(len, self._attributes), np.intp, len(self.tree)) // 2
        pairs = np.fromiter(_flat(self._attributes), np.intp)
        return np.repeat(np.arange(len(counts)), counts), pairs.reshape(-1, 2)

    def text_within(self, node: int, gap: str = "", skipped: tuple[str, ...] = _NO_PROSE) -> str:
        """The text of a subtree, drawn or not, without that of the `skipped` tags."""
        texts = node + np.flatnonzero(self.type[node : self.tree.end[node]] == TEXT)
        texts = texts[~np.isin(self.tag[self.tree.up[texts]], skipped)]
        return gap.join(self.strings[i] for i in self._value[texts].tolist())

    def tags(self, tag: str, not_in: str = "") -> Iterator[dict[str, str]]:
        """The attributes of each such element outside frames, unless its parent is a `not_in`."""
        found = (self.tag == tag) & (self.type == ELEMENT) & ~self.in_frame
        for node in np.flatnonzero(found).tolist():
            if self.tag[self.tree.up[node]] != not_in:
                yield self.attributes(node)

    def style(self, layouts: Indexes, name: str, read: Callable[[str], Any]) -> NDArray[Any]:
        """One style of some layout objects. `read` runs once for each value that occurs."""
        values, inverse = distinct(self._styles[layouts, STYLES.index(name)])
        return np.array([read(self.strings[i]) for i in (*values.tolist(), -1)])[inverse]

    def has_style(self, name: str, value: str) -> bool:
        return bool(self.style(np.arange(len(self._styles)), name, value.__eq__).any())


def _reading_order(parent: Indexes, turn: Indexes) -> Indexes:
    """The tree under node 0. Siblings go by their `turn`, and else as they are listed."""
    by_parent = np.lexsort((turn, parent))
    firsts = np.searchsorted(parent[by_parent], np.arange(len(parent) + 1)).tolist()
    children, order, waiting = by_parent.tolist(), [], [0]
    while waiting:
        order.append(node := waiting.pop())
        waiting += children[firsts[node] : firsts[node + 1]][::-1]
    return np.array(order, np.intp)
