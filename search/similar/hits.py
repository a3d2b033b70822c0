"""A hit. Results are plain frozen records, so `pandas.DataFrame(hits)` makes a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from pathlib import Path
from typing import Any

from websim.core.rows import ON_REQUEST
from websim.core.settings import Powers
from websim.reports.displays import DisplayedList, displayed
from websim.search.engine.query import Scored


@displayed
@dataclass(frozen=True)
class Hit:
    """A page that is similar to a query: `score = text_sim ** text_power * vis_sim ** vis_power`,
    times the powers of `link_sim` and `meaning_sim` where those were asked for.

    It is `weak` if unrelated pages of the index often score as high. With `explain=True`, `terms`,
    `look` and `links` hold what adds most to each similarity. Words and unrendered pages have no
    `vis_sim`. A hit that is a part of a page has its CSS `selector`, its `box` and its `text`.
    With a wordless screenshot there is no `text_sim`, and `vis_sim ** 4` stands in for it.

    A hit for words is `weak` if it lacks most of them. It has a `snippet` of plain text, the start
    and end of each match in that as `marks`, and the URLs of the `copies` that it stands for.
    `corrected` gives each typed word that no page has, with the word that took its place.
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
    text_sim: float | None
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
    snippet: str | None = field(default=None, metadata=ON_REQUEST)
    marks: tuple[tuple[int, int], ...] | None = field(default=None, metadata=ON_REQUEST)
    copies: tuple[str, ...] | None = field(default=None, metadata=ON_REQUEST)
    corrected: dict[str, str] | None = field(default=None, metadata=ON_REQUEST)


def hits_of(
    query: str,
    found: Sequence[tuple[Scored, float | None]],
    powers: Powers,
    chance: float,
    index: Path,
) -> list[Hit]:
    """From pages with their layout distances. The fields are written straight into each hit, since
    a frozen dataclass sets them one call at a time, which would take half of a small search."""
    shared = _DEFAULTS | {"query": query, "text_power": powers["text"], "vis_power": powers["vis"]}
    hits: list[Hit] = DisplayedList(map(object.__new__, [Hit] * len(found)))
    for rank, (hit, (page, layout_distance)) in enumerate(zip(hits, found, strict=True), 1):
        info, row = page.info, shared.copy()
        row["rank"], row["id"], row["url"], row["title"] = rank, info.id, info.url, info.title
        row["site"], row["captured_at"], row["flags"] = info.site, info.time, info.flags
        row["score"], row["weak"] = page.score, page.score < chance
        row["layout_distance"] = layout_distance
        for factor in page.sims:
            row[f"{factor}_sim"] = page.sims[factor]
        if part := page.part:
            row.update(selector=part.selector, box=part.box, text=part.text)
        if page.fields:
            row.update(page.fields)
        _set_fields(hit, row)
        _set_index(hit, index)
    return hits


_DEFAULTS: dict[str, Any] = {each.name: each.default for each in fields(Hit)} | {"vis_sim": None}
_set_fields, _set_index = (vars(Hit)[slot].__set__ for slot in ("__dict__", "_index"))
