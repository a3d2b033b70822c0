"""How browsers show each tag by default."""

import functools
from enum import IntEnum
from typing import NamedTuple

from websim.core.boxes import Kind
from websim.indexer.rendering.white_space import CODE_TAGS


class Flow(IntEnum):
    """How an element takes part in the layout."""

    INLINE = 0
    BLOCK = 1
    CELL = 2
    ATOM = 3  # it has a size of its own, and its children are not laid out
    BREAK = 4
    NONE = 5


class Rule(NamedTuple):
    flow: Flow = Flow.INLINE
    kind: Kind = Kind.INLINE
    margin: float = 0  # above and below, in pixels
    indent: float = 0
    size: tuple[float, float] = (0, 0)  # of an atom


class Style(NamedTuple):
    size: float = 16
    bold: bool = False
    italic: bool = False
    monospace: bool = False
    link: bool = False
    keeps_breaks: bool = False


def _each(tags: str, rule: Rule) -> dict[str, Rule]:
    return dict.fromkeys(tags.split(), rule)


_BLOCK = Rule(Flow.BLOCK, Kind.BLOCK)
_HEADING_SIZES = {"h1": 32, "h2": 24, "h3": 18.72, "h4": 16, "h5": 13.28, "h6": 10.72}
INLINE = Rule()
RULES = {
    **_each("address article aside caption center dd details dialog div dt fieldset", _BLOCK),
    **_each("figcaption footer form header hgroup legend li main marquee nav search", _BLOCK),
    **_each("section summary table tbody tfoot thead tr", _BLOCK),
    **_each("p pre dl xmp listing plaintext", _BLOCK._replace(margin=16)),
    **_each("ul ol menu dir blockquote figure", _BLOCK._replace(margin=16, indent=40)),
    **dict.fromkeys(_HEADING_SIZES, _BLOCK._replace(margin=20)),
    **_each("body hr", _BLOCK._replace(margin=8, indent=8)),
    **_each("td th", Rule(Flow.CELL, Kind.BLOCK)),
    **_each("img svg", Rule(Flow.ATOM, Kind.IMAGE, size=(16, 16))),
    **_each("canvas video embed object", Rule(Flow.ATOM, Kind.IMAGE, size=(300, 150))),
    **_each("iframe frame", Rule(Flow.ATOM, Kind.FRAME, size=(300, 150))),
    **_each("input select textarea", Rule(Flow.ATOM, Kind.FIELD, size=(150, 21))),
    **_each("head script style template title meta link base datalist", Rule(Flow.NONE)),
    **_each("area audio annotation noembed noframes param rp rt source track", Rule(Flow.NONE)),
    "dd": _BLOCK._replace(indent=40),
    "button": Rule(Flow.INLINE, Kind.BUTTON),
    "br": Rule(Flow.BREAK),
}


@functools.lru_cache(maxsize=4096)
def restyled(style: Style, tag: str) -> Style:
    """The style inside an element. `a` stands for a link."""
    if tag in _HEADING_SIZES:
        return style._replace(size=_HEADING_SIZES[tag], bold=True)
    if tag in ("b", "strong", "th"):
        return style._replace(bold=True)
    if tag in ("i", "em", "cite", "address", "var", "dfn"):
        return style._replace(italic=True)
    if tag in ("code", "tt", "kbd", "samp"):
        return style._replace(monospace=True, size=13)
    if tag in CODE_TAGS:
        return style._replace(monospace=True, size=13, keeps_breaks=True)
    if tag in ("small", "sub", "sup", "button"):
        return style._replace(size=13.33)
    return style._replace(link=True) if tag == "a" else style
