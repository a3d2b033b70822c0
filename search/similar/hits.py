"""A hit. Results are plain frozen records, so `pandas.DataFrame(hits)` makes a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

from websim.core.rows import ON_REQUEST
from websim.reports.displays import displayed


@displayed
@dataclass(frozen=True)
class Hit:
    """A page that is similar to a query: `score = text_sim ** text_power * vis_sim ** vis_power`,
    times the powers of `link_sim` and `meaning_sim` where those were asked for.

    It is `weak` if unrelated pages of the index often score as high. With `explain=True`, `terms`,
    `look` and `links` hold what adds most to each similarity. Words and unrendered pages have no
    `vis_sim`. A hit that is a part of a page has its CSS `selector`, its `box` and its `text`.
    """

    __slots__ = ("__dict__", "__weakref__", "_index")  # see DisplayedList

    query: str
    rank: int
    id: str
    url: str
    title: str
    site: str
    captured_at: datetime
    score: float
    text_sim: float
    vis_sim: float | None
    flags: tuple[str, ...] = ()
    layout_distance: float | None = field(default=None, metadata=ON_REQUEST)
    terms: dict[str, float] | None = field(default=None, metadata=ON_REQUEST)
    look: dict[str, float] | None = field(default=None, metadata=ON_REQUEST)
    weak: bool = False
    text_power: float = 1.0
    vis_power: float = 1.0
    link_sim: float | None = None
    meaning_sim: float | None = None
    selector: str | None = field(default=None, metadata=ON_REQUEST)
    box: tuple[float, ...] | None = field(default=None, metadata=ON_REQUEST)
    text: str | None = field(default=None, metadata=ON_REQUEST)
    links: dict[str, float] | None = field(default=None, metadata=ON_REQUEST)
    replay_url: str | None = field(default=None, metadata=ON_REQUEST)


def hits_of(rows: Sequence[dict[str, Any]]) -> list[Hit]:
    """As `Hit(**row)` for each. A frozen dataclass sets its fields one call at a time, which would
    take a fifth of a small search."""
    hits = list(map(object.__new__, [Hit] * len(rows)))
    for hit, row in zip(hits, rows, strict=True):
        object.__setattr__(hit, "__dict__", _DEFAULTS | row)
    return hits


_DEFAULTS = {each.name: each.default for each in fields(Hit)}
