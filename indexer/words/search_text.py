"""A page's lines with their roles, and the words of its links."""

import numpy as np

from websim.core.blocks import BlockClass, Region
from websim.core.boxes import TITLE_SEPARATOR, BoxModel, Kind
from websim.core.identity import without_anchor
from websim.core.page import MOST_LINKS, PageInfo, Role, SearchText
from websim.core.tree import Mask
from websim.indexer.links import link_key
from websim.indexer.rendering.rendered import resolve
from websim.indexer.sources import storage
from websim.indexer.vectors.analysis import Analysis
from websim.indexer.vectors.text import searched_classes

_LONGEST_LINK = 150  # characters; a longer one is a whole card, whose start is its name
_AROUND_LINK = 4  # characters; a line with no more is an entry, which is about another page
_STARTS = [f" {chr(role)} " for role in Role]
_ROLES = {
    BlockClass.HEADING: Role.HEADING,
    BlockClass.MAIN_TEXT: Role.CONTENT,
    BlockClass.LINKS: Role.LINKS,
    BlockClass.DATE_AUTHORS: Role.LINKS,
}


def search_text_of(analysis: Analysis, info: PageInfo | None) -> SearchText:
    links = _links(analysis, info) if info else {}
    targets = np.array([target for target, _ in links], np.uint64)
    return SearchText(_lines(analysis), targets, [words for _, words in links])


def _lines(analysis: Analysis) -> str:
    layout = analysis.layout
    model, boxes = layout.model, layout.model.boxes
    by_class = np.array([_ROLES.get(kind, -1) for kind in BlockClass])
    roles = by_class[searched_classes(analysis)][layout.of_run]
    is_content = roles == Role.CONTENT
    for role, tags in (
        (Role.TERM, ("dt", "summary", "caption")),
        (Role.SUBHEADING, ("h1", "h2", "h3", "h4", "h5", "h6")),
    ):
        roles[is_content & boxes.tree.within(boxes.tagged(*tags))[model.runs.box]] = role
    container, is_link = boxes.container[model.runs.box], boxes.link[model.runs.box]
    has_link = np.bincount(container, is_link) > 0
    is_entry = has_link & (np.bincount(container, ~is_link * model.runs.chars) <= _AROUND_LINK)
    roles[(roles == Role.CONTENT) & is_entry[container]] = Role.LINKS
    runs = np.flatnonzero(roles >= 0)
    texts = [model.runs.text[run] for run in runs.tolist()]
    for at in np.flatnonzero(is_link[runs] & (model.runs.chars[runs] <= 2)).tolist():
        texts[at] = texts[at].replace("¶", "")  # a heading's link to itself
    line = container[runs] * len(Role) + roles[runs]
    starts = np.flatnonzero(np.diff(line, prepend=-1))
    for at, number in zip(starts.tolist(), roles[runs[starts]].tolist(), strict=True):
        texts[at] = _STARTS[number] + texts[at]
    title = [_STARTS[Role.TITLE] + name for name in TITLE_SEPARATOR.split(model.title)]
    return "".join([*title, *texts, *_folded(model, roles >= 0)])


def _folded(model: BoxModel, is_searched: Mask) -> list[str]:
    """Closed tabs and answers, where the box around them shows nothing but content."""
    boxes, undrawn = model.boxes, model.undrawn
    if not undrawn.folded:
        return []
    searched = boxes.tree.totals_at(model.runs.box, model.runs.chars * is_searched)
    other = boxes.tree.totals_at(model.runs.box, model.runs.chars * ~is_searched)
    is_content = (searched > 0) & (other == 0) & (boxes.kind < Kind.IMAGE)
    folded = zip(undrawn.folded_box, undrawn.folded, strict=True)
    return [_STARTS[Role.CONTENT] + text for box, text in folded if is_content[box]]


def _links(analysis: Analysis, info: PageInfo) -> dict[tuple[int, str], None]:
    """Each target with each of its wordings, in order. Those of the site's frame name nothing."""
    layout = analysis.layout
    model, undrawn = layout.model, layout.model.undrawn
    written = dict(zip(undrawn.link_box, undrawn.link, strict=True))
    link = model.boxes.tree.nearest(model.boxes.tagged("a"))[model.runs.box]
    runs = np.flatnonzero((link > 0) & (analysis.verdict.regions[layout.of_run] != Region.FRAME))
    words: dict[int, str] = {}
    for run, box in zip(runs.tolist(), link[runs].tolist(), strict=True):
        if box in written:
            words[box] = words.get(box, "") + model.runs.text[run]
    base = (undrawn.base and _resolved(info, info.url, undrawn.base)) or info.url
    own, keys, found = link_key(info.url), dict[str, int](), dict[tuple[int, str], None]()
    for box, text in words.items():
        reference = without_anchor(written[box])
        if reference not in keys:
            keys[reference] = link_key(_resolved(info, base, reference) or info.url)
        if keys[reference] != own and len(found) < MOST_LINKS:
            found[keys[reference], " ".join(text.split())[:_LONGEST_LINK]] = None
    return found


def _resolved(info: PageInfo, base: str, reference: str) -> str | None:
    """In a saved site, a path from the top begins at its folder."""
    if base.startswith("file:") and reference[:1] == "/" != reference[1:2]:
        return resolve(storage.folder_url(info.source), f".{reference}")
    return resolve(base, reference)
