"""What a page holds beyond what it draws: where links lead, which pictures it has, folded text."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from websim.core.boxes import Boxes, Kind, Undrawn
from websim.core.identity import digest_of
from websim.core.logins import without_logins
from websim.indexer.rendering.box_model import Attributes
from websim.indexer.rendering.missing import FILE_ORIGIN
from websim.indexer.rendering.painting import Painting
from websim.indexer.rendering.rendered import resolve
from websim.indexer.rendering.snapshot import ELEMENT, Snapshot
from websim.indexer.rendering.white_space import clean_text

_TARGETS = {"a": "href", "form": "action", "button": "formaction"}
_SOURCES = ("data-src", "src", "data", "srcset", "poster")
_NAMING = re.compile(r"id|class|data-.*|aria-.*")  # in an SVG, these often differ on each visit
_BACKGROUND = re.compile(r"""url\(["']?([^"')]+)""")
_PANEL = re.compile(r"tab-?(?:panel|pane|content)|accordion|collaps|answer|spoiler")
_LONGEST_URL, _LONGEST_ALT, _MOST_FOLDED = 2000, 300, 50_000  # characters
_MOST_READ = 200  # pictures of one page; further ones are told apart by their URLs


def undrawn_of(
    boxes: Boxes,
    attributes: Sequence[Attributes],
    bases: tuple[str, str],
    shown: Mapping[int, str],
    drawing: Callable[[int], tuple[Iterable[Attributes], str]],
    folded: Iterable[tuple[int, str]],
    digest_at: Callable[[str], str],
) -> Undrawn:
    """`bases` are the document's address and the base of its URLs. `shown` has the URL of each
    box's picture, where a browser chose it. `drawing` gives an SVG's elements and text."""
    address, base = bases
    found = Undrawn(is_known=True, base="" if base == address else FILE_ORIGIN.sub("", base))
    for box in np.flatnonzero(boxes.tagged(*_TARGETS)).tolist():
        target = attributes[box].get(_TARGETS[boxes.tag[box]])
        if target and (target[0] != "#" or target.startswith(("#/", "#!"))):
            found.link_box.append(box)
            found.link.append(_short(without_logins(target) if "@" in target else target))
    is_picture = (boxes.kind == Kind.IMAGE) | (boxes.kind == Kind.FRAME)
    is_picture[list(shown)] = True
    is_picture &= ~boxes.tree.within(boxes.tagged("svg"))[boxes.tree.up]
    for box in np.flatnonzero(is_picture & (boxes.rect[:, 2:] > 2).all(axis=1)).tolist():
        own, digest = attributes[box], ""
        written = shown.get(box) or next(filter(None, map(own.get, _SOURCES)), "")
        url = (written and resolve(base, written)) or ""
        if boxes.tag[box] == "svg":
            elements, text = drawing(box)
            shapes = [
                value
                for each in elements
                for name, value in each.items()
                if not (_NAMING.fullmatch(name) or "url(#" in (value or ""))
            ]
            digest = _digest(ascii((shapes, text.split())))
        elif url.startswith(("data:", "blob:")):
            url, digest = "", _digest(url) if url.startswith("data:") else ""
        elif url and boxes.tag[box] not in ("iframe", "frame", "video"):
            digest = digest_at(url) if len(found.picture) < _MOST_READ else ""
        found.picture_box.append(box)
        found.picture.append(_short(FILE_ORIGIN.sub("", url)))
        found.digest.append(digest)
        found.alt.append(clean_text(own.get("alt") or "")[:_LONGEST_ALT])
    room = _MOST_FOLDED
    for box, text in folded:
        if text := clean_text(text):
            found.folded_box.append(box)
            found.folded.append(text if len(text) <= room else f"[{_digest(text)}]")
            room -= len(found.folded[-1])
    return found


def is_panel(own: Attributes) -> bool:
    """Whether an element that does not show is one that a click on a tab or a question opens."""
    names = (own.get(name) or "" for name in ("role", "class", "id"))
    return own.get("role") == "region" or bool(_PANEL.search(" ".join(names).lower()))


def undrawn_of_painting(
    painting: Painting, boxes: Boxes, address: str, digest_at: Callable[[str], str]
) -> Undrawn:
    snapshot, nodes = painting.snapshot, painting.node.tolist()
    sources = snapshot.picture_url[painting.node]
    shown = {box: snapshot.strings[sources[box]] for box in np.flatnonzero(sources >= 0).tolist()}
    if (pictured := np.flatnonzero(boxes.pictured[1:]) + 1).size:
        styles = snapshot.style(painting.layout[pictured], "background-image", str).tolist()
        found = zip(pictured.tolist(), map(_BACKGROUND.search, styles), strict=True)
        shown = {box: url[1] for box, url in found if url} | shown

    def drawing(box: int) -> tuple[Iterable[Attributes], str]:
        inside = range(nodes[box] + 1, snapshot.tree.end[nodes[box]])
        elements = (node for node in inside if snapshot.type[node] == ELEMENT)
        return map(snapshot.attributes, elements), snapshot.text_within(nodes[box], " ")

    attributes, bases = [*map(snapshot.attributes, nodes)], (address, snapshot.base_url)
    folded = (
        (int(painting.box_of_node[node]), snapshot.text_within(node, " ", ("script", "style")))
        for node in _folded_nodes(painting, snapshot)
    )
    loaded = {resolve(snapshot.base_url, url) for url in shown.values()}

    def digest_if_loaded(url: str) -> str:
        return digest_at(url) if url in loaded else ""

    return undrawn_of(boxes, attributes, bases, shown, drawing, folded, digest_if_loaded)


def _folded_nodes(painting: Painting, snapshot: Snapshot) -> list[int]:
    tree, tag = snapshot.tree, snapshot.tag
    shows = np.zeros(len(tree), bool)
    shows[painting.node[painting.shows]] = True
    hidden = (tree.totals(shows) == 0) & (snapshot.type == ELEMENT)
    folded = tag == "select"
    for node in np.flatnonzero(tree.outermost(hidden)).tolist():
        folded[node] = is_panel(snapshot.attributes(node))
    closed = tag == "details"
    closed[closed] = [
        "open" not in snapshot.attributes(node) for node in np.flatnonzero(closed).tolist()
    ]
    folded |= closed[tree.up] & (tag != "summary")
    nodes: list[int] = np.flatnonzero(tree.outermost(folded)).tolist()
    return nodes


def _digest(text: str) -> str:
    return digest_of(text.encode(errors="replace"))[:16]


def _short(url: str) -> str:
    url = url if url.isascii() else clean_text(url)
    return url if len(url) <= _LONGEST_URL else f"{url[:_LONGEST_URL]}{_digest(url)}"
