"""A page's content as Markdown, in which the page's own text stays text."""

import itertools
import re

import numpy as np

from websim.core.blocks import BlockClass
from websim.core.boxes import BoxModel
from websim.core.packing import unpack
from websim.core.page import Derived
from websim.core.tree import Indexes, Mask
from websim.indexer import content
from websim.indexer.classifier.markup import HEADING_TAGS
from websim.indexer.derive import stored_blocks
from websim.indexer.segmentation.layout import Layout
from websim.indexer.vectors.text import content_blocks

_SIGN = re.compile(r"[\\`*\[\]<|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_OPENING = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[-+#>=]))")
_TICKS = re.compile("`+")
_CODE_TAGS = ("code", "tt", "kbd", "samp")
_DEEPEST = 8  # lists and quotations within one another


def markdown_of(derived: Derived, box_model: bytes) -> str:
    """With the title. Links keep their words, and pictures are left out."""
    layout = Layout(unpack(BoxModel, box_model))
    if not (derived.main_text or any(map(str.isalnum, "".join(layout.model.runs.text)))):
        return ""
    blocks = stored_blocks(derived)
    chosen = content_blocks(layout, blocks.classes, blocks.regions)
    return _Writer(layout, blocks.classes == BlockClass.HEADING).write(chosen[layout.of_run])


class _Writer:
    def __init__(self, layout: Layout, headings: Mask) -> None:
        self._model = model = layout.model
        self._tags, self._tree = model.boxes.tag, layout.tree
        self._is_heading = headings[layout.of_run]
        self._container = model.boxes.container[model.runs.box]
        self._paragraph = self._container * len(layout) + layout.of_run
        self._heading = self._tree.nearest(layout.tagged(*HEADING_TAGS))
        self._nesting = self._tree.nearest(layout.tagged("li", "blockquote"))
        self._table = self._tree.nearest(layout.tagged("table"))
        in_code = self._tree.within(layout.tagged(*_CODE_TAGS))
        in_bold = self._tree.within(layout.tagged("b", "strong"))
        marks = np.where(in_code, "`", np.where(in_bold, "**", ""))
        self._mark: list[str] = marks[model.runs.box].tolist()
        self._bullets: dict[int, str] = {}  # of the items that have begun
        self._counts: dict[int, int] = {}  # of each list's items

    def write(self, chosen: Mask) -> str:
        def table_or_place(entry: tuple[int, tuple[int, Indexes]]) -> int:
            place, (unit, _) = entry
            return -1 - self._table[unit] if self._tags[unit] == "tr" else place

        found = enumerate(content.passages(self._model, chosen, self._paragraph))
        written: list[str] = []
        for key, entries in itertools.groupby(found, table_or_place):
            group = [passage for _, passage in entries]
            unit, runs = group[0]
            if key < 0:
                text = self._rows(group)
            else:
                text = self._code(runs) if unit else self._prose(runs, not written)
            written.append(self._nested(text, unit or int(self._container[runs[0]])))
        return "\n\n".join(written)

    def _prose(self, runs: Indexes, is_first: bool) -> str:
        box = int(self._container[runs[0]])
        if self._is_heading[runs[0]] or self._heading[box]:
            tag = self._tags[self._heading[box]]
            rank = int(tag[1]) if tag in HEADING_TAGS else 2 - is_first
            return f"{'#' * rank} {self._inline(self._model, runs).replace('#', '&#35;')}"
        text = _OPENING.sub(r"\1\\", self._inline(self._model, runs))
        return f"**{text}**" if self._tags[box] == "dt" and "**" not in text else text

    def _inline(self, model: BoxModel, runs: Indexes) -> str:
        text = ""
        for mark, alike in itertools.groupby(runs.tolist(), self._mark.__getitem__):
            own = np.array(list(alike))
            words = content.joined(model, own)
            if mark == "`":
                fence, pad = _fence(words, 1), " " * ("`" in words)
                text += f"{fence}{pad}{words}{pad}{fence}"
            else:
                text += mark + _SIGN.sub(r"\\\g<0>", words) + mark
            is_apart = (
                own[-1] < runs[-1] and self._container[own[-1]] != self._container[own[-1] + 1]
            )
            text += " " * bool(model.runs.text[own[-1]][-1].isspace() or is_apart)
        return text.strip()

    def _code(self, runs: Indexes) -> str:
        text = content.code(self._model, runs)
        return f"{_fence(text, 3)}\n{text}\n{_fence(text, 3)}"

    def _rows(self, rows: list[tuple[int, Indexes]]) -> str:
        table = [content.cells(self._model, row, runs, self._inline) for row, runs in rows]
        width = max(map(len, table))
        first = rows[0][0]
        if "td" in self._tags[first : self._tree.end[first]]:  # Markdown demands a header
            table.insert(0, [])
        table.insert(1, ["---"] * width)
        escaped = ([re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row] for row in table)
        return "\n".join(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in escaped)

    def _nested(self, text: str, box: int) -> str:
        """With the bullets, indents and quotation marks of the boxes around it."""
        lines, box = text.split("\n"), int(self._nesting[box])
        for _ in range(_DEEPEST):
            if not box:
                break
            first = rest = "> "
            if self._tags[box] == "li":
                is_new = box not in self._bullets
                rest = " " * len(bullet := self._bullet(box))
                first = bullet if is_new else rest
            lines = [first + lines[0], *((rest + line).rstrip() for line in lines[1:])]
            box = int(self._nesting[self._tree.up[box]])
        return "\n".join(lines)

    def _bullet(self, item: int) -> str:
        if item not in self._bullets:
            parent = int(self._tree.up[item])
            self._counts[parent] = number = self._counts.get(parent, 0) + 1
            self._bullets[item] = f"{number}. " if self._tags[parent] == "ol" else "- "
        return self._bullets[item]


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in _TICKS.findall(text))])
