"""Matches a CSS selector against the stored elements of a page, with no browser."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from websim.core.boxes import BoxModel
from websim.core.tree import Indexes, Tree

_Element = tuple[int, str, dict[str, str]]  # depth, tag and attributes
_BY_NAMES = re.compile(r"[\w\s#.>,-]+")
_TABLE_TAGS = ("table", "thead", "tbody", "tfoot", "tr")


def matching(model: BoxModel, selector: str) -> list[Indexes] | None:
    """For each element that matches, its boxes, the outermost first. A hidden one has none.

    Returns None if the text is not a selector. A page stored in format 1 has only its boxes
    to go by, where ids and classes are one list and positions cannot be counted.
    """
    elements, boxes = model.elements, np.arange(len(model.boxes))
    if len(elements):
        rows, of_box = list(_of_elements(model)), boxes + elements.offset
        # A pseudo-element, or a box in a frame or a shadow tree, goes with the element around it.
        of_box = of_box[model.boxes.tree.nearest(of_box >= 0)]
    elif _BY_NAMES.fullmatch(selector):
        rows, of_box = list(_of_boxes(model)), boxes
        selector = selector.lower().replace("#", ".")
    else:
        return None
    document, numbers, parents = _document(rows)
    try:
        found = sorted({numbers[node.mem_id] for node in document.css(selector)})
    except (SelectolaxError, UnicodeError):
        return None
    end, order = Tree(np.array(parents)).end, np.argsort(of_box, kind="stable")
    starts = of_box[order].searchsorted(np.arange(len(rows) + 1))
    # The parser leaves a `form` between a table's rows empty, and its fields in the table.
    found = [
        parents[e] if rows[e][1] == "form" and rows[parents[e]][1] in _TABLE_TAGS else e
        for e in found
    ]
    return [order[starts[element] : starts[end[element]]] for element in found]


def _of_elements(model: BoxModel) -> Iterator[_Element]:
    elements, strings = model.elements, model.elements.strings
    columns = (elements.depth, elements.tag, elements.id, elements.classes)
    for depth, tag, name, classes in zip(*(column.tolist() for column in columns), strict=True):
        own = {"id": strings[name], "class": strings[classes]}
        yield depth, strings[tag].lower(), {key: value for key, value in own.items() if value}


def _of_boxes(model: BoxModel) -> Iterator[_Element]:
    boxes = model.boxes
    for depth, tag, names in zip(boxes.tree.depth.tolist(), boxes.tag, boxes.names, strict=True):
        yield depth, tag, {"class": names}


def _document(rows: Iterable[_Element]) -> tuple[LexborHTMLParser, dict[int, int], list[int]]:
    """Made node by node, since a parser would repair the nestings that only scripts can make.

    Also gives each node's number by its `mem_id`, and each number's parent.
    """
    document = LexborHTMLParser("<!doctype html>")
    root = document.root
    assert root is not None
    for child in list(root.iter()):
        child.decompose()
    path, numbers, parents = [root], {}, []
    for number, (depth, tag, attributes) in enumerate(rows):
        if depth:
            path[depth - 1].insert_child(document.create_node(tag or "div"))
            added = path[depth - 1].last_child
            assert added is not None
            path[depth:] = [added]
        for name, value in attributes.items():
            path[depth].attrs[name] = value
        numbers[path[depth].mem_id] = number
        parents.append(numbers[path[depth - 1].mem_id] if depth else -1)
    return document, numbers, parents
