"""A picture of a page, with what else is known of that page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

Area = tuple[float, float, float, float]  # x, y, width and height, in pixels of the page


@dataclass(frozen=True)
class Line:
    text: str
    box: Area


@dataclass(frozen=True)
class Field:
    """Something to type in. `type` is that of an HTML input, such as `password`."""

    type: str
    label: str
    box: Area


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
