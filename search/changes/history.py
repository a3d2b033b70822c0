"""`history`: what a page answered over time, and how each capture differs from the one before."""

import itertools
import os
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from websim.core.addresses import address_of
from websim.core.capture import Problem
from websim.core.errors import UnknownPageError
from websim.core.filters import Filters
from websim.core.identity import from_micros, page_url
from websim.core.page import PageInfo
from websim.indexer.links import link_key
from websim.indexer.store.reader import Reader
from websim.indexer.store.rows import NEVER
from websim.search.answers import Answer, answers_by_url
from websim.search.changes.comparing import Comparer, Kind
from websim.search.engine.filtering import chosen, infos_of
from websim.search.sides import one_history


@dataclass(frozen=True)
class Change:
    """One capture of a page, and how alike it is to the one before. The first has no scores.

    Where the URL redirected to `moved_to` or was gone, there is no `id`. `reason` lists what
    changed.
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
    reason: str | None = None


def history(reader: Reader, page: str | os.PathLike[str]) -> list[Change]:
    comparer = Comparer(reader)
    changes: list[Change] = []
    last: PageInfo | None = None
    for answer in records_of(reader, os.fspath(page))[2]:
        info, moment, reason = answer.page, from_micros(answer.at), None
        kind: Kind = "added" if info else "moved" if answer.target else "gone"
        sims: tuple[float | None, float | None] = None, None
        if info and last:
            if info == last and changes[-1].id:
                continue  # fetched again, which made no capture
            step = comparer.step(last, info)
            sims, reason = (step.text_sim, step.vis_sim), step.reason
            kind = step.change if changes[-1].id else kind
        id_, title = (info.id, info.title) if info else (None, "")
        answered = answer.status, answer.target
        changes.append(Change(id_, answer.url, title, moment, *sims, kind, *answered, reason))
        last = info or last
    return changes


def records_of(reader: Reader, name: str) -> tuple[list[PageInfo], list[Problem], list[Answer]]:
    """Those of all spellings of a page's URL, and the answers that make its history.

    A URL that only ever redirected also stands for the page that it led to.
    """
    info = reader.lookup(name)
    typed = page_url(name if "://" in name else f"https://{name}")
    urls = [info.url, typed] if info else [typed]
    keys = np.array([link_key(url) for url in urls], np.uint64)
    every = chosen(reader.collection(), Filters(until=NEVER))
    infos = infos_of(
        reader, [(s, rows[np.isin(s.rows.link_names[rows, 0], keys)]) for s, rows in every]
    )
    spellings = {*urls, *(each.url for each in infos), *itertools.chain(*map(_variants, urls))}
    problems = [problem for url in sorted(spellings) for problem in reader.catalog.problems(url)]
    if answers := one_history(answers_by_url(infos, problems), urls[0]):
        return infos, problems, answers
    raise UnknownPageError(f"{name} is not in the index; `websim export` lists its pages")


def _variants(url: str) -> list[str]:
    """Where a problem of the page may be filed. For a file, those are the folders above it."""
    if not url.startswith("http"):
        return [url[: at + 1] for at, sign in enumerate(url) if sign == "/"]
    path, mark, query = address_of(url).partition("?")
    parts = itertools.product(("http://", "https://"), ("", "www."), [path], ("", "/"))
    return ["".join((*each, mark, query)) for each in parts]
