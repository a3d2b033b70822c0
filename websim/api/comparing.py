"""`compare`, and the history of a URL, which compares each capture with the one before."""

import os

from websim.api.loading import Loaded
from websim.api.parts import Parts
from websim.api.results import Change, Comparison
from websim.core.identity import from_micros
from websim.core.settings import Scoring
from websim.search import comparison
from websim.search.searcher import Searcher

SHARED_TERMS = 12


def compare_pages(a: Loaded, b: Loaded, scoring: Scoring, searcher: Searcher | None) -> Comparison:
    compare = comparison.compare if searcher is None else searcher.compare
    found = compare(a.query, b.query, scoring)
    return Comparison(
        a=a.info.url,
        b=b.info.url,
        score=found.score,
        text_sim=found.text_sim,
        vis_sim=found.vis_sim or 0.0,
        midf=searcher is not None,
        terms=dict(found.terms[:SHARED_TERMS]),
        look=found.look,
    )


def history(parts: Parts, page: str | os.PathLike[str]) -> list[Change]:
    changes: list[Change] = []
    for info in parts.store.captures(parts.loader.get(page).url):
        step = parts.searcher.compare(changes[-1].id, info.id) if changes else None
        sims = (None, None) if step is None else (step.text_sim, step.vis_sim)
        changes.append(Change(info.id, info.url, info.title, from_micros(info.captured_at), *sims))
    return changes
