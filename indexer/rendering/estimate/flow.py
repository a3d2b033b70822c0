# cython: language_level=3, annotation_typing=False, nonecheck=True, infer_types=True
# cython: auto_pickle=False, binding=False
"""One pass over a parsed page, which stacks its blocks and fills their lines.

Where there is a C compiler, Cython compiles this file with the types in the `.pxd` file beside it.
Every attribute and method needs a line there. The compiled module is imported in place of this
file, so run `make setup` after a change.
"""

from selectolax.lexbor import LexborNode

from websim.core.boxes import Kind
from websim.indexer.rendering.box_model import Attributes, input_kind
from websim.indexer.rendering.estimate import defaults
from websim.indexer.rendering.estimate.defaults import Flow, Rule, Style
from websim.indexer.rendering.estimate.hiding import suspect_style
from websim.indexer.rendering.estimate.visibility import Visibility, named
from websim.indexer.rendering.white_space import clean_code, clean_text, divide_gap

_LINE, _LETTER, _FIXED_LETTER = 1.15, 0.41, 0.6  # in font sizes, as in Times and Courier
_IDEOGRAPH = 2.3  # its width, in letters
_NARROWEST = 100
_CELL_SHARE = 0.7  # of what is left of its row, if other cells follow
_CELL_GAP, _COLUMN_GAP, _ONE_LINE = 4, 24, 30  # a cell of several lines is a column of the page
_DEEPEST = 512  # as in Chromium, deeper elements add no level
_LONGEST_TAG = 40
_NO_RECT = [0.0] * 4
_INLINE, _BLOCK, _CELL, _ATOM, _BREAK, _NONE = map(int, Flow)


class _Tag:
    """A tag's rule, in fields that compiled code reads directly."""

    def __init__(self, name: str, rule: Rule) -> None:
        self.name = name[:_LONGEST_TAG]
        self.flow, self.kind = int(rule.flow), int(rule.kind)
        self.margin, self.indent = rule.margin, rule.indent
        self.width, self.height = rule.size
        self.is_button = rule.kind is Kind.BUTTON
        self.may_hide = name in ("input", "dialog")
        self.is_anchor, self.is_details = name == "a", name == "details"
        self.restyles = defaults.restyled(Style(size=0), name) != Style(size=0)


class _Font:
    """The same for a style."""

    def __init__(self, style: Style, number: int) -> None:
        self.style, self.number = style, number
        self.size, self.link, self.is_code = style.size, style.link, style.keeps_breaks
        self.letter = _FIXED_LETTER if style.monospace else _LETTER
        self.inside: dict[str, _Font] = {}  # by tag


class _Open:
    """An element whose children are being laid out."""

    node: LexborNode
    tag: _Tag
    font: _Font
    box: int
    x: float
    y: float
    # What the layout goes back to after it.
    left: float
    right: float
    reach: float
    row_bottom: float


class Walk:
    """A text that wraps is one run, as wide as its block and as high as its lines."""

    def __init__(self, root: LexborNode, width: float, visibility: Visibility) -> None:
        # For each box. A rectangle is four numbers in a row.
        self.nodes: list[LexborNode] = []
        self.attributes: list[Attributes] = []
        self.tags: list[str] = []
        self.names: list[str] = []
        self.parents: list[int] = []
        self.kinds: list[int] = []
        self.links: list[bool] = []
        self.rects: list[float] = []
        # For each run.
        self.texts: list[str] = []
        self.run_rects: list[float] = []
        self.run_boxes: list[int] = []
        self.run_styles: list[int] = []  # indexes into `styles`
        self.styles: list[Style] = []

        self._visibility, self._verdicts = visibility, visibility.verdicts
        self._tags: dict[str, _Tag] = {}
        self._fonts: dict[Style, _Font] = {}
        self._left, self._right = 0.0, width
        self._x = self._y = self._line = self._margin = 0.0  # `_line` is the open line's height
        self._reach = self._row_bottom = 0.0  # how far the current cell and row have come
        self._ends_in_word = False  # whether the last run does
        self._in_code = False  # whether the last run is of the code that is still open
        self._gap: list[str] = []  # the white space since the last run of code
        self._ended_by_block = False  # whether it ends in a line feed that the source lacks
        self._walk(root)
        self.rects[:4] = 0, 0, width, max(self._y + self._line, 1)

    def _walk(self, root: LexborNode) -> None:
        """Not recursive, since pages nest deeper than Python's calls may."""
        holder = _Open()
        holder.font = self._font(Style())
        holder.box = self._add(root, "html", {}, "", -1, int(Kind.BLOCK), False)
        entered: list[_Open] = []
        node = root.first_child
        while node is not None or entered:
            if node is None:
                inner, holder = holder, entered.pop()
                self._leave(inner, holder)
                node = inner.node
            elif (name := node.tag) == "-text":
                self._text(node.text_content or "", holder.box, holder.font)
            elif (opened := self._element(node, name or "", holder, len(entered))) is not None:
                entered.append(holder)
                holder, node = opened, node.first_child
                continue
            node = node.next

    def _element(self, node: LexborNode, name: str, holder: _Open, depth: int) -> _Open | None:
        """Returns it if its children are to be laid out."""
        tag = self._tags.get(name)
        if tag is None:
            tag = self._tags[name] = _Tag(name, defaults.RULES.get(name, defaults.INLINE))
        if tag.flow == _BREAK:
            self._break(holder.font)
            return None
        if tag.flow == _NONE or not node.is_element_node:
            return None
        own, names, may_hide = node.attributes, "", tag.may_hide
        if own:
            names, is_suspect = named(
                own.get("role", False),
                own.get("id", False),
                own.get("class", False),
                own.get("itemprop", False),
                own.get("rel", False),
            )
            style = own.get("style")
            if is_suspect or "hidden" in own or (style and suspect_style(style)):
                may_hide = True
        if self._verdicts and node.mem_id in self._verdicts:
            may_hide = True
        if may_hide and self._visibility.is_hidden(node, name, own, names):
            return None
        if tag.flow == _ATOM:
            self._atom(node, tag, own, names, holder)
            return None
        opened = _Open()
        opened.node, opened.tag, opened.font, opened.box = node, tag, holder.font, holder.box
        if depth < _DEEPEST:
            self._enter(opened, own, names)
        return opened

    def _font(self, style: Style) -> _Font:
        if style not in self._fonts:
            self._fonts[style] = _Font(style, len(self.styles))
            self.styles.append(style)
        return self._fonts[style]

    def _add(
        self,
        node: LexborNode,
        tag: str,
        own: Attributes,
        names: str,
        parent: int,
        kind: int,
        link: bool,
    ) -> int:
        self.nodes.append(node)
        self.attributes.append(own)
        self.tags.append(tag)
        self.names.append(names)
        self.parents.append(parent)
        self.kinds.append(kind)
        self.links.append(link)
        self.rects += _NO_RECT
        return len(self.parents) - 1

    def _set_rect(self, box: int, x: float, y: float, width: float, height: float) -> None:
        rects, at = self.rects, 4 * box
        rects[at], rects[at + 1], rects[at + 2], rects[at + 3] = x, y, width, height

    def _enter(self, opened: _Open, own: Attributes, names: str) -> None:
        """`opened` comes with the font and the box of the element that holds it."""
        tag, font = opened.tag, opened.font
        opened.left, opened.right = self._left, self._right
        opened.reach, opened.row_bottom = self._reach, self._row_bottom
        if tag.flow == _CELL:
            self._open_cell(opened.node)
        elif tag.flow == _BLOCK:
            self._end_line()
            self._margin = max(self._margin, tag.margin)
            self._x = self._left = min(self._left + tag.indent, self._right - _NARROWEST)
            if font.is_code:
                self._end_code_line()
        if tag.restyles and (not tag.is_anchor or "href" in own):
            if tag.name not in font.inside:
                font.inside[tag.name] = self._font(defaults.restyled(font.style, tag.name))
            font = opened.font = font.inside[tag.name]
        opened.x, opened.y = self._x, self._y + self._margin
        opened.box = self._add(opened.node, tag.name, own, names, opened.box, tag.kind, font.link)
        if tag.is_details and "open" not in own:
            self._visibility.fold(opened.node)

    def _open_cell(self, node: LexborNode) -> None:
        self._y, self._margin = self._y + self._margin, 0
        following = node.next
        while following is not None and not following.is_element_node:
            following = following.next
        room = (self._right - self._x) * (1 if following is None else _CELL_SHARE)
        self._left, self._right, self._reach = self._x, self._x + max(room, _NARROWEST), self._x
        self._row_bottom = 0

    def _leave(self, inner: _Open, holder: _Open) -> None:
        if inner.box == holder.box:  # it lies too deep to have a box
            return
        tag, x, y = inner.tag, inner.x, inner.y
        if tag.flow == _INLINE:
            if tag.is_button:
                self._x += 12
            end = self._x if self._y <= y else self._right
            self._set_rect(inner.box, x, y, max(end - x, 0), max(self._y + self._line - y, 0))
            return
        self._end_line()
        self._y, self._row_bottom = max(self._y, self._row_bottom), 0
        self._set_rect(inner.box, x, y, self._right - x, max(self._y - y, 0))
        self._left, self._right = inner.left, inner.right
        if tag.flow == _CELL:
            gap = _CELL_GAP if self._y - y < _ONE_LINE else _COLUMN_GAP
            self._x, self._reach = self._reach + gap, max(inner.reach, self._reach)
            self._row_bottom = max(inner.row_bottom, self._y + _CELL_GAP)
            self._y, self._margin = y, 0
            return
        self._x, self._margin = self._left, max(self._margin, tag.margin)
        if holder.font.is_code:
            self._end_code_line()
        elif inner.font.is_code:
            self._end_code()

    def _end_line(self) -> None:
        self._x, self._y, self._line = self._left, self._y + self._line, 0

    def _break(self, font: _Font) -> None:
        self._line = self._line or _LINE * font.size
        self._end_line()
        if font.is_code:
            self._gap.append("\n")
            self._ended_by_block = False
        if self.texts and not self._in_code and not self.texts[-1].endswith("\n"):
            self.texts[-1], self._ends_in_word = self.texts[-1].rstrip() + "\n", False

    def _space(self) -> None:
        if self._line and self._ends_in_word:
            self._x, self._ends_in_word = self._x + 4, False
            if not self._in_code:
                self.texts[-1] += " "

    def _text(self, text: str, box: int, font: _Font) -> None:
        if font.is_code:
            if self._ended_by_block and text.startswith("\n"):
                self._gap.pop()
            self._ended_by_block = False
            for number, line in enumerate(clean_code(text).split("\n")):
                if number:
                    self._break(font)
                self._code(line, box, font)
            return
        if not text:
            return
        words = text.strip()
        is_padded = len(words) < len(text)
        if is_padded and text[0].isspace():
            self._space()
        if words and ("  " in words or not words.isprintable()):
            words = clean_text(words)
        if words:
            self._run(words, words, box, font)
            if is_padded and text[-1].isspace():
                self._space()

    def _code(self, line: str, box: int, font: _Font) -> None:
        """Takes the room that its words would take with their spaces collapsed."""
        words = line.strip()
        if len(words) < len(line):
            self._code_space(line[: line.index(words)] if words else line)
        if not words:
            return
        indent = ""
        if self._gap:
            end, indent = divide_gap(("" if self._in_code else "\n") + "".join(self._gap))
            self._gap = []
            if self._in_code:
                self.texts[-1] += end
        self._in_code = True
        is_spaced = "  " in words or "\t" in words
        self._run(indent + words, " ".join(words.split()) if is_spaced else words, box, font)
        if len(words) < len(line):
            self._code_space(line[len(line.rstrip()) :])

    def _code_space(self, space: str) -> None:
        if space:
            self._space()
            self._gap.append(space)

    def _end_code_line(self) -> None:
        """Some highlighters make each line a block, with no line feed."""
        if self._gap[-1:] != ["\n"]:
            self._gap.append("\n")
            self._ended_by_block = True

    def _end_code(self) -> None:
        if self._in_code:
            self.texts[-1] += divide_gap("".join(self._gap))[0]
            self._ends_in_word = not self._gap
        self._gap, self._in_code, self._ended_by_block = [], False, False

    def _run(self, text: str, words: str, box: int, font: _Font) -> None:
        letters: float = len(words)
        if not words.isascii() and len(words.encode()) > 2 * letters:
            letters *= _IDEOGRAPH
        width, height = letters * font.size * font.letter, _LINE * font.size
        self._y, self._margin = self._y + self._margin, 0
        x, y = self._x, self._y
        if x + width <= self._right:
            y = self._advance(width, height)
        else:
            room = max(self._right - self._left, _NARROWEST)
            rest = (x - self._left + width) % room
            lines = round((x - self._left + width - rest) / room)
            y += max(self._line - height, 0)
            self._x, self._y, self._line = self._left + rest, y + lines * height, height
            self._reach = self._right
            x, width, height = self._left, room, (lines + 1) * height
        self.run_rects.extend((x, y, width, height))
        self.run_boxes.append(box)
        self.run_styles.append(font.number)
        self.texts.append(text)
        self._ends_in_word = True

    def _atom(
        self, node: LexborNode, tag: _Tag, own: Attributes, names: str, holder: _Open
    ) -> None:
        kind = int(input_kind(own)) if tag.name == "input" else tag.kind
        width = min(_pixels(own.get("width")) or tag.width, self._right - self._left)
        height = _pixels(own.get("height")) or tag.height
        if self._in_code and self._line and not self._gap:
            self._gap.append(" ")
        self._space()
        box = self._add(node, tag.name, own, names, holder.box, kind, holder.font.link)
        self._y, self._margin = self._y + self._margin, 0
        if self._x + width > self._right:
            self._end_line()
        x = self._x
        self._set_rect(box, x, self._advance(width, height), width, height)

    def _advance(self, width: float, height: float) -> float:
        """Takes room in the open line, and returns where its top is."""
        self._x, self._line = self._x + width, max(self._line, height)
        self._reach = max(self._reach, self._x)
        return self._y + self._line - height


def _pixels(value: str | None) -> int:
    return int(value) if value and len(value) < 5 and value.isdecimal() else 0
