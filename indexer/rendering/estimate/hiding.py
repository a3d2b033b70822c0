"""Which elements a page hides by its own style sheets and `style` attributes."""

import functools
import re
from collections import defaultdict
from operator import itemgetter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from websim.indexer.rendering.estimate import css
from websim.indexer.rendering.estimate.css import Declarations, pixels
from websim.indexer.rendering.estimate.matching import (
    Found,
    Matcher,
    OverBudgetError,
    first_names,
    subjects_of,
)
from websim.indexer.rendering.styles import clips_everything

# No declarations hide an element unless one of them looks like this, in lower case. The pattern
# starts at the colon, which `re` finds much faster than one of many names.
_SUSPECT = re.compile(
    r":(?:(?<=display:)\s*+none|(?<=visibility:)\s*+[hc]|(?<=clip:)|(?<=clip-path:)|(?<=\s:)"
    r"|(?<=transform:)[^;:]{0,100}(?:scale[xy]?\(\s*+0[\s,)]|\(\s*+-(?:\d{3}|[6-9]\d))"
    r"|\s*+-(?:\d{3}|[6-9]\d)|(?<=left:)\s*+\d{4}"
    r"|(?=\s*+(?:0?\.0|[0-3](?![\d.]|r?em|%)|0%))"
    r"(?:(?<=opacity:)|(?<=height:)|(?<=width:)|(?<=font-size:)|(?<=scale:)))"
)
_MOTION = ("transition", "transition-property", "transform", "will-change", "animation-duration")
_PROPERTIES = {
    *("display", "visibility", "content-visibility", "opacity", "font-size", "scale"),
    *("clip", "clip-path", "overflow", "overflow-x", "overflow-y"),
    *("width", "min-width", "max-width", "height", "min-height", "max-height"),
    *("padding", "padding-top", "padding-bottom", "margin-left", "margin-top"),
    *("position", "left", "top", "right", "text-indent", "animation", "animation-name", *_MOTION),
}
_FLATTENED = re.compile(r"scale[xy]?\(\s*0[\s,)]")
_MOVED = re.compile(r"translate(?:[xy]|3d)?\(\s*+([^\s,()]++)")
_OFF_SCREEN, _FAR_RIGHT = -999, 5000  # pixels
_FAINT, _SMALLEST_FONT = 0.05, 4
_MOST_CSS = 3_000_000  # characters of a page's sheets
_MOST_RULES = 30_000  # of a sheet
_LONGEST_VALUE = 200
_LONGEST_LIST = 20_000  # characters of a rule's selectors

# Importance, specificity and the place in the sheets, of which the highest wins.
_Rank = tuple[bool, tuple[int, int, int], int]
_Numbered = tuple[int, css.Rule]
_INLINE = (1 << 20, 0, 0)


def hides(style: Declarations) -> bool:
    """Whether the declarations that win for an element keep all that is in it from a visitor."""
    get = style.get
    if get("display") == "none" or get("content-visibility") == "hidden":
        return True
    is_animated = get("animation", get("animation-name", "none")) != "none"
    if get("visibility") in ("hidden", "collapse") and not is_animated:
        return True
    is_clipped = any(clips_everything(get(name, "")) for name in ("clip", "clip-path"))
    if is_clipped or _is_off_screen(style):
        return True
    if (size := pixels(get("font-size", ""))) and size < _SMALLEST_FONT:
        return True
    if is_animated:
        return False
    if _FLATTENED.search(get("transform", "")) or get("scale") == "0":
        return True
    # What is in the flow and set to move fades in as the visitor scrolls, or unfolds at a click.
    if not _is_placed(style) and any(get(name, "none") != "none" for name in _MOTION):
        return False
    opacity = pixels(get("opacity", ""))
    return (opacity is not None and opacity < _FAINT) or _is_flat(style)


def _is_placed(style: Declarations) -> bool:
    return style.get("position") in ("absolute", "fixed")


def _is_flat(style: Declarations) -> bool:
    get = style.get
    for size, axis in (("width", "x"), ("height", "y")):
        lengths = pixels(get(size, "")), pixels(get(f"max-{size}", ""))
        is_flat = any(length is not None and length <= 1 for length in lengths)
        if is_flat and get(f"overflow-{axis}", get("overflow")) in ("hidden", "clip"):
            # Padding in per cent gives a box its aspect ratio.
            padding = "".join(
                get(name, "") for name in ("padding", "padding-top", "padding-bottom")
            )
            if "%" not in padding and pixels(get(f"min-{size}", "0")) == 0:
                return True
    return False


def _is_off_screen(style: Declarations) -> bool:
    get = style.get
    shifts = [get(name, "") for name in ("left", "top", "right", "text-indent")]
    shifts += _MOVED.findall(get("transform", ""))
    if _is_placed(style):
        shifts += [get("margin-left", ""), get("margin-top", "")]
        if get("left") == "-100%" or (pixels(get("left", "")) or 0) >= _FAR_RIGHT:
            return True
    return any((pixels(shift) or 0) <= _OFF_SCREEN for shift in shifts)


def _hides_node(style: Declarations, node: LexborNode) -> bool:
    """A font size of zero around elements only closes the gaps between them."""
    if pixels(style.get("font-size", "")) == 0 and not any(n.is_element_node for n in node.iter()):
        return True
    return hides(style)


def suspect_style(attribute: str) -> Declarations | None:
    """The declarations of a `style` attribute, if they might hide its element."""
    if not _SUSPECT.search(attribute.lower()):
        return None
    normal, important = _declarations(attribute)
    return normal | important


def is_hidden_by_attribute(node: LexborNode, attribute: str) -> bool:
    style = suspect_style(attribute)
    return style is not None and _hides_node(style, node)


def verdicts_of_sheets(tree: LexborHTMLParser, html: str, width: int) -> dict[int, bool]:
    """Whether it is hidden, by `mem_id`, for each element that a rule of the page might hide."""
    sheets = _sheets(tree, width)
    if not any(_SUSPECT.search(sheet.lower()) for sheet, _ in sheets):
        return {}
    matcher = Matcher(tree, html.count("<"))
    suspects: list[_Numbered] = []
    others: list[_Numbered] = []
    for sheet, is_fallback in sheets:
        for names, rule in _rules_by_names(sheet, width):
            if matcher.names.isdisjoint(names):
                continue
            body, place = rule[1].lower(), len(suspects) + len(others)
            if _SUSPECT.search(body):
                # What `noscript` hides is mostly the content, in favour of a plea for JavaScript.
                suspects += [] if is_fallback else [(place, rule)]
            else:
                others.append((place, rule))
    try:
        return _cascade(matcher, suspects, others)
    except OverBudgetError:
        return {}


def _sheets(tree: LexborHTMLParser, width: int) -> list[tuple[str, bool]]:
    """Each with whether it is for visitors without scripts."""
    sheets, room = [], _MOST_CSS
    for node in tree.tags("style"):
        own, sheet = node.attributes, node.text()
        is_css = (own.get("type") or "text/css").lower() == "text/css"
        if is_css and css.media_matches(own.get("media") or "", width):
            if (room := room - len(sheet)) < 0:
                return []
            sheets.append((sheet, node.parent is not None and node.parent.tag == "noscript"))
    return sheets


@functools.lru_cache(maxsize=16)  # a site's pages repeat their sheets
def _rules_by_names(sheet: str, width: int) -> list[tuple[list[str], css.Rule]]:
    rules = css.rules_of(sheet, width)[:_MOST_RULES]
    return [(first_names(rule[0]), rule) for rule in rules if len(rule[0]) <= _LONGEST_LIST]


def _cascade(
    matcher: Matcher, suspects: list[_Numbered], others: list[_Numbered]
) -> dict[int, bool]:
    """`suspects` are the rules that might hide an element, and `others` might show it again."""
    nodes: Found = {}
    applied: dict[int, list[tuple[_Rank, Declarations]]] = defaultdict(list)

    def apply(body: str, specificity: tuple[int, int, int], place: int, found: Found) -> None:
        for is_important, style in enumerate(_declarations(body) if found and body else ()):
            ranked = (bool(is_important), specificity, place), style
            for key in found if style else ():
                applied[key].append(ranked)

    for place, (selectors, body) in suspects:
        for selector in matcher.selectors(selectors):
            if selector.is_exact:
                nodes |= (found := matcher.select(selector))
                apply(body, selector.specificity, place, found)
    subjects = set[str]().union(*map(subjects_of, nodes.values()))
    for place, (selectors, body) in others if nodes else ():
        for selector in matcher.selectors(selectors, subjects):
            apply(body, selector.specificity, place, matcher.select(selector, nodes))
    verdicts = {}
    for key, node in nodes.items():
        apply(node.attrs.get("style") or "", _INLINE, 0, {key: node})
        style: Declarations = {}
        for _, declarations in sorted(applied[key], key=itemgetter(0)):
            style |= declarations
        verdicts[key] = _hides_node(style, node)
    return verdicts


def _declarations(body: str) -> list[Declarations]:
    """The normal and the important ones that bear on hiding."""
    return [
        {name: style[name][:_LONGEST_VALUE] for name in style.keys() & _PROPERTIES}
        for style in css.declarations_of(body)
    ]
