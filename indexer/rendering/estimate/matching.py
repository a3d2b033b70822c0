"""The elements that CSS selectors match, within a budget of work."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_NAME = r"(?:[\w-]|\\[0-9a-fA-F]{1,6} ?|\\.)++"
_BRACKETS = r"\[[^\[\]]*+\]"
_ARGUMENTS = r"\((?:[^()]|\([^()]*+\))*+\)"
_IN_A_LIST = re.compile(rf"(?:\\.|{_BRACKETS}|{_ARGUMENTS}|[^,])++")
_TOKEN = re.compile(rf"[.#]?{_NAME}|{_BRACKETS}|::?[\w-]++(?:{_ARGUMENTS})?|\s*[>+~]\s*|\s+|.")
_STATE = re.compile(r":(?:hover|active|visited|target|focus(?:-within|-visible)?)(?![\w-])")
_PSEUDO_ELEMENT = re.compile(r"::|:(?:before|after|first-line|first-letter)$")
# Others, such as :has() and :nth-child(), can cost a pass over the page for each element.
_CHEAP_PSEUDO_CLASS = re.compile(
    r":(?:root|empty|checked|(?:first|last|only)-child|first-of-type"
    rf"|(?:not|is|where)\((?:[.#*]|{_NAME}|{_BRACKETS}|, ?|:not\(\*\)|:(?:first|last)-child)++\))"
)
_CLASS_OR_ID = re.compile(r"[.#][\w-]++")
_PLAIN_STEP = re.compile(r"([a-z][a-z\d-]*+)?((?:[.#][\w-]++)++)")
_PLAIN_CHILD = re.compile(r"[\w.#-]++(?:>[\w.#-]++)++")
_FIRST_NAME = re.compile(r",[^,.#(\[]*+([.#][\w-]++(?!\\))?")
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6}) ?|(.))")
_LONGEST_SELECTOR = 400
_BUDGET = 30_000_000  # simple selectors tried on elements: about a second
_PYTHON_STEP = 30  # what an element that Python handles costs of it

Found = dict[int, LexborNode]  # by `mem_id`


class OverBudgetError(Exception):
    """The selectors of a page are too costly to match."""


class Selector(NamedTuple):
    steps: tuple[str, ...]  # each lies inside the one before
    names: frozenset[str]  # the `.class` and `#id` names that a page needs for a match
    subject: frozenset[str]  # those that the matched element needs itself, and its tag
    specificity: tuple[int, int, int]
    is_exact: bool  # if not, a condition was left out, and it matches too much


@functools.lru_cache(maxsize=1 << 13)
def _parsed(text: str) -> Selector | None:
    steps, names, subject = [""], set[str](), set[str]()
    ids = classes = tags = 0
    is_exact = True
    for token in _TOKEN.findall(text):
        first, combinator = token[0], token.strip()
        if combinator in ("", ">", "+", "~"):
            subject = set()
            if combinator == "~":
                steps[-1], is_exact = "", False
            elif combinator:
                steps[-1] += combinator
            else:
                steps.append("")
            continue
        if first == ":":
            if _PSEUDO_ELEMENT.match(token) or _STATE.match(token):
                return None
            token = _STATE.sub(":not(*)", token)
            classes += not token.startswith(":where")
            if not _CHEAP_PSEUDO_CLASS.fullmatch(token):
                if not token.startswith((":nth-", ":not", ":last-of-type")):
                    return None
                token, is_exact = ":is(*)", False
        elif first in ".#":
            name = _ESCAPE.sub(_unescaped, token) if "\\" in token else token
            names.add(name)
            subject.add(name)
            ids, classes = ids + (first == "#"), classes + (first == ".")
        elif first == "[":
            classes += 1
        elif first != "*":
            subject.add(token.lower())
            tags += 1
        steps[-1] += token
    specificity = ids, classes, tags
    return Selector(tuple(steps), frozenset(names), frozenset(subject), specificity, is_exact)


def _unescaped(found: re.Match[str]) -> str:
    return found[2] or chr(min(int(found[1], 16), 0x10FFFF))


def first_names(selector_list: str) -> list[str]:
    """A page needs one of these classes and ids for a match, unless one of them is empty."""
    return _FIRST_NAME.findall("," + selector_list)


def subjects_of(node: LexborNode) -> set[str]:
    """As in `Selector.subject`."""
    classes = (node.attrs.get("class") or "").split()
    return {node.tag or "", f"#{node.id or ''}", *(f".{name}" for name in classes)}


class Matcher:
    """Lexbor matches each step. Its own search through ancestors takes exponential time."""

    def __init__(self, tree: LexborHTMLParser, elements: int) -> None:
        self._tree, self._elements = tree, elements
        self._left = _BUDGET
        self._of_step: dict[str, Found] = {}
        self._named: dict[str, list[LexborNode]] = defaultdict(list)
        alike = defaultdict(list)
        for node in tree.css("[class]"):
            alike[node.attrs["class"]].append(node)
        for classes, nodes in alike.items():
            for name in (classes or "").split():
                self._named["." + name] += nodes
        for node in tree.css("[id]"):
            self._named[f"#{node.id}"].append(node)
        self.names = {"", *self._named}  # every `.class` and `#id` of the page

    def selectors(self, selector_list: str, subjects: set[str] | None = None) -> Iterator[Selector]:
        """Those that may match an element at rest, which `a:hover` and `p::after` do not.

        With `subjects`, only those that ask nothing else of the matched element.
        """
        is_plain = not ("(" in selector_list or "[" in selector_list or "\\" in selector_list)
        for text in selector_list.split(",") if is_plain else _IN_A_LIST.findall(selector_list):
            text = text.strip()
            if is_plain and (names := _CLASS_OR_ID.findall(text)):  # spares most from being parsed
                is_other = subjects and text.endswith(names[-1]) and names[-1] not in subjects
                if is_other or not self.names.issuperset(names):
                    continue
            selector = _parsed(text) if len(text) <= _LONGEST_SELECTOR else None
            if selector is None or not selector.names <= self.names:
                continue
            if subjects is None or selector.subject <= subjects:
                yield selector

    def select(self, selector: Selector, among: Found | None = None) -> Found:
        """Raises OverBudgetError."""
        *outer, last = selector.steps
        found = self._step(last)
        self._spend(_PYTHON_STEP * (1 + len(found)))
        if among is not None:
            found = {key: found[key] for key in found.keys() & among.keys()}
        if not (found and outer):
            return found
        around = self._step(outer[0])
        for step in outer[1:]:
            around = around and self._inside(self._step(step), around)
        return around and self._inside(found, around)

    def _step(self, step: str) -> Found:
        if step not in self._of_step:
            if plain := _PLAIN_STEP.fullmatch(step):
                self._of_step[step] = self._by_names(*plain.groups())
            elif _PLAIN_CHILD.fullmatch(step):
                self._of_step[step] = self._children(*step.rsplit(">", 1))
            else:
                self._of_step[step] = self._query(step)
        return self._of_step[step]

    def _by_names(self, tag: str | None, names: str) -> Found:
        """Most steps ask for no more than this, and need no pass over the page."""
        first, *others = _CLASS_OR_ID.findall(names)
        if tag or others:
            found = self._step(first)
            self._spend(_PYTHON_STEP * len(found) * (1 + len(others)))
            for other in map(self._step, others):
                found = {key: node for key, node in found.items() if key in other}
            return {key: node for key, node in found.items() if not tag or node.tag == tag}
        return {node.mem_id: node for node in self._named[first]}

    def _children(self, outer: str, inner: str) -> Found:
        parents = self._step(outer)
        nodes = parents and self._step(inner)
        self._spend(_PYTHON_STEP * len(nodes))
        return {key: n for key, n in nodes.items() if n.parent and n.parent.mem_id in parents}

    def _query(self, step: str) -> Found:
        self._spend(self._elements * (1 + sum(map(step.count, ">+,:["))))
        try:
            return {node.mem_id: node for node in self._tree.css(step)} if step else {}
        except (SelectolaxError, ValueError):
            return {}

    def _inside(self, nodes: Found, ancestors: Found) -> Found:
        is_within = dict.fromkeys(ancestors, True)
        found: Found = {}
        for key, node in nodes.items():
            path, above = [], node.parent
            while above is not None and above.mem_id not in is_within:
                path.append(above.mem_id)
                above = above.parent
            answer = above is not None and is_within[above.mem_id]
            is_within.update(dict.fromkeys(path, answer))
            if answer:
                found[key] = node
        self._spend(_PYTHON_STEP * (len(nodes) + len(is_within)))
        return found

    def _spend(self, work: int) -> None:
        self._left -= work
        if self._left < 0:
            raise OverBudgetError
