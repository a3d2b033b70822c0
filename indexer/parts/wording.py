"""The text of a part: what it shows, and what its fields ask for."""

import re

from websim.core.blocks import BlockClass
from websim.core.page import TermCounts
from websim.core.tree import Indexes
from websim.indexer.parts.marks import Mark, Marks
from websim.indexer.vectors.terms import count_terms

_MOST_CHARS = 3000
# A part is too short to show its language, and the page's would make its terms depend on the page.
_LANGUAGE = "en"
# Every part holds this term, so that parts with no word in common are still ranked by their look.
_COMMON_TERM = "part"
_NAME_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\d_]+")


class Wording:
    def __init__(self, marks: Marks, text_version: int) -> None:
        self._marks, self._version = marks, text_version
        self._field_of = {box: field for field, box in enumerate(marks.model.fields.box)}

    def shown(self, marks: Indexes) -> str:
        """The text that a visitor reads, and then the placeholders and the captions of buttons."""
        fields, text = self._marks.model.fields, self._marks.text(marks)
        for box, kind in self._controls(marks):
            if (field := self._field_of.get(box)) is not None:
                prompt = fields.label[field] if kind == Mark.BUTTON else fields.placeholder[field]
                text += f" {prompt}" if prompt else ""
        return text.lstrip()

    def name(self, box: int) -> str:
        """What the markup calls a control, as words."""
        fields, field = self._marks.model.fields, self._field_of.get(box)
        if field is None:
            return _NAME_BREAK.sub(" ", self._marks.model.boxes.names[box])
        kind = "" if fields.type[field] in ("text", "submit") else fields.type[field]
        return _NAME_BREAK.sub(" ", f"{fields.name[field]} {fields.autocomplete[field]} {kind}")

    def prompt(self, box: int) -> str:
        """A control's label and placeholder, or a button's caption."""
        fields, field = self._marks.model.fields, self._field_of.get(box)
        if field is None:
            return self._marks.text(self._marks.of_box(box))
        return f"{fields.label[field]} {fields.placeholder[field]}".strip()

    def counts(self, marks: Indexes) -> TermCounts:
        texts = [""] * len(BlockClass)
        texts[BlockClass.MAIN_TEXT] = self._marks.text(marks)[:_MOST_CHARS]
        texts[BlockClass.LINKS] = _COMMON_TERM
        for box, kind in self._controls(marks):
            prompt = self.prompt(box)
            texts[BlockClass.HEADING if kind == Mark.BUTTON else BlockClass.MAIN_TEXT] += (
                f" {prompt}"
            )
            texts[BlockClass.MAIN_TEXT] += f" {self.name(box)}"
        return count_terms(texts, _LANGUAGE)

    def _controls(self, marks: Indexes) -> list[tuple[int, int]]:
        controls = marks[self._marks.kind[marks] >= Mark.BUTTON]
        return list(
            zip(self._marks.box[controls].tolist(), self._marks.kind[controls], strict=True)
        )
