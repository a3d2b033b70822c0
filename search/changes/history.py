"""`history`: what a URL answered over time, and how each capture differs from the one before."""

import os
from dataclasses import dataclass
from datetime import datetime

from websim.core.errors import UnknownPageError
from websim.core.identity import from_micros, normal_url
from websim.core.page import PageInfo
from websim.indexer.store.reader import Reader
from websim.search.answers import Answer, answers_of
from websim.search.changes.comparing import Kind, step_between


@dataclass(frozen=True)
class Change:
    """One capture of a URL, and how alike it is to the one before. The first has no scores.

    Where the URL redirected to `moved_to` or was gone, there is no `id`.
    """

    id: str | None
    url: str
    title: str
    captured_at: datetime
    text_sim: float | None
    vis_sim: float | None
    change: Kind | None = None
    status: int | None = None
    moved_to: str | None = None


def history(reader: Reader, page: str | os.PathLike[str]) -> list[Change]:
    changes: list[Change] = []
    last: PageInfo | None = None
    for answer in _answers(reader, os.fspath(page)):
        info, moment = answer.page, from_micros(answer.at)
        kind: Kind = "added" if info else "moved" if answer.target else "gone"
        sims: tuple[float | None, float | None] = None, None
        if info and last:
            if info == last and changes[-1].id:
                continue  # fetched again, which made no capture
            step = step_between(reader, last, info)
            sims = step.text_sim, step.vis_sim
            kind = step.change if changes[-1].id else kind
        id_, title = (info.id, info.title) if info else (None, "")
        changes.append(
            Change(id_, answer.url, title, moment, *sims, kind, answer.status, answer.target)
        )
        last = info or last
    return changes


def _answers(reader: Reader, name: str) -> list[Answer]:
    """A URL that only ever redirected also stands for the page that it led to."""
    info = reader.lookup(name)
    spellings = [name] if "://" in name else [f"https://{name}", f"http://{name}"]
    urls = {info.url} if info else set()
    problems = [
        p for url in urls | set(map(normal_url, spellings)) for p in reader.catalog.problems(url)
    ]
    answers = answers_of(reader.captures(info.url) if info else (), problems)
    if conclusive := [answer for answer in answers if answer.is_conclusive]:
        return conclusive
    raise UnknownPageError(f"{name} is not in the index; `websim export` lists its pages")
