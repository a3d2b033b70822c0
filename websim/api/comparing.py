"""`compare`, and the history of a URL, which compares each capture with the one before."""

import os
from collections.abc import Sequence
from dataclasses import asdict

from websim.api.loading import Loaded, Loader
from websim.api.parts import Parts
from websim.api.results import Change, Comparison
from websim.core.identity import from_micros
from websim.core.settings import Scoring
from websim.search import comparison
from websim.search.searcher import Searcher

SHARED_TERMS = 12
Part = int | str | Sequence[float] | None


def compare_pages(
    loader: Loader,
    pages: tuple[Loaded, Loaded],
    parts: tuple[Part, Part],
    scoring: Scoring,
    searcher: Searcher | None,
) -> Comparison:
    from websim.api.layouts import Scene, side_of  # SciPy is slow to import

    a, b = pages
    query_a, shown_a = side_of(loader, a, parts[0])
    query_b, shown_b = side_of(loader, b, parts[1])
    scene = Scene(shown_a, shown_b)
    compare = comparison.compare if searcher is None else searcher.compare
    found = compare(query_a, query_b, scoring)
    return Comparison(
        a=a.info.url,
        b=b.info.url,
        score=found.score,
        text_sim=found.text_sim,
        vis_sim=found.vis_sim or 0.0,
        layout_distance=scene.alignment.distance,
        picture_sim=scene.picture_sim(),
        midf=searcher is not None,
        terms=dict(found.terms[:SHARED_TERMS]),
        look=found.look,
        layout=asdict(scene.alignment.parts),
        _scene=scene,
    )


def history(parts: Parts, page: str | os.PathLike[str]) -> list[Change]:
    changes: list[Change] = []
    for info in parts.store.captures(parts.loader.get(page).url):
        step = parts.searcher.compare(changes[-1].id, info.id) if changes else None
        sims = (None, None) if step is None else (step.text_sim, step.vis_sim)
        changes.append(Change(info.id, info.url, info.title, from_micros(info.captured_at), *sims))
    return changes
