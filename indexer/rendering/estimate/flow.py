"""One pass over a parsed page, which stacks its blocks and fills their lines."""

import numpy as np
from selectolax.lexbor import LexborHTMLParser, LexborNode

from websim.core.arrays import factorize
from websim.core.boxes import Boxes, Kind, Runs
from websim.indexer.rendering.box_model import Attributes, input_kind, names_of
from websim.indexer.rendering.estimate import defaults
from websim.indexer.rendering.estimate.defaults import Flow, Rule, Style
from websim.indexer.rendering.estimate.hiding import is_hidden_by_attribute
from websim.indexer.rendering.overlays import has_consent_name, is_consent_notice
from websim.indexer.rendering.verdicts import DEFAULT_FONT, DEFAULT_LINK_COLOR
from websim.indexer.rendering.white_space import clean_code, clean_text, divide_gap

_LINE, _LETTER, _FIXED_LETTER = 1.15, 0.41, 0.6  # in font sizes, as in Times and Courier
_IDEOGRAPH = 2.3  # its width, in letters
_NARROWEST = 100
_CELL_SHARE = 0.7  # of what is left of its row, if other cells follow
_CELL_GAP, _COLUMN_GAP, _ONE_LINE = 4, 24, 30  # a cell of several lines is a column of the page
_DEEPEST = 512  # as in Chromium, deeper elements add no level
_WHITE = 0xFFFFFF
_INLINE, _BLOCK, _CELL, _ATOM, _BREAK, _NONE = Flow


class FlowLayout:
    """A text that wraps is one run, as wide as its block and as high as its lines."""

    def __init__(self, tree: LexborHTMLParser, width: int, verdicts: dict[int, bool]) -> None:
        """`verdicts` says of some elements, by `mem_id`, whether their style hides them."""
        self.hidden_by_style: list[int] = []  # the `mem_id` of the outermost ones
        self._verdicts = verdicts
        self.nodes: list[LexborNode] = []  # of each box
        self.attributes: list[Attributes] = []
        self._tags: list[str] = []
        self._names: list[str] = []
        self._boxes: list[tuple[int, int, bool]] = []  # parent, kind, whether in a link
        self._rects: list[tuple[float, float, float, float]] = []
        self._runs: list[tuple[float, float, float, float, int]] = []  # the rectangle and the box
        self._texts: list[str] = []
        self._styles: list[Style] = []
        self._left, self._right = 0.0, float(width)
        self._x = self._y = self._line = self._margin = 0.0  # `_line` is the open line's height
        self._reach = self._row_bottom = 0.0  # how far the current cell and row have come
        self._gap: list[str] = []  # the white space since the last run of code
        self._in_code = False  # whether the last run is of the code that is still open
        self._body = tree.body
        self._around_headline = _ancestors(tree.css_first("h1"))
        self._walk(tree.root)
        self._rects[0] = 0, 0, width, max(self._y + self._line, 1)
        self.boxes, self.runs = self._as_boxes(), self._as_runs()

    def _walk(self, root: LexborNode | None) -> None:
        """Not recursive, since pages nest deeper than Python's calls may."""
        assert root is not None
        style = Style()
        box = self._add(root, "html", {}, "", (-1, Kind.BLOCK, False))
        entered: list[tuple[LexborNode, int, Style, Rule | None, tuple[float, ...]]] = []
        node = root.first_child
        while node is not None or entered:
            if node is None:
                inner, was_code = box, style.keeps_breaks
                node, box, style, left_rule, outer = entered.pop()
                if left_rule:
                    self._close(inner, left_rule, outer)
                if was_code and not style.keeps_breaks:
                    self._end_code()
                elif was_code and left_rule and left_rule.flow is _BLOCK:
                    self._end_code_line()
            elif (tag := node.tag or "") == "-text":
                self._text(node.text_content or "", box, style)
            elif (rule := defaults.RULES.get(tag, defaults.INLINE)).flow is _BREAK:
                self._break(style)
            elif rule.flow is not _NONE and node.is_element_node:
                own = node.attributes
                names = names_of(own) if own else ""
                if not self._is_hidden(node, tag, own, names):
                    if rule.flow is _ATOM:
                        self._atom(node, tag, own, names, rule, box, style)
                    elif len(entered) >= _DEEPEST:
                        entered.append((node, box, style, None, ()))
                        node = node.first_child
                        continue
                    else:
                        entered.append((node, box, style, rule, self._open(node, rule)))
                        if style.keeps_breaks and rule.flow is _BLOCK:
                            self._end_code_line()
                        if tag != "a" or "href" in own:
                            style = defaults.restyled(style, tag)
                        box = self._add(node, tag, own, names, (box, rule.kind, style.link))
                        if tag == "details" and "open" not in own:
                            _collapse(node)
                        node = node.first_child
                        continue
            node = node.next

    def _is_hidden(self, node: LexborNode, tag: str, own: Attributes, names: str) -> bool:
        if tag == "input" and (own.get("type") or "").lower() == "hidden":
            return True
        by_style = self._verdicts.get(node.mem_id)
        if by_style is None and (style := own.get("style")):
            by_style = is_hidden_by_attribute(node, style)
        if not (by_style or defaults.is_hidden(own) or (tag == "dialog" and "open" not in own)):
            return (
                has_consent_name(names)
                and node.mem_id not in self._around_headline
                and tag != "body"
                and is_consent_notice(node.text())
                and node.css_first("input[type=password i]") is None
            )
        # Many pages hide all of themselves until a script has run.
        if tag == "body" or self._body is None:
            return False
        if node.mem_id in self._around_headline:
            for selector in ("p, a, li", "p"):
                if 3 * len(node.css(selector)) >= len(self._body.css(selector)) > 0:
                    return False
        if by_style:
            self.hidden_by_style.append(node.mem_id)
        return True

    def _add(
        self, node: LexborNode, tag: str, own: Attributes, names: str, box: tuple[int, int, bool]
    ) -> int:
        self.nodes.append(node)
        self.attributes.append(own)
        self._tags.append(tag[:40])
        self._names.append(names)
        self._boxes.append(box)
        self._rects.append((self._x, self._y + self._margin, 0, 0))
        return len(self._boxes) - 1

    def _open(self, node: LexborNode, rule: Rule) -> tuple[float, ...]:
        """Returns what `_close` has to put back."""
        if rule.flow is _INLINE:
            return ()
        outer = self._left, self._right, self._reach, self._row_bottom
        if rule.flow is _CELL:
            self._y, self._margin = self._y + self._margin, 0
            following = node.next
            while following is not None and not following.is_element_node:
                following = following.next
            room = (self._right - self._x) * (1 if following is None else _CELL_SHARE)
            self._left, self._right, self._reach = self._x, self._x + max(room, _NARROWEST), self._x
            self._row_bottom = 0
        else:
            self._end_line()
            self._margin = max(self._margin, rule.margin)
            self._x = self._left = min(self._left + rule.indent, self._right - _NARROWEST)
        return outer

    def _close(self, box: int, rule: Rule, outer: tuple[float, ...]) -> None:
        x, y, _, _ = self._rects[box]
        if rule.flow is _INLINE:
            if rule.kind is Kind.BUTTON:
                self._x += 12
            end = self._x if self._y <= y else self._right
            self._rects[box] = x, y, max(end - x, 0), max(self._y + self._line - y, 0)
            return
        self._end_line()
        self._y, self._row_bottom = max(self._y, self._row_bottom), 0
        self._rects[box] = x, y, self._right - x, max(self._y - y, 0)
        self._left, self._right, reach, row_bottom = outer
        if rule.flow is _CELL:
            gap = _CELL_GAP if self._y - y < _ONE_LINE else _COLUMN_GAP
            self._x, self._reach = self._reach + gap, max(reach, self._reach)
            self._y, self._row_bottom, self._margin = y, max(row_bottom, self._y + _CELL_GAP), 0
        else:
            self._x, self._margin = self._left, max(self._margin, rule.margin)

    def _end_line(self) -> None:
        self._x, self._y, self._line = self._left, self._y + self._line, 0

    def _break(self, style: Style) -> None:
        self._line = self._line or _LINE * style.size
        self._end_line()
        if style.keeps_breaks:
            self._gap.append("\n")
        if self._texts and not self._in_code and not self._texts[-1].endswith("\n"):
            self._texts[-1] = self._texts[-1].rstrip() + "\n"

    def _space(self) -> None:
        if not (self._line and self._texts):
            return
        if self._in_code:
            self._x += 0 if self._gap else 4
        elif not self._texts[-1][-1].isspace():
            self._texts[-1] += " "
            self._x += 4

    def _text(self, text: str, box: int, style: Style) -> None:
        if style.keeps_breaks:
            for number, line in enumerate(clean_code(text).split("\n")):
                if number:
                    self._break(style)
                self._code(line, box, style)
            return
        if text[:1].isspace():
            self._space()
        if text.isspace() or not (words := clean_text(text)):
            return
        self._run(words, words, box, style)
        if text[-1].isspace():
            self._space()

    def _code(self, line: str, box: int, style: Style) -> None:
        """Takes the room that its words would take with their spaces collapsed."""
        words = line.strip()
        self._code_space(line[: line.index(words)] if words else line)
        if not words:
            return
        end, indent = divide_gap(("" if self._in_code else "\n") + "".join(self._gap))
        if self._in_code:
            self._texts[-1] += end
        self._gap, self._in_code = [], True
        self._run(indent + words, " ".join(words.split()), box, style)
        self._code_space(line[len(line.rstrip()) :])

    def _code_space(self, space: str) -> None:
        if space:
            self._space()
            self._gap.append(space)

    def _end_code_line(self) -> None:
        """Some highlighters make each line a block, with no line feed."""
        if self._gap[-1:] != ["\n"]:
            self._gap.append("\n")

    def _end_code(self) -> None:
        if self._in_code:
            self._texts[-1] += divide_gap("".join(self._gap))[0]
        self._gap, self._in_code = [], False

    def _run(self, text: str, words: str, box: int, style: Style) -> None:
        letters: float = len(words)
        if not words.isascii() and len(words.encode()) > 2 * letters:
            letters *= _IDEOGRAPH
        width = letters * style.size * (_FIXED_LETTER if style.monospace else _LETTER)
        self._runs.append((*self._place(width, _LINE * style.size, wraps=True), box))
        self._texts.append(text)
        self._styles.append(style)

    def _atom(
        self,
        node: LexborNode,
        tag: str,
        own: Attributes,
        names: str,
        rule: Rule,
        box: int,
        style: Style,
    ) -> None:
        kind = input_kind(own) if tag == "input" else rule.kind
        width = min(_pixels(own.get("width")) or rule.size[0], self._right - self._left)
        height = _pixels(own.get("height")) or rule.size[1]
        if self._in_code and self._line and not self._gap:
            self._code_space(" ")
        self._space()
        atom = self._add(node, tag, own, names, (box, kind, style.link))
        self._rects[atom] = self._place(width, height, wraps=False)

    def _place(self, width: float, height: float, wraps: bool) -> tuple[float, float, float, float]:
        """Takes room in the open line, and returns the rectangle."""
        self._y, self._margin = self._y + self._margin, 0
        if self._x + width > self._right and not wraps:
            self._end_line()
        x, y = self._x, self._y
        if x + width <= self._right or not wraps:
            self._x, self._line = x + width, max(self._line, height)
            self._reach = max(self._reach, self._x)
            return x, y + self._line - height, width, height
        room = max(self._right - self._left, _NARROWEST)
        lines, rest = divmod(x - self._left + width, room)
        y += max(self._line - height, 0)
        self._x, self._y, self._line = self._left + rest, y + lines * height, height
        self._reach = self._right
        return self._left, y, room, (lines + 1) * height

    def _as_boxes(self) -> Boxes:
        parent, kind, link = zip(*self._boxes, strict=True)
        count = len(parent)
        return Boxes(
            rect=np.array(self._rects, np.float32).round(),
            parent=np.array(parent, np.int32),
            kind=np.frombuffer(bytes(kind), np.uint8),
            background=np.full(count, _WHITE, np.uint32),
            filled=np.zeros(count, bool),
            pictured=np.zeros(count, bool),
            borders=np.zeros(count, np.uint8),
            border_color=np.zeros(count, np.uint32),
            radius=np.zeros(count, np.float32),
            link=np.array(link, bool),
            tag=self._tags,
            names=self._names,
        )

    def _as_runs(self) -> Runs:
        table = np.array(self._runs, np.float64).reshape(-1, 5)
        distinct, of_run = factorize(self._styles)
        styles = np.array(distinct, np.float32).reshape(-1, len(Style._fields))[of_run]
        size, bold, italic, _, link, _ = styles.T
        return Runs(
            rect=table[:, :4].round().astype(np.float32),
            box=table[:, 4].astype(np.int32),
            text=self._texts,
            font_size=size.copy(),
            font_weight=np.where(bold, 700, 400).astype(np.uint16),
            font=["monospace" if style.monospace else DEFAULT_FONT for style in self._styles],
            color=np.where(link, DEFAULT_LINK_COLOR, 0).astype(np.uint32),
            italic=italic > 0,
            underline=link > 0,
            line_height=np.zeros(len(table), np.float32),
        )


def _collapse(details: LexborNode) -> None:
    for child in list(details.iter(include_text=True)):
        if child.is_text_node:
            child.decompose()
        elif child.is_element_node and child.tag != "summary":
            child.attrs["hidden"] = ""


def _ancestors(node: LexborNode | None) -> set[int]:
    found = set()
    while node is not None and (node := node.parent) is not None:
        found.add(node.mem_id)
    return found


def _pixels(value: str | None) -> int:
    return int(value) if value and len(value) < 5 and value.isdecimal() else 0
