"""Block features that only the markup gives. They inform the text vector, never the look."""

import functools
import re

import numpy as np

from websim.core.arrays import factorize
from websim.core.boxes import Kind
from websim.core.tree import Indexes
from websim.indexer.classifier import columns as c
from websim.indexer.classifier.columns import Columns, Values
from websim.indexer.segmentation.layout import Layout

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_SURROUNDING_TAGS = {
    "h1": ("h1",),
    "heading": HEADING_TAGS,
    "p": ("p",),
    "list": ("li", "dl"),
    "table": ("table",),
    "code": ("pre", "code"),
    "quote": ("blockquote",),
    "figure": ("figure", "figcaption"),
    "time": ("time", "address"),
    "control": ("button", "label", "summary"),
    "form": ("form",),
    "article": ("article",),
    "main": ("main",),
    "nav": ("nav",),
    "header": ("header",),
    "footer": ("footer",),
    "aside": ("aside",),
    "frame": ("iframe",),
}
_ROLES = {"main": "main", "nav": "navigation", "footer": "contentinfo", "aside": "complementary"}
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_]+")
_ASCII_FOLDED = bytes(b if chr(b).isalnum() else ord(" ") for b in bytes(range(256)).lower())
_LEVELS = 4


def words_of(text: str) -> list[str]:
    if text.isascii():
        return text.encode().translate(_ASCII_FOLDED).decode().split()
    return _WORD.findall(text.lower())


class Structure:
    """How the markup groups a page's blocks."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.words = [words_of(text) for text in layout.blocks.text]
        self.plain = layout.chars * (1 - layout.link_share)
        self.blocks_in = self.totals(np.ones(len(layout)))

    def totals(self, values: Values) -> Values:
        """For each box, the sum over the blocks in it."""
        return self.layout.tree.totals_at(self.layout.blocks.box, values)

    @functools.cached_property
    def levels(self) -> list[Indexes]:
        """Each block's ancestors, going outward, without those that add no further block."""
        tree = self.layout.tree
        outermost = tree.nearest(self.blocks_in[tree.up] > self.blocks_in)
        box = self.layout.blocks.box.astype(np.intp)
        levels = [np.where(self.blocks_in[box] > 1, box, tree.up[outermost[box]])]
        while len(levels) < _LEVELS:
            levels.append(tree.up[outermost[levels[-1]]])
        return levels

    @functools.cached_property
    def markup_group(self) -> Indexes:
        """Blocks share a number if the markup wraps them alike, as it does a list's items."""
        boxes, tree, own = self.layout.model.boxes, self.layout.tree, self.layout.container
        places = zip(own.tolist(), tree.up[own].tolist(), tree.depth[own].tolist(), strict=True)
        tags, names = boxes.tag, boxes.names
        keys = [(tags[box], tags[up], names[up][-20:], depth) for box, up, depth in places]
        return factorize(keys)[1]

    @functools.cached_property
    def like_title(self) -> Values:
        title = set(words_of(self.layout.model.title))
        shared = np.array([len(title.intersection(w)) if len(w) < 80 else 0 for w in self.words])
        return np.asarray(2 * shared / (len(title) + np.array([len(w) + 1 for w in self.words])))

    @functools.cached_property
    def title(self) -> int:
        """The block that most likely holds the page's own title."""
        layout = self.layout
        size = layout.font_size / layout.font_size.max()
        in_h1 = layout.in_tag("h1")
        return int(np.argmax(self.like_title + 0.4 * size + 0.3 * in_h1 - 0.2 * layout.link_share))

    def around(self, box: int, prose: Values, name: str) -> Columns:
        """How near each block is to one box, in the tree and in reading order."""
        tree, own = self.layout.tree, self.layout.blocks.box
        common = tree.common(own, np.full(len(own), box))
        inside = common == box
        span = np.flatnonzero(inside) if inside.any() else np.zeros(1, np.intp)
        order = np.arange(len(own))
        return {
            f"{name}_inside": inside,
            f"{name}_steps": order - order.clip(span[0], span[-1]),
            f"{name}_blocks": self.blocks_in[common] / self.blocks_in[max(box, 0)].clip(1),
            f"{name}_prose": self.totals(c.shares(prose))[common],
            f"{name}_below": tree.depth[own] - tree.depth[common],
        }


def markup_features(structure: Structure) -> Columns:
    layout, plain = structure.layout, structure.plain
    boxes, tree, link_share = layout.model.boxes, layout.tree, layout.link_share
    prose = plain * (layout.chars >= 60) * (link_share < 0.5)
    order, links_in = np.arange(len(layout)), tree.totals(layout.tagged("a"))
    features: Columns = {
        "link_share": link_share,
        "link_length": (layout.chars - plain) / (links_in[layout.blocks.box] + 1),
        "links_before": c.share_before(layout.chars - plain),
        "like_title": structure.like_title,
        "from_title": order - structure.title,
        "prose_from_title": np.cumsum(prose) - np.cumsum(prose)[structure.title],
        "kin_blocks": c.group_size(structure.markup_group),
        "kin_prose": c.group_sum(c.shares(prose), structure.markup_group),
        "kin_links": c.group_mean(link_share, layout.chars, structure.markup_group),
        "page_links": np.array(link_share @ c.shares(layout.chars)),
    }
    names, of_box = factorize(boxes.names)
    first_names = np.array([each.partition(" ")[0] for each in names], object)
    for name, tags in _SURROUNDING_TAGS.items():
        marked = layout.tagged(*tags)
        if name in _ROLES:
            marked |= (first_names == _ROLES[name])[of_box]
        features[f"in_{name}"] = inside = layout.within(marked)
        if name in ("article", "main"):
            nearest = tree.nearest(marked)[layout.blocks.box]
            held = structure.totals(c.shares(prose))[nearest]
            features[f"{name}_prose"] = np.where(inside, held, -1.0 - (not inside.any()))
    for by in (-2, -1, 1, 2):
        features[f"link_share{by:+}"] = c.shifted(link_share, by)
    heading = c.last_marked(features["in_heading"])
    features["heading_links"] = np.where(heading < 0, -1, link_share[heading])
    features["since_heading"] = c.steps_since(features["in_heading"])

    chars_in, plain_in, prose_in = map(structure.totals, (layout.chars, plain, c.shares(prose)))
    images_in = tree.totals(layout.tagged("img", "video", "picture"))
    controls_in = tree.totals(boxes.kind >= Kind.FIELD)
    items_in, dates_in = structure.totals(layout.items), tree.totals(layout.tagged("time"))
    link_length = (chars_in - plain_in) / (links_in + 0.5)
    for level, box in enumerate(structure.levels):
        count = structure.blocks_in[box]
        features |= {
            f"level{level}_blocks": count,
            f"level{level}_prose": prose_in[box],
            f"level{level}_links": 1 - plain_in[box] / chars_in[box],
            f"level{level}_length": chars_in[box] / count,
        }
        if level < 2:
            features[f"level{level}_images"] = images_in[box] / count
            features[f"level{level}_controls"] = controls_in[box] / count
            features[f"level{level}_dates"] = dates_in[box] / count
            features[f"level{level}_link_length"] = link_length[box]
            features[f"level{level}_items"] = items_in[box]
            features[f"level{level}_top"] = boxes.rect[box, 1]
            features[f"level{level}_shape"] = boxes.rect[box, 2] / (boxes.rect[box, 3] + 1)

    # The box whose own children hold most of the prose, as Readability finds it.
    votes = sum(
        np.bincount(box, prose, len(tree)) / (1 + level) ** 2
        for level, box in enumerate(structure.levels[:2])
    )
    features |= structure.around(int(np.argmax(votes)), prose, "densest")
    return features | structure.around(int(layout.blocks.box[structure.title]), prose, "title")
