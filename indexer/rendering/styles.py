"""The computed styles that a snapshot asks for, and parsers of their values."""

import functools
import re

STYLES = (
    "display",
    "position",
    "visibility",
    "opacity",
    "overflow-x",
    "overflow-y",
    "clip",
    "clip-path",
    "background-color",
    "background-image",
    "background-clip",
    "border-top",
    "border-right",
    "border-bottom",
    "border-left",
    "border-top-left-radius",
    "-webkit-text-fill-color",
    "font-size",
    "font-weight",
    "font-family",
    "font-style",
    "text-decoration-line",
    "line-height",
    "white-space-collapse",
    "content-visibility",
    "writing-mode",
)
Rgba = tuple[float, float, float, float]
_NUMBER = re.compile(r"-?\d*\.?\d+(?:e[-+]?\d+)?")
_TRANSPARENT: Rgba = (0.0, 0.0, 0.0, 0.0)
_cached = functools.lru_cache(maxsize=4096)


@_cached
def number(value: str) -> float:
    """The first number in a value; 0 where it has none."""
    found = _NUMBER.search(value)
    return min(float(found[0]), 1e6) if found else 0.0


@_cached
def color(value: str) -> Rgba:
    """Red, green and blue from 0 to 255, and opacity from 0 to 1."""
    if value.startswith("rgb"):
        red, green, blue, alpha, *_ = *map(float, _NUMBER.findall(value)), 1.0
        return red, green, blue, alpha
    if not value:
        return _TRANSPARENT
    from coloraide import Color  # for oklch(), lab(), color() and the like

    try:
        parsed = Color(value).convert("srgb").clip()
    except ValueError:
        return _TRANSPARENT
    red, green, blue = (255 * part for part in parsed.coords(nans=False))
    return red, green, blue, parsed.alpha(nans=False)


@_cached
def border(value: str) -> Rgba:
    """The colour of one side's border; transparent where none is drawn."""
    width, _, rest = value.partition(" ")
    style, _, paint = rest.partition(" ")
    return _TRANSPARENT if style in ("none", "hidden") or not number(width) else color(paint)


@_cached
def clips_everything(value: str) -> bool:
    """Whether a `clip` or `clip-path` leaves nothing to see."""
    numbers = [float(part) for part in _NUMBER.findall(value)]
    if value.startswith("rect(") and len(numbers) == 4:
        top, right, bottom, left = numbers
        return min(right - left, bottom - top) <= 1
    if value.startswith("inset(") and len(numbers) == 1:
        return numbers[0] >= (50 if "%" in value else 999)
    if value.startswith("circle(") and numbers:
        return numbers[0] == 0
    return value.startswith("polygon(") and not any(numbers)


@_cached
def font_list(value: str) -> str:
    return ",".join(name.strip(" \"'") for name in value.lower().split(","))[:200]
