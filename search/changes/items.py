"""All that a capture holds, in reading order: its lines, its links and its pictures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from websim.core.addresses import address_of
from websim.core.blocks import BlockClass
from websim.core.boxes import TITLE_SEPARATOR, BoxModel, Kind, Undrawn, to_edges
from websim.core.identity import site_of, without_anchor
from websim.core.kinds import PageKind
from websim.core.packing import unpack
from websim.core.page import Derived, PageInfo
from websim.core.tree import Indexes
from websim.indexer import content
from websim.indexer.derive import stored_blocks
from websim.indexer.rendering.rendered import resolve
from websim.indexer.sources import storage
from websim.indexer.store.reader import Reader
from websim.search.changes.noise import noise_in, without_tokens
from websim.search.changes.phrases import phrase
from websim.search.overlap.difference import Word, words_of
from websim.search.overlap.wording import WORD

Form = Literal["title", "prose", "folded", "row", "code", "link", "picture"]
Rect = tuple[float, float, float, float]

ARTICLE_CHARS = 1000

_RANDOM_FRAGMENT = re.compile(r"#[\da-f]{16,}$")
_SOURCE = "file:///" + "~/" * 16  # deep enough for links that lead out of it
_LONGEST_LABEL = 100  # characters
_BUTTONS = ("submit", "button", "reset")


@dataclass(eq=False, slots=True)
class Item:
    form: Form
    box: int
    text: str  # a line with its line feed; a link's words; a picture's alternative text
    runs: range = range(0)  # those of a line or a link
    target: str = ""  # a link's or a picture's URL
    key: str = ""  # equal for items that are the same, also on another page

    @property
    def is_line(self) -> bool:
        return self.form not in ("link", "picture")


class Items:
    """Of one capture."""

    def __init__(self, reader: Reader, info: PageInfo) -> None:
        self.info, self._reader, self._site = info, reader, site_of(info.url) or info.site
        self.model = unpack(BoxModel, reader.box_model(info.id))

    @cached_property
    def derived(self) -> Derived:
        return self._reader.derived(self.info.id)

    @cached_property
    def bylines(self) -> set[int]:
        """The boxes with the date and authors of a long article. Empty for any other page."""
        if self.derived.kind != PageKind.ARTICLE or len(self.derived.main_text) < ARTICLE_CHARS:
            return set()
        blocks = stored_blocks(self.derived)
        return set(blocks.box[blocks.classes == BlockClass.DATE_AUTHORS].tolist())

    @cached_property
    def screenshot(self) -> bytes:
        return self._reader.screenshot(self.info.id)

    @cached_property
    def all(self) -> list[Item]:
        lines = sorted([*self._lines(), *self._undrawn_lines()], key=lambda line: line.runs.start)
        title = filter(None, TITLE_SEPARATOR.split(self.model.title))
        shown = {line.text.casefold() for line in lines}
        names = [Item("title", 0, f"{n}\n") for n in title if f"{n}\n".casefold() not in shown]
        for line in (*names, *lines):
            line.key = line.text
        return [*names, *lines, *self._links(), *self._pictures()]

    def forget_undrawn(self) -> None:
        """A capture from before format 3 has only the places of its pictures."""
        boxes = self.model.boxes
        shown = np.flatnonzero((boxes.kind == Kind.IMAGE) & boxes.rect[:, 2:].all(1)).tolist()
        blank = [""] * len(shown)
        undrawn = Undrawn(picture_box=shown, picture=blank, digest=blank, alt=blank)
        self.model = replace(self.model, undrawn=undrawn)

    def words(self, line: Item) -> list[Word]:
        """In code, white space counts, and in a table the cell. There nothing is noise."""
        if line.form in ("code", "row"):
            blank = " \n" * (line.form == "row")
            return [Word(word, word.strip(blank)) for word in WORD.findall(line.text)]
        spans = noise_in(line.text, self.info.time, self._names(line))
        words, at = [], 0
        for start, end in spans:
            words += [*words_of(line.text[at:start]), Word(line.text[start:end], "")]
            at = end
        words += words_of(line.text[at:])
        if spans and not any(letter.isalnum() for word in words for letter in word.key):
            return [Word(line.text, "")]
        return words

    def said(self, item: Item) -> str:
        """The same for items that differ only in noise."""
        return without_noise(self.words(item)) if item.is_line else item.key

    def is_on_site(self, target: str) -> bool:
        """The spelling of such a link changes with the site's. That of any other is an edit."""
        host = target.partition("://")[2].partition("/")[0]
        return target.startswith("/") or f".{self._site}:" in f".{host}:"

    def rect(self, item: Item) -> Rect:
        """On the page: x, y, width and height."""
        if not (item.runs and item.is_line):
            x, y, width, height = self.model.boxes.rect[item.box].tolist()
            return x, y, width, height
        edges = to_edges(self.model.runs.rect[item.runs.start : item.runs.stop])
        (left, top), (right, bottom) = edges[:, :2].min(0).tolist(), edges[:, 2:].max(0).tolist()
        return left, top, right - left, bottom - top

    def _names(self, line: Item) -> str:
        """Those of the boxes in it, of the two around it, and its label."""
        boxes, inside = self.model.boxes, self.model.runs.box[line.runs.start : line.runs.stop]
        numbers = {line.box, int(boxes.tree.up[line.box]), *inside.tolist()}
        label = "".join(self.model.runs.text[max(line.runs.start - 1, 0) : line.runs.start])
        is_labelled = phrase("label").fullmatch(label.strip(" :\n"))  # as in a list of terms
        is_stamp = is_labelled or line.box in self.bylines
        return " ".join(boxes.names[box] for box in numbers) + " updated" * bool(is_stamp)

    def _lines(self) -> Iterator[Item]:
        model = self.model
        texts, container = model.runs.text, model.boxes.container[model.runs.box]
        for unit, runs in content.passages(model, np.ones(len(texts), bool), container):
            start, stop = int(runs[0]), int(runs[-1]) + 1
            if unit and model.boxes.tag[unit] == "tr":
                row = "\t".join(content.cells(model, unit, runs, content.joined)).rstrip()
                yield Item("row", unit, f"{row}\n", range(start, stop))
                continue
            for end in range(start + 1, stop + 1):
                if end == stop or texts[end - 1][-1] == "\n" or container[end] != container[start]:
                    text = "".join(texts[start:end])
                    text = text.rstrip() if unit else " ".join(text.split())
                    form: Form = "code" if unit else "prose"
                    yield Item(form, int(container[start]), f"{text}\n", range(start, end))
                    start = end

    def _undrawn_lines(self) -> Iterator[Item]:
        """Each is placed after the text of its box."""
        undrawn, fields = self.model.undrawn, self.model.fields
        captions = zip(fields.box, fields.label, fields.type, strict=True)
        found = [(box, label) for box, label, type_ in captions if label and type_ in _BUTTONS]
        struck = np.flatnonzero(self.model.boxes.tagged("del", "s", "strike")).tolist()
        found += [(box, "(struck out)") for box in struck if self._runs_in(box)]
        folded = zip(undrawn.folded_box, undrawn.folded, strict=True)
        for number, (box, text) in enumerate((*found, *folded)):
            place = self._runs_in(box).stop
            form: Form = "prose" if number < len(found) else "folded"
            yield Item(form, box, f"{text}\n", range(place, place))

    def _links(self) -> Iterator[Item]:
        model, undrawn, here = self.model, self.model.undrawn, self._location()
        base, own = (undrawn.base and resolve(here, undrawn.base)) or here, _portable(here)
        has_picture = model.boxes.tree.totals(model.boxes.kind >= Kind.IMAGE) > 0
        if "redirected" in self.info.flags and undrawn.base:
            yield Item("link", 0, "The page sends its visitors on", range(0), _portable(base), "#")
        for box, written in zip(undrawn.link_box, undrawn.link, strict=True):
            target = _portable(without_tokens(resolve(base, written) or written))
            key, runs = _RANDOM_FRAGMENT.sub("", target), self._runs_in(box)
            key = address_of(key) if self.is_on_site(key) else key
            is_here = without_anchor(key) == address_of(own)
            if (runs or has_picture[box] or model.boxes.tag[box] == "map") and not is_here:
                is_form = model.boxes.tag[box] == "form"
                words = "" if is_form else "".join(model.runs.text[runs.start : runs.stop])
                yield Item("link", box, " ".join(words.split())[:_LONGEST_LABEL], runs, target, key)

    def _pictures(self) -> Iterator[Item]:
        undrawn = self.model.undrawn
        columns = undrawn.picture_box, undrawn.picture, undrawn.digest, undrawn.alt
        for box, url, digest, alt in zip(*columns, strict=True):
            url = without_tokens(url, is_picture=self.model.boxes.kind[box] != Kind.FRAME)
            yield Item("picture", box, alt, target=url, key=digest or address_of(url))

    def _location(self) -> str:
        """A file goes by its path in its source, so that two folders agree."""
        url = self.info.url
        if not url.startswith("file:"):
            return url
        root = storage.folder_url(self.info.source)
        return _SOURCE + (url.removeprefix(root) if url.startswith(root) else storage.name_of(url))

    def _runs_in(self, box: int) -> range:
        return range(*self._run_spans[box])

    @cached_property
    def _run_spans(self) -> list[list[int]]:
        """For each box, its first run and the one after its last."""
        tree, boxes = self.model.boxes.tree, self.model.runs.box
        # A run of a box may follow those of its children, but never those of a later subtree.
        first: Indexes = np.maximum.accumulate(boxes).searchsorted(np.arange(len(tree)))
        count = tree.totals_at(boxes, np.ones(len(boxes))).astype(np.intp)
        spans: list[list[int]] = np.stack([first, first + count], axis=1).tolist()
        return spans


def without_noise(words: list[Word]) -> str:
    return " ".join(word.key for word in words if word.key)


def _portable(url: str) -> str:
    """For a file, its path from the top of its source."""
    if not url.startswith("file:"):
        return url
    return "/" + url.removeprefix("file:///").lstrip("~/")
