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

        def shifted(table: str, column: str, starts: Indexes) -> Indexes:
            sizes = [len(document[table][column]) for document in documents]
            return np.array(joined(table, column), np.intp) + np.repeat(starts[:-1], sizes)

        def rects_on_page(table: str) -> NDArray[np.float64]:
            sizes = [len(document[table]["bounds"]) for document in documents]
            rects = np.fromiter(_flat(joined(table, "bounds")), np.float64).reshape(-1, 4)
            rects[:, :2] += np.repeat(offsets, sizes, axis=0)
            return rects

        def marked(column: str) -> NDArray[np.bool_]:
            marks = np.zeros(node_starts[-1], bool)
            for start, document in zip(node_starts, documents, strict=False):
                marks[start + np.array(document["nodes"][column]["index"], np.intp)] = True
            return marks

        node_starts = np.cumsum([0, *(len(d["nodes"]["parentIndex"]) for d in documents)])
        layout_starts = np.cumsum([0, *(len(d["layout"]["nodeIndex"]) for d in documents)])
        parent = shifted("nodes", "parentIndex", node_starts)
        name = np.array(joined("nodes", "nodeName"), np.intp)
        sort_key = np.zeros(len(parent))
        # A frame's nodes get fractional keys, between its element and the node after that.
        offsets = np.zeros((len(documents), 2))
        step = np.ones(len(documents))
        for i, document in enumerate(documents):
            nodes = slice(node_starts[i], node_starts[i + 1])
            sort_key[nodes] += step[i] * self._reading_order(document["nodes"])
            for frame, inner, corner in _frames(document):
                parent[node_starts[inner]] = node_starts[i] + frame
                offsets[inner] = offsets[i] + corner
                step[inner] = step[i] / (4 * (node_starts[inner + 1] - node_starts[inner] + 1))
                inner_nodes = slice(node_starts[inner], node_starts[inner + 1])
                sort_key[inner_nodes] = sort_key[node_starts[i] + frame] + step[inner]

        order = np.argsort(sort_key, kind="stable")
        rank = np.argsort(order)
        self.tree = Tree(np.where(parent[order] < 0, -1, rank[parent[order]]))
        self.name = name[order]
        self.type = np.array(joined("nodes", "nodeType"))[order]
        self.backend_id = np.array(joined("nodes", "backendNodeId"))[order]
        self.in_frame = order >= node_starts[1]
        self.in_shadow = marked("shadowRootType")[order]
        self.is_pseudo = marked("pseudoType")[order]
        self._value = np.array(joined("nodes", "nodeValue"), np.intp)[order]
        urls = np.full(len(order), -1, np.intp)
        urls[marked("currentSourceURL")] = [
            url for document in documents for url in document["nodes"]["currentSourceURL"]["value"]
        ]
        self.picture_url = urls[order]  # an index in `strings`, or -1
        attributes = joined("nodes", "attributes")
        self._attributes: list[list[int]] = [attributes[i] for i in order.tolist()]

        self.layout_node = rank[shifted("layout", "nodeIndex", node_starts)]
        self.layout_rect = rects_on_page("layout")
        self.layout_text = np.array(joined("layout", "text"), np.intp)
        styles = [row or _NO_STYLES for row in joined("layout", "styles")]
        self._styles = np.fromiter(_flat(styles), np.intp).reshape(-1, len(STYLES))

        self.line_layout = shifted("textBoxes", "layoutIndex", layout_starts)
        self.line_rect = rects_on_page("textBoxes")
        self.line_start = np.array(joined("textBoxes", "start"), np.intp)

    def _reading_order(self, nodes: dict[str, Any]) -> NDArray[np.float64]:
        """The protocol lists an `::after` before its element's children; it reads after them."""
        keys = np.arange(len(nodes["parentIndex"]), dtype=np.float64)
        pseudo = nodes["pseudoType"]
        pairs = zip(pseudo["index"], pseudo["value"], strict=True)
        if afters := [node for node, kind in pairs if self.strings[kind] == "after"]:
            tree = Tree(np.array(nodes["parentIndex"]))
            moved = np.isin(np.arange(len(tree)), afters)
            inside = tree.within(moved)
            after = tree.nearest(moved)[inside]
            step = (keys[inside] - after) * 1e-7
            keys[inside] = tree.end[tree.up[after]] - 0.25 - tree.depth[after] * 1e-5 + step
        return keys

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


def _frames(document: dict[str, Any]) -> Iterator[tuple[int, int, list[float]]]:
    """Each frame's node, the number of its document, and its top-left corner."""
    frames, layout = document["nodes"]["contentDocumentIndex"], document["layout"]
    if frames["index"]:
        bounds = dict(zip(layout["nodeIndex"], layout["bounds"], strict=True))
        for node, inner in zip(frames["index"], frames["value"], strict=True):
            yield node, inner, bounds.get(node, [0.0, 0.0])[:2]
