"""Learns a template from a few pages, and from what the classifier made of each.

The constants were tuned on the training manuals, and on news sites with two pages or more.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from websim.core.arrays import among
from websim.core.blocks import Region
from websim.core.boxes import Kind
from websim.core.tree import Mask
from websim.indexer.templates.paths import Hashes, count_names
from websim.indexer.templates.sample import (
    FEWEST_PAGES,
    Classified,
    Floats,
    Regions,
    SamplePage,
    sample_pages,
)
from websim.indexer.templates.template import NO_TEMPLATE, Template, longest_line

_NAMED_PAGES, _USUAL_PAGES = 0.2, 0.75  # shares of all pages
_HELD, _HOLDING_PAGES = 0.85, 0.75  # a holder has this share of the content on that of its pages
_OUTER_CONTENT, _INNER_CONTENT = 0.5, 0.2  # the most of a frame's text that may seem the page's own
_INNER_PAGES = 0.5
_FRAME_PROSE = 150  # characters of a page's own prose that the classifier may find in a frame
_SHARED_CHARS = 40  # of the frame's text; even unrelated pages share a "Home" or a "Contact"
_MOST_STRAY = 0.1  # of an own region's text
_TEXT_TAGS = ("p", "pre", "h1", "h2", "h3")
_ITEM_TAGS = ("p", "pre", "li", "dt", "dd", "tr", "tbody", "thead", "caption")


def learn(design: int, sample: Sequence[Classified]) -> Template:
    """`NO_TEMPLATE` if the pages share none. They are different pages, and each has a block."""
    if len(sample) < FEWEST_PAGES:
        return NO_TEMPLATE
    counts = count_names([layout.model.boxes for layout, _ in sample])
    least = max(FEWEST_PAGES, _NAMED_PAGES * len(sample))
    names = {name: counts[name] for name in sorted(counts) if counts[name] >= least}
    pages = sample_pages(sample, names)
    regions = Regions(pages)

    holds = regions.mean(_holds) >= _HOLDING_PAGES
    frames = _frames(regions, regions.paths[holds])
    edges = _edges(pages)
    is_inner = regions.mean(lambda page: page.any_box(page.layout.tagged("html", "body"))) == 0
    is_usual = regions.support >= _USUAL_PAGES * len(pages)
    template = Template(
        design=design,
        names=list(names),
        name_counts=list(names.values()),
        marks=regions.paths[is_usual & (frames | holds) & is_inner],
        holders=regions.paths[holds & is_inner],
        frames=regions.paths[frames],
        owns=regions.paths[_owns(regions, holds, regions.paths[frames], edges)],
        bylines=regions.paths[
            regions.mean(lambda page: page.share_in_own_lines(page.is_byline)) > 0.6
        ],
        edges=np.array(sorted(edges), np.uint64),
        longest_line=max(_longest_line(page, regions.paths[frames]) for page in pages),
    )
    return template if template.digest and _fits(template, pages) else NO_TEMPLATE


def _holds(page: SamplePage) -> Mask:
    has_mass: Mask = page.sums(page.mass) >= _HELD * page.mass.sum()
    has_anchors = page.sums(page.anchors) == page.anchors.sum()
    has_more = page.sums(~page.anchors) > 0
    is_container = page.any_box(~page.layout.tagged(*_TEXT_TAGS))
    return np.asarray(has_mass & has_anchors & has_more & is_container)


def _frames(regions: Regions, holders: Hashes) -> Mask:
    """Outside a page's own region, all that is not mostly content. Inside it, only what most
    pages have, and is made of links, controls or other people's prose."""

    def held(page: SamplePage) -> Floats:
        return page.layout.tree.totals(among(page.paths, holders))

    def is_inside(page: SamplePage) -> Mask:
        innermost = among(page.paths, holders) & (held(page) == 1)
        return page.any_box(page.layout.tree.within(innermost))

    def is_item(page: SamplePage) -> Mask:
        layout = page.layout
        items = layout.tree.within(layout.tagged(*_ITEM_TAGS) & (held(page) == 0))
        return page.any_box(items | (layout.model.boxes.kind == Kind.INLINE))

    outer = regions.mean(lambda page: page.share(page.varies * page.is_content)) < _OUTER_CONTENT
    outer &= regions.mean(_seems_notice) < _USUAL_PAGES
    inner = (regions.mean(_seems_own) < _INNER_CONTENT) & (regions.mean(_leads_away) >= 0.5)
    inner &= (regions.mean(is_item) == 0) & (regions.support >= _INNER_PAGES * regions.of_parent)
    frames = np.where(regions.mean(is_inside) > 0.5, inner, outer)
    frames &= regions.mean(lambda page: page.any_box(held(page) > 0)) == 0
    frames &= regions.mean(lambda page: page.sums(page.mass * page.is_prose)) < _FRAME_PROSE
    frames &= regions.mean(lambda page: page.sums(page.anchors) > 0) < 0.5
    return regions.outermost(frames)


def _owns(regions: Regions, holds: Mask, frames: Hashes, edges: set[int]) -> Mask:
    """The largest regions in which, beside the frame, the classifier rejects little but short
    facts. A holder with comments or teasers is none, and then its text and its price may be."""

    def stray(page: SamplePage, blocks: Mask) -> Floats:
        layout = page.layout
        is_plain = layout.link_share < 0.5
        kept = ~page.within(frames) & [key not in edges for key in page.keys]
        rejected = kept & ~page.is_content & ~(is_plain & layout.in_tag("figcaption", "dl", "pre"))
        return np.asarray(page.share(rejected & blocks) / page.share(kept).clip(1e-9))

    def is_clean(page: SamplePage) -> Mask:
        return stray(page, page.is_prose | (page.layout.link_share >= 0.5)) <= _MOST_STRAY

    def is_single(page: SamplePage) -> Mask:
        chars = page.layout.tree.totals_at(page.layout.container, page.layout.chars)
        return np.asarray(page.count(chars > 0) == 1)

    clean = regions.mean(is_clean) >= _USUAL_PAGES
    clean &= regions.mean(lambda page: stray(page, page.is_prose)) <= _MOST_STRAY
    is_fact = (regions.mean(is_single) == 1) & (regions.mean(_seems_own) >= _INNER_CONTENT)
    is_text = regions.mean(lambda page: page.share(page.is_content)) >= _OUTER_CONTENT
    return regions.outermost(clean & (holds | is_text | is_fact))


def _longest_line(page: SamplePage, frames: Hashes) -> int:
    texts = page.layout.blocks.text
    return max((longest_line(texts[b]) for b in np.flatnonzero(page.within(frames))), default=0)


def _seems_notice(page: SamplePage) -> Floats:
    """Content that many pages repeat, such as a warning, with their frame on both sides of it."""
    ends = np.isin(np.arange(len(page.layout)), (0, len(page.layout) - 1))
    is_edge = page.sums(ends | page.layout.in_tag("header", "footer", "aside", "nav")) > 0
    return page.share(page.is_content & page.is_prose) * ~is_edge


def _seems_own(page: SamplePage) -> Floats:
    """The classifier is right about prose, but misses short facts such as a price."""
    is_fact = (page.layout.link_share < 0.3) & ~page.is_prose & ~page.is_byline
    return page.share(np.maximum(page.is_content, page.varies * is_fact))


def _leads_away(page: SamplePage) -> Floats:
    """Prose that all pages repeat may be a warning that belongs to each, unless it has a field."""
    layout, boxes = page.layout, page.layout.model.boxes
    away = np.maximum(layout.link_share, page.is_prose * page.varies)
    has_field = page.any_box(layout.tree.totals(boxes.is_field) > 0)
    return np.maximum(page.share(away + layout.within(boxes.kind == Kind.BUTTON)), has_field)


def _edges(pages: Sequence[SamplePage]) -> set[int]:
    """They are all that tells a frame whose boxes have the content's tags, and no names."""
    votes: defaultdict[int, list[bool]] = defaultdict(list)
    for page in pages:
        if len(own := np.flatnonzero(page.varies)):
            ends = [*range(own[0]), *range(own[-1] + 1, len(page.layout))]
            # On a short page, the classifier may take the site's name, menu or footer for content.
            tree, boxes = page.layout.tree, page.layout.container
            around = tree.common(boxes[own].min(keepdims=True), boxes[own].max(keepdims=True))[0]
            is_content = page.is_content & (page.layout.link_share < 0.5)
            is_content[[0, -1]] &= ((boxes > around) & (boxes < tree.end[around]))[[0, -1]]
            for key, block in {page.keys[block]: block for block in ends}.items():
                votes[key].append(bool(is_content[block]))
    least = max(FEWEST_PAGES, len(pages) / 2)
    return {key for key, own in votes.items() if len(own) >= least and np.mean(own) < 0.5}


def _fits(template: Template, pages: Sequence[SamplePage]) -> bool:
    """Unrelated pages in one folder may begin alike. They share no text, and no region tells
    all of their blocks."""
    shared, known = [], 0
    for page in pages:
        layout = page.layout
        regions = template.judge(layout.model.boxes, layout.container, layout.blocks.text).regions
        shared.append(layout.chars * (1 - page.varies) @ (regions == Region.FRAME))
        known += bool(regions.all())
    return bool(np.median(shared) >= _SHARED_CHARS or known >= _USUAL_PAGES * len(pages))
