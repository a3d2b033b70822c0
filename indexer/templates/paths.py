"""Names for a page's boxes that are the same on all pages of a template.

A box's *step* is its tag and those of its names that most pages use. Its *path* is a hash of the
steps from the root down to it. The boxes of one path make a *region*.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import xxhash
from numpy.typing import NDArray

from websim.core.arrays import factorize
from websim.core.boxes import Boxes, BoxModel
from websim.indexer.segmentation.layout import Layout

Hashes = NDArray[np.uint64]
NameCounts = Mapping[str, int]  # on how many pages "tag name" stands

_UNNAMED = ("html", "body")  # their names say what the page is about, not how it is laid out
_DESIGN_DEPTH, _RANKED_HEADINGS = 6, 3


def hash_of(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode(errors="surrogatepass"))


def key_of(path: np.uint64, text: str) -> int:
    """Of a text in one region."""
    return hash_of(text) ^ int(path)


def design_of(model: BoxModel, is_rendered: bool) -> int:
    """A hash of the tags around the page's first text, which is nearly always in its frame.
    0 for a page without text."""
    if not len(model.runs):
        return 0
    boxes, tags = model.boxes, []
    box = int(boxes.container[model.runs.box[0]])
    while box > 0:
        tags.append(boxes.tag[box])
        box = int(boxes.parent[box])
    return hash_of(f"{is_rendered} {tags[::-1][:_DESIGN_DEPTH]}")


def rank_of(layout: Layout) -> int:
    """The same for the copies of a page, also if they differ in a stamp or an advert. It reads
    the title, the first headings and the longest text."""
    if not len(layout):
        return 0
    headings = np.flatnonzero(layout.in_tag("h1", "h2"))[:_RANKED_HEADINGS].tolist()
    blocks = [*headings, int((layout.chars * (1 - layout.link_share)).argmax())]
    return hash_of("\n".join([layout.model.title, *(layout.blocks.text[b] for b in blocks)]))


def count_names(pages: Sequence[Boxes]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for boxes in pages:
        named = set(zip(boxes.tag, boxes.names, strict=True))
        counts.update(
            {f"{tag} {n}" for tag, names in named if tag not in _UNNAMED for n in names.split()}
        )
    return counts


def step_of(tag: str, names: str, counts: NameCounts) -> str:
    """`post` stays of `post post-17 category-news`."""
    known = {name: counts.get(f"{tag} {name}", 0) for name in names.split()}
    most = max(known.values(), default=0)
    return " ".join([tag, *sorted(name for name in known if known[name] == most > 0)])


def paths_of(boxes: Boxes, counts: NameCounts) -> Hashes:
    """A sum over each box's ancestors, of which each counts from its start to its end."""
    tree = boxes.tree
    distinct, of_box = factorize(zip(boxes.tag, boxes.names, strict=True))
    steps = [hash_of(step_of(tag, names, counts) if names else tag) for tag, names in distinct]
    own = np.array(steps, np.uint64)[of_box] * (2 * tree.depth + 1).astype(np.uint64)
    own ^= own >> np.uint64(29)
    changes = np.append(own, np.uint64(0))
    np.subtract.at(changes, tree.end, own)
    return changes[:-1].cumsum()
