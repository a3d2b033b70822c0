"""A page's headline, its main text as runs of words, and how far two pages overlap."""

import re
from functools import cached_property

import numpy as np
import xxhash
from numpy.typing import NDArray

from websim.core.addresses import without_tracking
from websim.core.arrays import among, once_each
from websim.core.blocks import BlockClass
from websim.core.boxes import BoxModel
from websim.core.packing import unpack
from websim.core.page import PageInfo
from websim.indexer.derive import stored_blocks
from websim.indexer.store.reader import Reader
from websim.indexer.store.records import text_bytes
from websim.indexer.vectors.languages import function_words
from websim.indexer.vectors.words import split_words

Hashes = NDArray[np.uint64]

MIXER = np.uint64(0x9E3779B97F4A7C15)
_RUN = 4  # words
_TITLE_SEPARATOR = re.compile(r" [-|–—·»] ")
_SAME_FRAME, _SAME_MARKUP = 0.5, 0.7  # Jaccard indexes of two pages of one template


class PageText:
    """Each part is worked out when it is first needed."""

    def __init__(self, reader: Reader, info: PageInfo) -> None:
        self._reader, self.info = reader, info
        self.derived = reader.derived(info.id)
        self.blocks = stored_blocks(self.derived)
        # Its main text is then all that it shows, mostly menus.
        self.lacks_content = "no_content_block" in self.derived.flags
        self.title, *rest = _TITLE_SEPARATOR.split(info.title)
        self.site_name = rest[-1] if rest else None

    @cached_property
    def words(self) -> list[str]:
        return split_words(self.derived.main_text)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def runs(self) -> Hashes:
        """A hash for the run that starts at each word. Fewer words than a run make one."""
        encoded = text_bytes(" ".join(self.words)).split()
        hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, encoded), np.uint64, len(encoded))
        length = min(_RUN, len(hashes))
        runs = np.zeros(len(hashes) - length + bool(length), np.uint64)
        for offset in range(length):
            runs = (runs + hashes[offset : offset + len(runs)]) * MIXER
        return runs

    @cached_property
    def distinct_runs(self) -> Hashes:
        return once_each(self.runs)

    @cached_property
    def headline_block(self) -> int | None:
        """Of the first headings, the one most like the title. A site's name can be one too."""
        headings = np.flatnonzero(self.blocks.classes == BlockClass.HEADING)[:3].tolist()
        if len(headings) < 2:
            return int(headings[0]) if headings else None
        title = set(split_words(self.title))
        likeness = [_jaccard(title, set(split_words(self.blocks.text[at]))) for at in headings]
        return int(headings[likeness.index(max(likeness))])

    @cached_property
    def headline(self) -> str:
        return self.title if self.headline_block is None else self.blocks.text[self.headline_block]

    @cached_property
    def subject(self) -> frozenset[str]:
        """The words of its headline that name something."""
        return frozenset(split_words(self.headline)) - function_words(self.derived.language)

    @property
    def is_about_subject(self) -> bool:
        """A notice that stands under many headlines, such as that of a paywall, is not."""
        return 2 * len(self.subject & self.vocabulary) >= len(self.subject)

    def share_in(self, other: "PageText") -> float:
        """The share of its words that lie in a run which `other` has too."""
        if self.derived.main_text == other.derived.main_text:
            return 1.0
        if not (self.words and other.words):
            return 0.0
        shared = among(self.runs, other.distinct_runs)
        return float(np.convolve(shared, np.ones(min(_RUN, len(self.words)), np.bool_)).mean())

    def overlaps(self, original: "PageText", least: float) -> bool:
        """Whether it is on the same subject, and `original` has that share of its text."""
        if self.lacks_content or original.lacks_content:
            return self.is_same_file(original)
        if self.share_in(original) < least:
            return False
        # A page that holds many others, such as a blog's front page, stands for none of them.
        back = original.share_in(self)
        ours, theirs = self.subject - original.subject, original.subject - self.subject
        if not (ours and theirs):
            return back >= least / 2
        if back < least:
            return False
        # Two headlines in one template: what they share may be the template's own wording.
        return not self.shares_template(original) or (
            self.is_about_subject
            and not any(map(str.isdigit, ours))
            and ours & self.vocabulary <= original.vocabulary
        )

    def is_same_file(self, other: "PageText") -> bool:
        """Pages without content may differ in a picture alone, so equal words are not enough."""
        same_origin = self.info.digest == other.info.digest or self._path == other._path
        return same_origin and self.blocks.text == other.blocks.text

    def leads_to(self, other: "PageText") -> bool:
        """Whether its URL has redirected to the other's, or is that with a tracking parameter."""
        url, goal = self.info.url, other.info.url
        if url != goal and without_tracking(url) == goal:
            return True
        return any(problem.target == goal for problem in self._reader.catalog.problems(url))

    def shares_template(self, other: "PageText") -> bool:
        """A site's frame can be translated, and its markup then still tells."""
        if _jaccard(self._frame, other._frame) >= _SAME_FRAME:
            return True
        same_site = self.info.site == other.info.site
        return same_site and _jaccard(self._markup, other._markup) >= _SAME_MARKUP

    @cached_property
    def _frame(self) -> set[str]:
        others = np.flatnonzero(self.blocks.classes > BlockClass.MAIN_TEXT)
        return set(split_words("\n".join(self.blocks.text[at] for at in others)))

    @cached_property
    def _markup(self) -> set[str]:
        boxes = unpack(BoxModel, self._reader.box_model(self.info.id)).boxes
        return {*boxes.tag, *boxes.names}

    @property
    def _path(self) -> tuple[str, str]:
        address = without_tracking(self.info.url).split("/", 3)[-1]
        return self.info.site, address.removesuffix("/")


def _jaccard(a: set[str], b: set[str]) -> float:
    return len(a & b) / max(len(a | b), 1)
