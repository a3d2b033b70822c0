"""`tune`: fit the scoring to a user's labels, and keep it in the index."""

import heapq
import typing
from dataclasses import dataclass, replace

import numpy as np

from websim.api.arguments import Names, as_tuple, by_class
from websim.api.contents import look_weights_of
from websim.api.game.findings import learn
from websim.api.labels import Labels, judgments_of
from websim.api.parts import Parts
from websim.core.errors import UsageError
from websim.core.settings import Scoring
from websim.indexer.store.writer import Writer
from websim.search import tuning
from websim.search.judgments import Judgments

# Unlabelled pages give the term statistics, and rivals to pairs. Up to here all are taken.
_BACKGROUND_PAGES = 3000


@dataclass(frozen=True)
class Tuning:
    """Fitted settings. `before` and `after` are the held-out queries' mean average precision."""

    before: float
    after: float
    trained_on: int
    held_out: int
    text_power: float
    vis_power: float
    coefficients: dict[str, float]
    look_weights: dict[str, float]
    saved: bool


def tune(parts: Parts, labels: Labels, fit: Names, dry_run: bool, seed: int, wait: float) -> Tuning:
    known = typing.get_args(tuning.Knob)
    knobs = [knob for knob in known if knob in as_tuple(fit)]
    if not knobs or len(knobs) != len(set(as_tuple(fit))):
        raise UsageError(f"cannot fit {fit!r}; choose from {', '.join(known)}")
    judgments = judgments_of(parts.loader, labels)
    # Ids are hashes, so the lowest are a fair sample.
    background = heapq.nsmallest(_BACKGROUND_PAGES, (info.id for info in parts.store.infos()))
    ids = sorted({*judgments.pages(), *background})
    questions = _questions(judgments, {page: row for row, page in enumerate(ids)})
    if not questions:
        raise UsageError("the labels call no two pages similar; add pairs, or groups of several")
    counts, looks = zip(*((d.counts, d.look) for d in map(parts.store.derived, ids)), strict=True)
    fitted = tuning.tune(
        tuning.Pages(counts, np.stack(looks)), questions, parts.scoring, knobs, seed
    )
    return _concluded(parts, fitted, dry_run, wait)


def tune_by_game(parts: Parts, dry_run: bool, seed: int, wait: float) -> Tuning:
    return _concluded(parts, learn(parts, seed), dry_run, wait)


def _concluded(parts: Parts, fitted: tuning.Fitted, dry_run: bool, wait: float) -> Tuning:
    saved = fitted.after > fitted.before and not dry_run
    if saved:
        save_scoring(parts, fitted.scoring, wait)
    return Tuning(
        before=fitted.before,
        after=fitted.after,
        trained_on=fitted.trained_on,
        held_out=fitted.held_out,
        text_power=fitted.scoring.text_power,
        vis_power=fitted.scoring.vis_power,
        coefficients=by_class(fitted.scoring.coefficients),
        look_weights=look_weights_of(fitted.scoring),
        saved=saved,
    )


def save_scoring(parts: Parts, scoring: Scoring, wait: float) -> None:
    with Writer(parts.store, wait=wait) as writer:
        writer.configure(replace(parts.store.settings, scoring=scoring))


def _questions(judgments: Judgments, rows: dict[str, int]) -> list[tuning.Question]:
    """A query is ranked among judged pages where some are judged unlike it, else among all."""
    labelled = np.array([rows[page] for page in judgments.pages()])
    questions = []
    for query in sorted(judgments.queries()):
        grades = judgments.grades[query]
        judged = np.array([rows[page] for page in grades])
        relevant = judged[np.array(list(grades.values())) > 0]
        among = labelled if judgments.complete else judged if len(relevant) < len(judged) else None
        questions.append(tuning.Question(rows[query], relevant, among))
    return questions
