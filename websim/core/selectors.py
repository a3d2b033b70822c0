"""CSS selectors for the boxes of a stored page, made without a browser."""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from websim.core.boxes import BoxModel
from websim.core.tree import Tree

_NAME = re.compile(r"-?[^\W\d][\w-]{0,60}")  # needs no escape
_QUOTABLE = re.compile(r"[\w.:-]{1,60}")
_CLASS = re.compile(r"[^ \t\n\f\r]+")
# Class names that a build tool generated, or that describe a passing state.
_UNSTABLE = re.compile(
    r"\d{3}|\d[a-z]+\d|^(css|sc|jsx|svelte|ng|is|has)-|^(active|selected|open|show|js|no-js)$",
    re.IGNORECASE,
)
_MOST_CLASSES = 6  # of one element, to try alone and in pairs

Step = tuple[str, list[int]]  # a compound selector, and the elements that it may match, in order


class Selectors:
    """Names the elements of one page. It caches, so use one instance for all of the page's boxes.

    A selector is the first of these that matches nothing else: the element's id, its tag alone or
    with classes, one of those within a uniquely named ancestor, or its parent's selector and a
    step to the child.
    """

    def __init__(self, model: BoxModel) -> None:
        elements = self._elements = model.elements
        self._tree = Tree(np.array(_parents(elements.depth.tolist()), np.intp))
        strings = elements.strings
        self._tags = [_selector_tag(strings[i]) for i in elements.tag.tolist()]
        self._ids = [strings[i] for i in elements.id.tolist()]
        self._classes = [_CLASS.findall(strings[i]) for i in elements.classes.tolist()]
        # In lower case, since a page in quirks mode ignores the case of ids and classes.
        self._having: defaultdict[str, list[int]] = defaultdict(list)
        self._children: defaultdict[int, list[int]] = defaultdict(list)
        for element, parent in enumerate(self._tree.parent.tolist()):
            self._children[parent].append(element)
            names = (f".{name}" for name in self._classes[element])
            for key in {k.lower() for k in (self._tags[element], f"#{self._ids[element]}", *names)}:
                self._having[key].append(element)
        self._matches: dict[tuple[str, ...], list[int]] = {}
        self._short: dict[int, str | None] = {}

    def of(self, box: int) -> str | None:
        """A selector that matches just the box's element in the page as it was rendered.

        Returns None for a box in a frame or a shadow tree, for a pseudo-element, and for any box
        of a page that was stored in format 1. Box 0, the page, gives the root element.
        """
        element = box + int(self._elements.offset[box]) if len(self._elements) else -1
        if element < 0:
            return None
        steps = []
        while (start := self._short_selector(element)) is None:
            steps.append(self._among_siblings(element))
            element = int(self._tree.parent[element])
        return " > ".join([start, *reversed(steps)])

    def _short_selector(self, element: int) -> str | None:
        if element not in self._short:
            self._short[element] = self._alone(element) or self._within_ancestor(element)
        return self._short[element]

    def _alone(self, element: int) -> str | None:
        found = next((text for text, matches in self._steps(element) if len(matches) == 1), None)
        return found or (":root" if element == 0 else None)

    def _within_ancestor(self, element: int) -> str | None:
        ancestor = int(self._tree.parent[element])
        while (anchor := self._alone(ancestor)) is None:
            ancestor = int(self._tree.parent[ancestor])
        end = int(self._tree.end[ancestor])
        for text, matches in self._steps(element):
            if bisect.bisect_left(matches, end) - bisect.bisect_right(matches, ancestor) == 1:
                return f"{anchor} {text}"
        return None

    def _among_siblings(self, element: int) -> str:
        siblings = self._children[int(self._tree.parent[element])]
        others = set(siblings) - {element}
        for text, matches in self._steps(element):
            if others.isdisjoint(matches):
                return text
        tag = self._tags[element]
        if not _NAME.fullmatch(tag):
            return f":nth-child({siblings.index(element) + 1})"
        alike = [sibling for sibling in siblings if self._tags[sibling] == tag]
        return f"{tag}:nth-of-type({alike.index(element) + 1})"

    def _steps(self, element: int) -> Iterator[Step]:
        """The ways to describe an element by itself, the best first."""
        tag, name = self._tags[element], self._ids[element]
        if _QUOTABLE.fullmatch(name):
            text = f"#{name}" if _NAME.fullmatch(name) else f'[id="{name}"]'
            yield text, self._matching(f"#{name}")
        if not _NAME.fullmatch(tag):
            return
        usable = (c for c in self._classes[element] if _NAME.fullmatch(c))
        classes = [f".{c}" for c in dict.fromkeys(usable) if not _UNSTABLE.search(c)]
        singles = [(name,) for name in classes[:_MOST_CLASSES]]
        # One of several `div` elements may be the only one by chance; a class says what it is.
        plain: list[tuple[str, ...]] = [*singles, ()] if tag in ("div", "span") else [(), *singles]
        for names in (*plain, *itertools.combinations(classes[:_MOST_CLASSES], 2)):
            yield tag + "".join(names), self._matching(tag, *names)

    def _matching(self, *keys: str) -> list[int]:
        if keys not in self._matches:
            first, *others = (self._having[key.lower()] for key in keys)
            self._matches[keys] = sorted(set(first).intersection(*others))
        return self._matches[keys]


def _selector_tag(node_name: str) -> str:
    """HTML's names come in capitals; those of SVG and XML keep their case."""
    return node_name.lower() if node_name.isupper() else node_name


def _parents(depths: list[int]) -> list[int]:
    parents, path = [], [-1]
    for element, depth in enumerate(depths):
        parents.append(path[depth])
        path[depth + 1 :] = [element]
    return parents
