"""The pages that a template is learnt from, and sums over their regions."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from websim.core.arrays import among
from websim.core.blocks import BlockClass
from websim.core.tree import Mask
from websim.indexer.classifier.correcting import price_after, title_of
from websim.indexer.classifier.drawn import SENTENCE_CHARS
from websim.indexer.segmentation.layout import Layout
from websim.indexer.templates.paths import Hashes, NameCounts, key_of, paths_of

Classified = tuple[Layout, NDArray[np.uint8]]  # with the classifier's classes
Floats = NDArray[np.float64]

FEWEST_PAGES = 3  # that must show a name, a region or a text for anything to be learnt of it
_REPEATED_WEIGHT = 0.05  # of content that other pages have too, in finding the own region
_LISTED_ITEMS, _INTRODUCTION_CHARS = 3, 600


class SamplePage:
    """Its arrays have a value for each block, and its methods give one for each region."""

    def __init__(self, classified: Classified, paths: Hashes, varies: Floats) -> None:
        self.layout, self.classes = layout, classes = classified
        self.paths = paths  # of the boxes
        self.regions, self.first_box, self._of_box = np.unique(paths, True, True)
        self.keys = [*map(key_of, paths[layout.container], layout.blocks.text)]
        self.varies = varies  # the share of the text that few other pages have in that place
        self.is_content = classes <= BlockClass.MAIN_TEXT
        self.is_prose = layout.chars / layout.items >= SENTENCE_CHARS
        self.is_byline = (classes == BlockClass.DATE_AUTHORS) & ~layout.in_tag("td", "dd")
        self.anchors = np.zeros(len(layout), bool)  # what the own region has to hold
        if (title := title_of(layout, self.is_content)) is not None:
            self.anchors[[title, *(price := price_after(layout, title))]] = True
            self.anchors &= self.varies > 0
            if not price and layout.chars @ self.is_content < _INTRODUCTION_CHARS:
                self._take_list_after(title)
        weight = layout.chars * (self.varies + _REPEATED_WEIGHT)
        self.mass = weight * (self.is_content & ~self.anchors)

    def _take_list_after(self, title: int) -> None:
        """A list that is longer than its introduction is what the page is for."""
        layout, own = self.layout, self.layout.chars * self.varies
        listed = (np.arange(len(layout)) > title) & ~self.is_content & (self.varies > 0.5)
        listed &= ~layout.in_tag("nav", "aside", "footer") & (layout.link_share > 0.3)
        stretch = np.cumsum(~listed & ~np.roll(listed, 1))  # a date may stand between two items
        listed &= stretch == np.bincount(stretch, own * listed).argmax()
        if own @ listed > own @ self.is_content and layout.items @ listed >= _LISTED_ITEMS:
            self.is_content = self.is_content | listed

    def within(self, paths: Hashes) -> Mask:
        """For each block."""
        return self.layout.tree.within(among(self.paths, paths))[self.layout.container]

    def sums(self, values: Floats | Mask) -> Floats:
        in_box = self.layout.tree.totals_at(self.layout.container, values)
        return np.asarray(np.bincount(self._of_box, in_box), np.float64)

    def share(self, values: Floats | Mask) -> Floats:
        """The mean over the region's characters."""
        chars = self.layout.chars
        return np.asarray(self.sums(values * chars) / self.sums(chars).clip(1))

    def share_in_own_lines(self, values: Mask) -> Floats:
        """As `share`, without the blocks of the regions within."""
        region, chars = self._of_box[self.layout.container], self.layout.chars
        chosen, whole = (np.bincount(region, w, len(self.regions)) for w in (values * chars, chars))
        return np.asarray(chosen / whole.clip(1))

    def count(self, boxes: Mask) -> Floats:
        return np.asarray(np.bincount(self._of_box, boxes), np.float64)

    def any_box(self, boxes: Mask) -> Mask:
        return self.count(boxes) > 0


def sample_pages(sample: Sequence[Classified], names: NameCounts) -> list[SamplePage]:
    """A line is repeated only within its region, since a page's title is a link on others."""
    paths = [paths_of(layout.model.boxes, names) for layout, _ in sample]
    pages = [
        [
            [(path, line) for line in text.split("\n")]
            for path, text in zip(own[layout.container].tolist(), layout.blocks.text, strict=True)
        ]
        for own, (layout, _) in zip(paths, sample, strict=True)
    ]
    counts = Counter(line for blocks in pages for line in set().union(*blocks))
    few = max(2, len(sample) / 4)

    def varies(lines: list[tuple[int, str]]) -> float:
        own = sum(len(line[1]) + 1 for line in lines if counts[line] < few)
        return own / sum(len(line[1]) + 1 for line in lines)

    return [
        SamplePage(classified, own, np.array([*map(varies, blocks)]))
        for classified, own, blocks in zip(sample, paths, pages, strict=True)
    ]


class Regions:
    """The regions that hold text on enough pages."""

    def __init__(self, pages: Sequence[SamplePage]) -> None:
        self._pages = pages
        self._shown = [page.sums(page.layout.chars) > 0 for page in pages]
        shown = self._joined(lambda page: page.regions)
        paths, first, self._row, support = np.unique(shown, True, True, True)
        parents = self._joined(lambda page: page.paths[page.layout.tree.up[page.first_box]])
        self._kept = support >= FEWEST_PAGES
        self.paths: Hashes = paths[self._kept]
        self.support = support[self._kept]  # how many pages have each
        self.of_parent = support[paths.searchsorted(parents[first])][self._kept]

    def mean(self, of_page: Callable[[SamplePage], Floats | Mask]) -> Floats:
        """Over the pages that have the region, so that no long page outvotes the others."""
        return np.asarray(np.bincount(self._row, self._joined(of_page))[self._kept] / self.support)

    def outermost(self, chosen: Mask) -> Mask:
        paths = self.paths[chosen]
        return self.mean(lambda p: p.any_box(p.layout.tree.outermost(among(p.paths, paths)))) > 0

    def _joined(self, of_page: Callable[[SamplePage], NDArray[Any]]) -> NDArray[Any]:
        pairs = zip(self._pages, self._shown, strict=True)
        return np.concatenate([of_page(page)[shown] for page, shown in pairs])
