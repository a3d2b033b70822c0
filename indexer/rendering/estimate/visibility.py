"""Whether a visitor would see an element, as far as the page itself says."""

import functools
import re
from typing import Literal

from selectolax.lexbor import LexborHTMLParser, LexborNode

from websim.indexer.rendering.box_model import Attributes, joined_names
from websim.indexer.rendering.estimate.hiding import is_hidden_by_attribute
from websim.indexer.rendering.overlays import has_consent_name, is_consent_notice

# Classes that mean the same in the common CSS frameworks, unless another shows it on a desktop.
_HIDING_CLASSES = frozenset(
    ("hidden", "d-none", "sr-only", "screen-reader-text", "element-invisible")
) | {"visually-hidden", "visuallyhidden"}
_SHOWING_CLASS = re.compile(r"\b(sm|md|lg|xl)[:-](block|flex|grid|inline|table|contents|not-sr)")
_STREAMED = re.compile(r"\w{0,12}:")  # the id of content that a script moves to its place

_Value = str | None | Literal[False]  # False: the element lacks the attribute


class Visibility:
    def __init__(self, tree: LexborHTMLParser, verdicts: dict[int, bool]) -> None:
        """`verdicts` says of some elements, by `mem_id`, whether their style hides them."""
        self.verdicts = verdicts
        self.hidden_by_style: list[LexborNode] = []  # of those that were asked about
        self.hidden: list[LexborNode] = []  # by style or by markup
        self.closed: list[tuple[LexborNode, str]] = []  # each `details`, with its bare text
        self._tree = tree

    def is_hidden(self, node: LexborNode, tag: str, own: Attributes, names: str) -> bool:
        if tag == "input" and (own.get("type") or "").lower() == "hidden":
            return True
        by_style = self.verdicts.get(node.mem_id)
        if by_style is None and (style := own.get("style")):
            by_style = is_hidden_by_attribute(node, style)
        if not (by_style or _is_hidden_by_markup(tag, own)):
            return (
                has_consent_name(names)
                and node.mem_id not in self._around_headline
                and tag != "body"
                and is_consent_notice(node.text())
                and node.css_first("input[type=password i]") is None
            )
        # Many pages hide all of themselves until a script has run.
        if tag == "body" or (body := self._tree.body) is None:
            return False
        if node.mem_id in self._around_headline:
            for selector in ("p, a, li", "p"):
                if 3 * len(node.css(selector)) >= len(body.css(selector)) > 0:
                    return False
        if by_style:
            self.hidden_by_style.append(node)
        self.hidden.append(node)
        return True

    def fold(self, details: LexborNode) -> None:
        """Hides all of a closed `details` element but its summary."""
        for child in list(details.iter(include_text=True)):
            if child.is_text_node:
                self.closed.append((details, child.text_content or ""))
                child.decompose()
            elif child.is_element_node and child.tag != "summary":
                child.attrs["hidden"] = ""

    @functools.cached_property
    def _around_headline(self) -> set[int]:
        found, node = set(), self._tree.css_first("h1")
        while node is not None and (node := node.parent) is not None:
            found.add(node.mem_id)
        return found


@functools.lru_cache(maxsize=1 << 14)
def named(
    role: _Value, id_: _Value, classes: _Value, item: _Value, rel: _Value
) -> tuple[str, bool]:
    """An element's names, and whether they may hide it."""
    values = role, id_, classes, item, rel
    names = joined_names([value or "" for value in values if value is not False])
    return names, _has_hiding_class(classes or "") or has_consent_name(names)


def _is_hidden_by_markup(tag: str, own: Attributes) -> bool:
    if tag == "dialog" and "open" not in own:
        return True
    if "hidden" in own:
        return not _STREAMED.match(own.get("id") or "")
    return _has_hiding_class(own.get("class") or "")


def _has_hiding_class(classes: str) -> bool:
    return not (_HIDING_CLASSES.isdisjoint(classes.split()) or _SHOWING_CLASS.search(classes))
