"""`history`: a URL's captures, each compared with the one before."""

import os
from dataclasses import dataclass
from datetime import datetime

from websim.core.identity import from_micros
from websim.search.context import Context


@dataclass(frozen=True)
class Change:
    """One capture of a URL, and how alike it is to the one before. The first has no scores."""

    id: str
    url: str
    title: str
    captured_at: datetime
    text_sim: float | None
    vis_sim: float | None


def history(context: Context, page: str | os.PathLike[str]) -> list[Change]:
    changes: list[Change] = []
    for info in context.store.captures(context.loader.get(page).url):
        step = context.searcher.compare(changes[-1].id, info.id) if changes else None
        sims = (None, None) if step is None else (step.sim("text"), step.sim("vis"))
        changes.append(Change(info.id, info.url, info.title, from_micros(info.captured_at), *sims))
    return changes
