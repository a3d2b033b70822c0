"""The text of a part: what it shows, and for a form what it asks for and what it is for."""

import functools
import math
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from websim.core.blocks import BlockClass
from websim.core.page import TermCounts
from websim.core.tree import Indexes
from websim.indexer.classifier.markup import HEADING_TAGS
from websim.indexer.parts.marks import Mark, Marks
from websim.indexer.parts.tasks import purpose_of, tasks_of
from websim.indexer.vectors.terms import count_terms

_MOST_CHARS, _LONGEST_SHOWN = 3000, 300
# A part is too short to show its language, and the page's would make its terms depend on the page.
_LANGUAGE = "en"
# Every part holds this term, so that parts with no word in common are still ranked by their look.
_COMMON_TERM = "part"
_NAME_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\d_]+")
_HOST = re.compile(r"^(\w+:)?//[^/]*")
_HEADING_CHARS = 100
_LEAD_CHARS = 300  # the most text that introduces a form
# A form's task counts so often for each root of its number of words. Its share of the text vector
# is then about the same in a search box and in a long form.
_TASK_COUNT = 2.5


@dataclass(frozen=True)
class Control:
    kind: Mark
    name: str  # what the markup calls it, as words
    prompts: tuple[str, ...]  # its label and placeholder, or a button's caption
    purpose: str  # what a field asks for


@dataclass(frozen=True)
class Wording:
    shown: str  # for a person to know the part by
    counts: TermCounts
    purposes: Counter[str]  # of a form's fields


class Wordings:
    """Reads the parts of one page. Each is given as its marks."""

    def __init__(self, marks: Marks) -> None:
        self._marks, model, undrawn = marks, marks.model, marks.model.undrawn
        self._field_of = {box: field for field, box in enumerate(model.fields.box)}
        self._target_of = dict(zip(undrawn.link_box, undrawn.link, strict=True))
        self._alt_of = dict(zip(undrawn.picture_box, undrawn.alt, strict=True))
        self._control = functools.cache(self._read_control)  # parts lie in one another
        is_short = (marks.chars_in > 0) & (marks.chars_in <= _HEADING_CHARS)
        self._headings = np.flatnonzero(model.boxes.tagged(*HEADING_TAGS, "legend") & is_short)

    def of(self, part: Indexes, is_form: bool) -> Wording:
        marks = self._marks
        text, own = marks.text(part)[:_MOST_CHARS], part[marks.kind[part] >= Mark.BUTTON].tolist()
        controls = list(map(self._control, own))
        buttons = [control for control in controls if control.kind == Mark.BUTTON]
        fields = [control for control in controls if control.kind != Mark.BUTTON]
        words = f"{text} {_prompts(fields)} {_names(controls)}"
        heading, tasks, purposes = "", {}, Counter[str]()
        if is_form and controls:
            heading = self._heading(own[0])
            purposes.update(field.purpose for field in fields)
            # Its links lead to other tasks, such as "Forgot your password?"
            unlinked = marks.text(part[~marks.model.boxes.link[marks.box[part]]])
            tasks = tasks_of(
                purposes,
                buttons=f"{_prompts(buttons)} {_names(buttons)}",
                markup=self._markup(part, own[0]),
                heading=heading,
                text=f"{unlinked[:_LEAD_CHARS]} {_prompts(fields)} {_names(fields)}",
            )
        count = _TASK_COUNT * math.sqrt(len(words.split()) + 4)
        named = "".join(f" {task}" * round(count * chance) for task, chance in tasks.items())
        texts = [""] * len(BlockClass)
        texts[BlockClass.HEADING] = _prompts(buttons) + named
        texts[BlockClass.MAIN_TEXT] = f"{heading} {words}".lstrip()
        texts[BlockClass.LINKS] = _COMMON_TERM
        shown = _shown(heading, text, controls) or self._unseen_words(part, controls)
        return Wording(shown[:_LONGEST_SHOWN], count_terms(texts, _LANGUAGE), purposes)

    def _read_control(self, mark: int) -> Control:
        marks, fields = self._marks, self._marks.model.fields
        box, kind = int(marks.box[mark]), Mark(marks.kind[mark])
        name, prompts = marks.model.boxes.names[box], [marks.text(marks.of_box(box))]
        if (field := self._field_of.get(box)) is not None:
            is_telling = kind in (Mark.LINE, Mark.PASSWORD) and fields.type[field] != "text"
            own_type = fields.type[field] if is_telling else ""
            name = f"{fields.name[field]} {fields.autocomplete[field]} {own_type}"
            prompts = [fields.label[field], fields.placeholder[field]]
        name = _NAME_BREAK.sub(" ", name)
        purpose = purpose_of(kind, " ".join([name, *prompts, marks.model.boxes.names[box]]))
        return Control(kind, name, tuple(prompts), purpose)

    def _heading(self, control: int) -> str:
        """The last heading before a form's first control, in the form or shortly before it."""
        marks = self._marks
        if not (before := self._headings.searchsorted(marks.box[control])):
            return ""
        heading = marks.of_box(self._headings[before - 1])
        between = slice(heading[-1] + 1, control)
        is_near = marks.chars[between].sum() <= _LEAD_CHARS
        return marks.text(heading) if is_near and (marks.kind[between] <= Mark.BUTTON).all() else ""

    def _markup(self, form: Indexes, control: int) -> str:
        """The names of the elements that hold a control and little besides its form, and the path
        that the form is sent to."""
        marks, boxes = self._marks, self._marks.model.boxes
        fields, chars = (marks.kind[form] > Mark.BUTTON).sum(), marks.chars[form].sum()
        box, words = int(boxes.parent[marks.box[control]]), list[str]()
        while box > 0 and marks.fields_in[box] <= fields:
            if marks.chars_in[box] > chars + _LEAD_CHARS:
                break
            words += boxes.names[box], _HOST.sub("", self._target_of.get(box, ""))
            box = int(boxes.parent[box])
        return " ".join(words)

    def _unseen_words(self, part: Indexes, controls: list[Control]) -> str:
        """For a part that shows no text: what its pictures and controls are called."""
        alts = (self._alt_of.get(box, "") for box in self._marks.box[part].tolist())
        return " ".join(" ".join([*alts, _names(controls)]).split())


def _shown(heading: str, text: str, controls: list[Control]) -> str:
    """The text that a visitor reads, with the heading and those prompts that it lacks."""
    shown = text if heading in text else f"{heading} {text}".rstrip()
    for prompt in (prompt for control in controls for prompt in control.prompts):
        if len(shown) < _LONGEST_SHOWN and prompt not in shown:
            shown += f" {prompt}"
    return shown.strip()


def _prompts(controls: list[Control]) -> str:
    return " ".join(prompt for control in controls for prompt in control.prompts)


def _names(controls: list[Control]) -> str:
    return " ".join(control.name for control in controls)
