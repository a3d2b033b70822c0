"""A page's DOM elements, which are stored so that a box can be named by a CSS selector."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from websim.core.boxes import Elements
from websim.core.tree import Indexes
from websim.indexer.rendering.painting import Painting
from websim.indexer.rendering.snapshot import ELEMENT


def elements_of_snapshot(painting: Painting) -> Elements:
    """For a main document without shadow trees."""
    snapshot = painting.snapshot
    nodes = np.flatnonzero((snapshot.type == ELEMENT) & ~snapshot.in_frame & ~snapshot.is_pseudo)
    columns = (snapshot.name, snapshot.attribute("id"), snapshot.attribute("class"))
    indexes = np.stack([column[nodes] for column in columns])
    return _elements(painting, nodes, snapshot.tree.depth[nodes] - 1, indexes, snapshot.strings)


def elements_of_tree(painting: Painting, document: dict[str, Any]) -> Elements:
    """From the nested tree that the protocol's `DOM.describeNode` gives."""
    node_of = {backend: node for node, backend in enumerate(painting.snapshot.backend_id.tolist())}
    strings: dict[str, int] = {}
    rows = []
    stack = [(child, 0) for child in reversed(document.get("children", []))]
    while stack:
        node, depth = stack.pop()
        if node["nodeType"] == ELEMENT:
            pairs = iter(node.get("attributes", []))
            own = dict(zip(pairs, pairs, strict=True))
            texts = node["nodeName"], own.get("id", ""), own.get("class", "")
            indexes = (strings.setdefault(text, len(strings)) if text else -1 for text in texts)
            rows.append((node_of.get(node["backendNodeId"], -1), depth, *indexes))
            stack += [(child, depth + 1) for child in reversed(node.get("children", []))]
    table = np.array(rows, np.intp).reshape(-1, 5).T
    return _elements(painting, table[0], table[1], table[2:], list(strings))


def _elements(
    painting: Painting, nodes: Indexes, depth: Indexes, indexes: Indexes, strings: Sequence[str]
) -> Elements:
    """`nodes` holds each element's node in the snapshot, and `indexes` its tag, id and classes."""
    used, inverse = np.unique(np.append(indexes.ravel(), [-1]), return_inverse=True)
    tag, ids, classes = inverse[:-1].reshape(indexes.shape).astype(np.int32)
    texts = [strings[index] for index in used[1:].tolist()]
    of_node = np.full(len(painting.snapshot.tree) + 1, -1)  # the last takes the nodes that are -1
    of_node[nodes] = np.arange(len(nodes))
    of_box = of_node[painting.node]
    of_box[0] = 0 if len(nodes) else -1
    return Elements(
        depth=depth.astype(np.int32),
        tag=tag,
        id=ids,
        classes=classes,
        strings=["", *(t if t.isascii() else t.encode(errors="replace").decode() for t in texts)],
        offset=(of_box - np.arange(len(of_box))).astype(np.int32),
    )
