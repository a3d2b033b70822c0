"""What a page holds beyond what it draws: where links lead, which pictures it has, folded text."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from websim.core.boxes import Boxes, Kind, Undrawn
from websim.core.identity import digest_of, route_of
from websim.core.logins import without_logins
from websim.indexer.rendering.box_model import Attributes
from websim.indexer.rendering.missing import FILE_ORIGIN
from websim.indexer.rendering.overlays import has_consent_name
from websim.indexer.rendering.painting import Painting
from websim.indexer.rendering.rendered import resolve
from websim.indexer.rendering.snapshot import ELEMENT
from websim.indexer.rendering.white_space import clean_text

# Their text and their URLs are never drawn, or only one of several is.
CLOSED_TAGS = ("select", "textarea", "video", "audio", "map")
_NO_CONTENT = ("head", "script", "style", "template", "noscript", "nav", "svg")
_TARGETS = {"a": "href", "form": "action", "button": "formaction"}
_SOURCES = ("data-src", "src", "data", "srcset", "poster")
_NAMING = re.compile(r"id|class|data-.*|aria-.*")  # in an SVG, these often differ on each visit
_BACKGROUND = re.compile(r"""url\(["']?([^"')]+)""")
_PANEL = re.compile(r"\btab|accordion|collaps|answer|spoiler|region")
_PROSE = re.compile(r"(?:\S+ ){4}\S|[$€£¥]\s?\d|\d\s?€|[^\x00-\u2fff]{12}")  # or a price
_LONGEST_URL, _LONGEST_ALT, _MOST_FOLDED = 2000, 300, 50_000  # characters
_MOST_READ = 200  # pictures of one page; further ones are told apart by their URLs


class Subtree(NamedTuple):
    """An element whose inside has no boxes. `box` is its own, or the nearest around it."""

    box: int
    tag: str
    text: str
    elements: Sequence[Attributes]  # its own, then those of the elements in it
    is_closed: bool  # a click opens it, whatever it holds; otherwise it is only hidden


def undrawn_of(
    boxes: Boxes,
    attributes: Sequence[Attributes],
    bases: tuple[str, str],
    shown: Mapping[int, str],
    subtrees: Iterable[Subtree],
    digest_at: Callable[[str], str],
) -> Undrawn:
    """`bases` are the page's address and the base of its URLs. `shown` has the URL of each box's
    picture, where a browser chose it. The `subtrees` include each SVG that shows."""
    address, base = bases
    found = Undrawn(is_known=True, base="" if base == address else FILE_ORIGIN.sub("", base))
    for box in np.flatnonzero(boxes.tagged(*_TARGETS)).tolist():
        _add_link(found, box, attributes[box].get(_TARGETS[boxes.tag[box]]))
    drawings = _add_folded(found, subtrees)
    for box in np.flatnonzero(boxes.kind == Kind.BUTTON).tolist():
        if "disabled" in attributes[box]:
            found.folded_box.append(box)
            found.folded.append("(disabled)")
    is_picture = (boxes.kind == Kind.IMAGE) | (boxes.kind == Kind.FRAME)
    is_picture[list(shown)] = True
    is_picture &= ~boxes.tree.within(boxes.tagged("svg"))[boxes.tree.up]
    for box in np.flatnonzero(is_picture & (boxes.rect[:, 2:] > 2).all(axis=1)).tolist():
        own, digest = attributes[box], drawings.get(box, "")
        written = shown.get(box) or next(filter(None, map(own.get, _SOURCES)), "")
        url = (written and resolve(base, written)) or ""
        if url.startswith(("data:", "blob:")):
            url, digest = "", _digest(url) if url.startswith("data:") else ""
        elif url and boxes.tag[box] not in ("iframe", "frame", "video"):
            digest = digest_at(url) if len(found.picture) < _MOST_READ else ""
        found.picture_box.append(box)
        found.picture.append(_short(FILE_ORIGIN.sub("", url)))
        found.digest.append(digest)
        found.alt.append(clean_text(own.get("alt") or "")[:_LONGEST_ALT])
    return found


def _add_link(found: Undrawn, box: int, target: str | None) -> None:
    if target and (target[0] != "#" or route_of(target)):
        found.link_box.append(box)
        found.link.append(_short(without_logins(target)))


def _add_folded(found: Undrawn, subtrees: Iterable[Subtree]) -> dict[int, str]:
    """Returns the digest of each SVG, by its box."""
    room, drawings = _MOST_FOLDED, {}
    for each in subtrees:
        text = clean_text(each.text)
        if each.tag == "svg" and each.is_closed:
            shapes = [
                value
                for own in each.elements[1:]
                for name, value in own.items()
                if not (_NAMING.fullmatch(name) or "url(#" in (value or ""))
            ]
            drawings[each.box] = _digest(ascii((shapes, text)))
        elif each.is_closed or _may_be_content(each, text):
            for own in each.elements:
                _add_link(found, each.box, own.get("href") or own.get("src"))
            if text:
                found.folded_box.append(each.box)
                found.folded.append(text if len(text) <= room else f"[{_digest(text)}]")
                room -= len(found.folded[-1])
    return drawings


def _may_be_content(hidden: Subtree, text: str) -> bool:
    """A tab, a slide or the rest of a text, and not a menu or a label."""
    own = hidden.elements[0] if hidden.elements else {}
    names = " ".join(own.get(name) or "" for name in ("role", "class", "id")).lower()
    if hidden.tag in _NO_CONTENT or has_consent_name(names):
        return False
    is_menu = 10 * sum("href" in each for each in hidden.elements) > text.count(" ") + 10
    return bool(_PANEL.search(names) or (_PROSE.search(text) and not is_menu))


def undrawn_of_painting(
    painting: Painting, boxes: Boxes, address: str, digest_at: Callable[[str], str]
) -> Undrawn:
    snapshot = painting.snapshot
    sources = snapshot.picture_url[painting.node]
    shown = {box: snapshot.strings[sources[box]] for box in np.flatnonzero(sources >= 0).tolist()}
    if (pictured := np.flatnonzero(boxes.pictured[1:]) + 1).size:
        styles = snapshot.style(painting.layout[pictured], "background-image", str).tolist()
        found = zip(pictured.tolist(), map(_BACKGROUND.search, styles), strict=True)
        shown = {box: url[1] for box, url in found if url} | shown
    loaded = {resolve(snapshot.base_url, url) for url in shown.values()}

    def digest_if_loaded(url: str) -> str:
        return digest_at(url) if url in loaded else ""

    bases, subtrees = (address, snapshot.base_url), _subtrees(painting)
    return undrawn_of(boxes, painting.attributes, bases, shown, subtrees, digest_if_loaded)


def _subtrees(painting: Painting) -> Iterable[Subtree]:
    snapshot = painting.snapshot
    tree, tag, is_element = snapshot.tree, snapshot.tag, snapshot.type == ELEMENT
    shows = np.zeros(len(tree), bool)
    shows[painting.node[painting.shows]] = True
    hidden = (tree.totals(shows) == 0) & is_element & ~snapshot.is_pseudo
    closed = tag == "details"
    closed[closed] = ["open" not in snapshot.attributes(n) for n in np.flatnonzero(closed).tolist()]
    closed = (closed[tree.up] & (tag != "summary")) | np.isin(tag, CLOSED_TAGS)
    closed |= (tag == "svg") & shows
    chosen = tree.outermost(closed | hidden) & (closed | ~np.isin(tag, _NO_CONTENT))
    has_urls = ~np.isin(tag, ("script", "use")) & is_element
    for node in np.flatnonzero(chosen & (closed | (tree.end > np.arange(len(tree)) + 1))).tolist():
        inside = [n for n in range(node, tree.end[node]) if has_urls[n] or tag[node] == "svg"]
        text = snapshot.text_within(node, " ", ("script", "style", "noscript"))
        elements = [*map(snapshot.attributes, inside)]
        yield Subtree(int(painting.box_of_node[node]), tag[node], text, elements, closed[node])


def _digest(text: str) -> str:
    return digest_of(text.encode(errors="replace"))[:16]


def _short(url: str) -> str:
    url = url if url.isascii() else clean_text(url)
    if url.startswith("data:") or len(url) > _LONGEST_URL:
        return url[: 30 if url.startswith("data:") else _LONGEST_URL] + _digest(url)
    return url
