"""Refuses markup that would stall the browser, before the browser sees it."""

import re
import threading
from collections import defaultdict

from websim.core.errors import PageError
from websim.core.settings import Limits

_TAG = re.compile(r"<(/?[a-zA-Z][^\s/<>]{0,40})")
_INLINE_FRAME = re.compile(r"""srcdoc\s*=\s*(?:"[^"]*|'[^']*)""", re.IGNORECASE)
_ESCAPED_TAG = re.compile(r"&(?:amp;)*lt;[a-zA-Z]")
_VOID = frozenset(
    ("area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta")
) | {"param", "source", "track", "wbr", "path", "circle", "rect", "line", "polygon", "use"}
_IMPLICITLY_CLOSED = frozenset(("p", "li", "dt", "dd", "td", "th", "tr", "option", "a"))
_NODES_PER_ELEMENT = 4  # an element comes with about two texts


class FrameAllowance:
    """The frames that one page loads may together have as many elements as a page."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._left = limits.nodes
        self._lock = threading.Lock()

    def admits(self, markup: bytes) -> bool:
        with self._lock:
            try:
                elements = _checked_elements(markup.decode(errors="replace"), self._limits)
            except PageError:
                return False
            if elements > self._left:
                return False
            self._left -= elements
            return True


def check_markup(html: str, limits: Limits) -> None:
    opening = html.count("<") - html.count("</")
    if opening > limits.nesting or opening + html.count("lt;") > limits.nodes:
        _checked_elements(html, limits)


def _checked_elements(html: str, limits: Limits) -> int:
    check_nodes(html.count("<!") + html.count("<?"), limits)
    open_tags: list[str] = []
    counts = defaultdict[str, int](int)
    elements, most, deepest = 0, limits.nodes, limits.nesting
    for frame in _INLINE_FRAME.finditer(html) if "lt;" in html else ():
        elements += sum(1 for _ in _ESCAPED_TAG.finditer(html, *frame.span()))
        check_size(elements, 0, limits)
    for tag in map(str.lower, _TAG.findall(html)):
        if closes := tag[0] == "/":
            tag = tag[1:]
        if counts[tag] and (closes or tag in _IMPLICITLY_CLOSED):
            while (closed := open_tags.pop()) != tag:
                counts[closed] -= 1
            counts[tag] -= 1
        if not closes:
            elements += 1
            if tag not in _VOID:
                open_tags.append(tag)
                counts[tag] += 1
            if elements > most or len(open_tags) > deepest:
                check_size(elements, len(open_tags), limits)
    return elements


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
