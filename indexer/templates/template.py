"""A template, and what it says of one page's blocks."""

import functools
from dataclasses import dataclass

import numpy as np
import xxhash
from numpy.typing import NDArray

from websim.core.arrays import among
from websim.core.blocks import BlockClass, Region
from websim.core.boxes import Boxes
from websim.core.packing import serialize
from websim.core.tree import Mask
from websim.indexer.classifier.correcting import title_of
from websim.indexer.classifier.drawn import SENTENCE_CHARS
from websim.indexer.classifier.markup import HEADING_TAGS
from websim.indexer.segmentation.layout import Layout
from websim.indexer.templates.paths import Hashes, hash_of, key_of, paths_of

_LEAST_MARKS = 0.6
_HEADING_SIZE, _HEADING_CHARS = 1.2, 150  # of a heading that has no such tag, beside the body
_HEADLINE_CHARS = 35  # a link that is longer names a page, and a shorter one a section


@dataclass(frozen=True)
class Verdict:
    regions: NDArray[np.uint8]  # each block's Region
    key: str = ""  # the same for a site's pages of one layout; empty if the template does not fit

    def name(self, site: str) -> str | None:
        return f"{hash_of(f'{site.casefold()} {self.key}') >> 16:012x}" if self.key else None


@dataclass(frozen=True)
class Template:
    """What is known of the pages of one site that begin alike. All hashes are ascending."""

    design: int
    names: list[str]  # "tag name", for the names that several pages use
    name_counts: list[int]
    marks: Hashes  # paths that nearly every page has
    holders: Hashes  # paths that hold a page's title and content; the deepest names its template
    frames: Hashes
    owns: Hashes  # all in them is content, except for frames and bylines
    bylines: Hashes
    edges: Hashes  # keys of blocks with which many pages begin or end, and which are no content
    longest_line: int  # in a frame, in characters

    @functools.cached_property
    def digest(self) -> int:
        """0 for `NO_TEMPLATE`."""
        return xxhash.xxh3_64_intdigest(serialize(self)) if len(self.owns) else 0

    @functools.cached_property
    def _counts(self) -> dict[str, int]:
        return dict(zip(self.names, self.name_counts, strict=True))

    def judge(self, page: Boxes, boxes: NDArray[np.integer], texts: list[str]) -> Verdict:
        """`boxes` and `texts` are those of the page's blocks."""
        tree, undecided = page.tree, Verdict(np.zeros(len(texts), np.uint8))
        if not (self.digest and texts):
            return undecided
        paths = paths_of(page, self._counts)
        frame, edges = (
            tree.within(among(paths, self.frames))[boxes],
            self._edges(paths[boxes], texts),
        )
        own = tree.within(among(paths, self.owns))[boxes] & ~frame & ~edges
        holds = among(paths, self.holders)
        # A page of a rarer layout lacks the usual marks, and has a holder of its own.
        has_marks = among(self.marks, np.sort(paths)).sum() >= _LEAST_MARKS * len(self.marks)
        if not (own.any() and (has_marks or (holds & ~among(paths, self.marks)).any())):
            return undecided
        regions = np.where(own, Region.OWN, Region.UNKNOWN).astype(np.uint8)
        regions[own & among(paths[boxes], self.bylines)] = Region.BYLINE
        # A page that puts its article where others have a menu must not lose it.
        most = 2 * self.longest_line + SENTENCE_CHARS
        for block in np.flatnonzero(frame).tolist():
            frame[block] = len(texts[block]) <= most or longest_line(texts[block]) <= most
        regions[frame | edges] = Region.FRAME
        holder = paths[np.argmax(tree.depth * holds)]
        return Verdict(regions, f"{self.design} {holder}")

    def _edges(self, paths: Hashes, texts: list[str]) -> Mask:
        found = np.zeros(len(texts), bool)
        for order in (range(len(texts)), range(len(texts))[::-1]):
            for block in order:
                if np.uint64(key_of(paths[block], texts[block])) not in self.edges:
                    break
                found[block] = True
        return found


_NONE: Hashes = np.zeros(0, np.uint64)
NO_TEMPLATE = Template(0, [], [], _NONE, _NONE, _NONE, _NONE, _NONE, _NONE, 0)


def longest_line(text: str) -> int:
    return max(map(len, text.split("\n")))


def classes_by_region(layout: Layout, regions: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """They mean nothing for a block whose region is unknown."""
    body_size = layout.model.runs.font_size[layout.typography.body[0]]
    large = (layout.font_size >= _HEADING_SIZE * body_size) & (layout.chars < _HEADING_CHARS)
    is_heading = layout.in_tag(*HEADING_TAGS) | (large & ~layout.in_tag("p", "li", "td"))
    is_link, is_long = layout.link_share >= 0.5, layout.chars / layout.items > _HEADLINE_CHARS
    classes = np.full(len(layout), BlockClass.OTHERS, np.uint8)
    classes[is_link] = np.where(is_long, BlockClass.LINKS, BlockClass.NAVIGATION)[is_link]
    own = regions == Region.OWN
    classes[own] = np.where(is_heading, BlockClass.HEADING, BlockClass.MAIN_TEXT)[own]
    if not (is_heading & own).any() and (title := title_of(layout, own)) is not None and own[title]:
        classes[title] = BlockClass.HEADING
    classes[regions == Region.BYLINE] = BlockClass.DATE_AUTHORS
    return classes
