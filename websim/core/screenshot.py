"""A picture of a page, with what else is known of that page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from numbers import Real

from websim.core.errors import UsageError

Area = tuple[float, float, float, float]  # x, y, width and height, in pixels of the page

_NARROWEST, _WIDEST = 200, 10_000  # windows, in pixels of the page
_FARTHEST = 1e7  # pixels; no browser lays out much more


@dataclass(frozen=True)
class Line:
    text: str
    box: Area

    def __post_init__(self) -> None:
        _require("a line's text", self.text, str)
        object.__setattr__(self, "box", _area(self.box))


@dataclass(frozen=True)
class Field:
    """Something to type in. `type` is that of an HTML input, such as `password`."""

    type: str
    label: str
    box: Area

    def __post_init__(self) -> None:
        _require("a field's type", self.type, str)
        _require("a field's label", self.label, str)
        object.__setattr__(self, "box", _area(self.box))


@dataclass(frozen=True)
class Screenshot:
    """A PNG, JPEG or WebP of a page, held in memory.

    Without a `url` it is named by a hash of its content. Whoever had the page open may add the
    `width` of the window, in pixels of the page, and the `lines` of text and the `fields` that
    show. Whatever is None is worked out from the pixels.
    """

    picture: bytes = field(repr=False)
    url: str | None = None
    captured_at: datetime | None = None
    title: str = ""
    width: float | None = None
    lines: Sequence[Line] | None = field(default=None, repr=False, hash=False)
    fields: Sequence[Field] | None = field(default=None, repr=False, hash=False)

    def __post_init__(self) -> None:
        _require("a screenshot's picture", self.picture, bytes)
        _require("a screenshot's title", self.title, str)
        if self.url is not None:
            _require("a screenshot's URL", self.url, str)
        if self.captured_at is not None:
            _require("a screenshot's time", self.captured_at, datetime)
        if (width := self.width) is not None:
            if not _is_within(width, _NARROWEST, _WIDEST):
                raise UsageError(
                    f"the window's width is {width!r}; give {_NARROWEST} to {_WIDEST:,} pixels"
                )
            object.__setattr__(self, "width", float(width))
        for name, kind in (("lines", Line), ("fields", Field)):
            if (given := getattr(self, name)) is not None:
                items = tuple(given) if isinstance(given, Iterable) else (None,)
                if not all(isinstance(item, kind) for item in items):
                    raise UsageError(f"give a screenshot's {name} as a list of {kind.__name__}")
                object.__setattr__(self, name, items)  # the caller may change its own


def _require(what: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise UsageError(f"give {what} as {kind.__name__}, not {type(value).__name__}")


def _is_within(value: object, least: float, most: float) -> bool:
    return isinstance(value, Real) and not value < least and value <= most


def _area(box: object) -> tuple[float, ...]:
    numbers = tuple(box) if isinstance(box, Iterable) else ()
    least = (-_FARTHEST, -_FARTHEST, 0, 0)
    if len(numbers) != len(least) or not all(map(_is_within, numbers, least, [_FARTHEST] * 4)):
        raise UsageError(f"{box!r:.80} is no box; give x, y, width and height in pixels")
    return tuple(map(float, numbers))
