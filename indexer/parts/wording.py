"""The text of a part: what it shows, and what its fields ask for."""

import re
from collections.abc import Iterator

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
# A field's purpose, guessed from its name and label as a browser's autofill does. The first match
# counts. Programmers name fields in English on pages in most languages.
_PURPOSE_WORDS = {
    "search": r"search|query|keyword|^\W*(q|s|k|kw)\b|find|such|busca|cherch|cerca|zoek"
    r"|поиск|搜索|検索",
    "captcha": r"captcha|verif|security|\bcode\b",
    "username": r"user|log ?in|log ?on|nick|account|\buid\b|логин|usuario|benutzer|pseudo|用户",
    "email": r"mail|correo|courriel|почт|邮箱|メール",
    "subject": r"subject|topic|title|website|\burl\b|betreff|asunto|тема",
    "address": r"phone|\btel|mobile|address|street|city|zip|post ?(al|code)|company|country",
    "name": r"name|author|\bnom|имя|姓名",
}
PURPOSES = (*_PURPOSE_WORDS, "other")
_PURPOSE_PATTERNS = [re.compile(pattern, re.IGNORECASE) for pattern in _PURPOSE_WORDS.values()]


class Wording:
    def __init__(self, marks: Marks) -> None:
        self._marks = marks
        self._field_of = {box: field for field, box in enumerate(marks.model.fields.box)}

    def shown(self, marks: Indexes) -> str:
        """The text that a visitor reads, and then the placeholders and the captions of buttons."""
        fields, text = self._marks.model.fields, self._marks.text(marks)
        for box, kind in self._controls(marks):
            if (field := self._field_of.get(box)) is not None:
                prompt = fields.label[field] if kind == Mark.BUTTON else fields.placeholder[field]
                text += f" {prompt}" if prompt else ""
        return text.lstrip()

    def purpose(self, box: int) -> int:
        """What a text field asks for, as an index into `PURPOSES`."""
        words = f"{self._name(box)} {self._prompt(box)}"
        matches = (i for i, pattern in enumerate(_PURPOSE_PATTERNS) if pattern.search(words))
        return next(matches, PURPOSES.index("other"))

    def _name(self, box: int) -> str:
        """What the markup calls a control, as words."""
        fields, field = self._marks.model.fields, self._field_of.get(box)
        if field is None:
            return _NAME_BREAK.sub(" ", self._marks.model.boxes.names[box])
        kind = "" if fields.type[field] in ("text", "submit") else fields.type[field]
        return _NAME_BREAK.sub(" ", f"{fields.name[field]} {fields.autocomplete[field]} {kind}")

    def _prompt(self, box: int) -> str:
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
            prompt_class = BlockClass.HEADING if kind == Mark.BUTTON else BlockClass.MAIN_TEXT
            texts[prompt_class] += f" {self._prompt(box)}"
            texts[BlockClass.MAIN_TEXT] += f" {self._name(box)}"
        return count_terms(texts, _LANGUAGE)

    def _controls(self, marks: Indexes) -> Iterator[tuple[int, int]]:
        controls = marks[self._marks.kind[marks] >= Mark.BUTTON]
        return zip(self._marks.box[controls].tolist(), self._marks.kind[controls], strict=True)
