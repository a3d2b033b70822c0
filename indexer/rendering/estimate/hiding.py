"""Which elements a page hides by its own style sheets and `style` attributes."""

import functools
import re
from collections import defaultdict

from selectolax.lexbor import LexborHTMLParser, LexborNode

from websim.indexer.rendering.estimate import css
from websim.indexer.rendering.estimate.css import Declarations, pixels
from websim.indexer.rendering.estimate.matching import (
    Found,
    Matcher,
    OverBudgetError,
    names_of,
    selectors_of,
)
from websim.indexer.rendering.styles import clips_everything

# No declarations hide an element unless one of them looks like this, in lower case.
_SUSPECT = re.compile(
    r"display\s*+:\s*+none|visibility\s*+:\s*+[hc]|clip|scale[xy]?\(\s*+0[\s,)]"
    r"|[:(]\s*+-(?:\d{3}|99)|left\s*+:\s*+\d{4}"
    r"|(?:opacity|height|width|font-size|scale)\s*+:\s*+(?:0?\.0|[0-3](?![\d.]|r?em|%))"
)
_PROPERTIES = re.compile(
    r"display|visib|opacity|clip|overflow|position|width|height|left|right|top|inset|indent"
    r"|font|trans|scale|animation|padding"
)
_NAMING = re.compile(r"""(class|id)\s*+=\s*+(?:"([^"]*+)|'([^']*+)|([^\s>]*+))""")
_FLATTENED = re.compile(r"scale[xy]?\(\s*0[\s,)]")
_MOVED = re.compile(r"translate(?:[xy]|3d)?\(\s*+([^\s,()]++)")
_MOTION = ("transition", "transform", "animation", "will-change")
_OFF_SCREEN, _FAR_RIGHT = -999, 5000  # pixels
_FAINT, _SMALLEST_FONT = 0.05, 4
_MOST_CSS = 3_000_000  # characters of a page's sheets
_LONGEST_LIST = 20_000  # characters of a rule's selectors

# Importance, specificity and the place in the sheets, of which the highest wins.
_Rank = tuple[bool, tuple[int, int, int], int]
_INLINE = (1 << 20, 0, 0)


def hides(style: Declarations) -> bool:
    """Whether the declarations that win for an element keep all that is in it from a visitor."""
    get = style.get
    if get("display") == "none" or get("content-visibility") == "hidden":
        return True
    is_animated = get("animation", get("animation-name", "none")) != "none"
    if get("visibility") in ("hidden", "collapse") and not is_animated:
        return True
    is_clipped = any(clips_everything(get(name, "")[:200]) for name in ("clip", "clip-path"))
    if is_clipped or _is_off_screen(style):
        return True
    if (size := pixels(get("font-size", ""))) and size < _SMALLEST_FONT:
        return True
    if is_animated:
        return False
    if _FLATTENED.search(get("transform", "")) or get("scale") == "0":
        return True
    # What is in the flow and set to move fades in as the visitor scrolls, or unfolds at a click.
    if not _is_placed(style) and any(name.startswith(_MOTION) for name in style):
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


@functools.lru_cache(maxsize=1 << 12)
def _suspect_style(attribute: str) -> Declarations | None:
    if not _SUSPECT.search(attribute.lower()):
        return None
    normal, important = css.declarations_of(attribute)
    return normal | important


def is_hidden_by_attribute(node: LexborNode, attribute: str) -> bool:
    style = _suspect_style(attribute)
    return style is not None and _hides_node(style, node)


def verdicts_of_sheets(tree: LexborHTMLParser, html: str, width: int) -> dict[int, bool]:
    """Whether it is hidden, by `mem_id`, for each element that a rule of the page might hide."""
    suspects: list[_Placed] = []
    others: list[_Placed] = []
    for number, (sheet, is_fallback) in enumerate(_sheets(tree, width)):
        hiding, rest = _sorted_rules(sheet, width)
        # What `noscript` hides is mostly the content, in favour of a plea for JavaScript.
        suspects += [(number, hiding)] if hiding and not is_fallback else []
        others.append((number, rest))
    if not suspects:
        return {}
    try:
        return _cascade(tree, html, suspects, others)
    except OverBudgetError:
        return {}


_Rules = list[tuple[int, css.Rule]]  # each with its place in its sheet
_Placed = tuple[int, _Rules]  # with the number of the sheet


def _sheets(tree: LexborHTMLParser, width: int) -> list[tuple[str, bool]]:
    sheets, room = [], _MOST_CSS
    for node in tree.css("style"):
        own, sheet = node.attributes, node.text()
        is_css = (own.get("type") or "text/css").lower() == "text/css"
        if is_css and css.media_matches(own.get("media") or "", width):
            if (room := room - len(sheet)) < 0:
                return []
            sheets.append((sheet, node.parent is not None and node.parent.tag == "noscript"))
    return sheets


@functools.lru_cache(maxsize=16)  # a site's pages repeat their sheets
def _sorted_rules(sheet: str, width: int) -> tuple[_Rules, _Rules]:
    """The rules that might hide an element, and those that might show one again."""
    hiding: _Rules = []
    rest: _Rules = []
    for place, rule in enumerate(css.rules_of(sheet, width)):
        body = rule.body.lower()
        if _PROPERTIES.search(body) and len(rule.selectors) <= _LONGEST_LIST:
            (hiding if _SUSPECT.search(body) else rest).append((place, rule))
    return hiding, rest


def _cascade(
    tree: LexborHTMLParser, html: str, suspects: list[_Placed], others: list[_Placed]
) -> dict[int, bool]:
    matcher, present = Matcher(tree, html.count("<")), _names_in(html)
    nodes: Found = {}
    applied: dict[int, list[tuple[_Rank, Declarations]]] = defaultdict(list)

    def apply(body: str, specificity: tuple[int, int, int], place: int, keys: list[int]) -> None:
        for is_important, style in enumerate(css.declarations_of(body) if keys else ()):
            for key in keys if style else ():
                applied[key].append(((bool(is_important), specificity, place), style))

    for sheet, rules in suspects:
        for place, rule in rules:
            for selector in selectors_of(rule.selectors):
                if selector.is_exact and selector.names <= present:
                    nodes |= (found := matcher.select(selector))
                    apply(rule.body, selector.specificity, sheet * _MOST_CSS + place, list(found))
    names = set[str]().union(*map(names_of, nodes.values()))
    for sheet, rules in others if nodes else ():
        for place, rule in rules:
            for selector in selectors_of(rule.selectors):
                if selector.subject <= names and selector.names <= present:
                    keys = [key for key in matcher.select(selector) if key in nodes]
                    apply(rule.body, selector.specificity, sheet * _MOST_CSS + place, keys)
    verdicts = {}
    for key, node in nodes.items():
        apply(node.attrs.get("style") or "", _INLINE, 0, [key])
        style: Declarations = {}
        for _, declarations in sorted(applied[key], key=lambda pair: pair[0]):
            style |= declarations
        verdicts[key] = _hides_node(style, node)
    return verdicts


def _names_in(html: str) -> set[str]:
    """Every `.class` and `#id` of the page, and maybe more."""
    names = set()
    for attribute, *values in set(_NAMING.findall(html.lower())):
        mark = "#" if attribute == "id" else "."
        names.update([mark + name for name in "".join(values).split()])
    return names
