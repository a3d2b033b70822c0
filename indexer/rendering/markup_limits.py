"""Refuses markup that would stall the browser, before the browser sees it."""

import re
from collections import Counter

from websim.core.errors import PageError
from websim.core.settings import Limits

_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]{0,40})")
_VOID = frozenset(
    ("area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta")
) | {"param", "source", "track", "wbr", "path", "circle", "rect", "line", "polygon", "use"}
_CLOSED_BY_THE_NEXT = frozenset(("p", "li", "dt", "dd", "td", "th", "tr", "option", "a"))
_NODES_PER_ELEMENT = 4  # an element comes with about two texts


def check_markup(html: str, limits: Limits) -> None:
    if html.count("<") <= min(limits.nodes, limits.nesting):
        return
    check_nodes(html.count("<!") + html.count("<?"), limits)
    open_tags: list[str] = []
    counts = Counter[str]()
    elements = 0
    for found in _TAG.finditer(html):
        closes, tag = found[1], found[2].lower()
        if counts[tag] and (closes or tag in _CLOSED_BY_THE_NEXT):
            while (closed := open_tags.pop()) != tag:
                counts[closed] -= 1
            counts[tag] -= 1
        if not closes:
            elements += 1
            if tag not in _VOID:
                open_tags.append(tag)
                counts[tag] += 1
            if elements > limits.nodes or len(open_tags) > limits.nesting:
                check_size(elements, len(open_tags), limits)


def check_nodes(nodes: int, limits: Limits) -> None:
    """Nodes of every kind: text and comments too."""
    most = _NODES_PER_ELEMENT * limits.nodes
    if nodes > most:
        detail = f"the page makes over {most:,} elements, texts and comments"
        raise PageError("too_many_nodes", f"{detail}; raise the limit `nodes`")


def check_size(elements: int, depth: int, limits: Limits) -> None:
    if elements > limits.nodes:
        detail = f"the page has over {limits.nodes:,} elements; raise the limit `nodes`"
        raise PageError("too_many_nodes", detail)
    if depth > limits.nesting:
        detail = f"elements nest over {limits.nesting:,} deep; raise the limit `nesting`"
        raise PageError("too_deep", detail)
