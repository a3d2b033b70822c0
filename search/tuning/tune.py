"""`tune`: fit the scoring to a user's labels, and keep it in the index."""

import functools
import heapq
import logging
import random
import typing
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from websim.core.arguments import Names, as_tuple
from websim.core.blocks import by_class
from websim.core.errors import UsageError
from websim.core.rows import ON_REQUEST
from websim.core.settings import Scoring
from websim.indexer.build.upgrade import LOST_LOOK_WEIGHTS, is_outdated, writing
from websim.indexer.store.store import Store
from websim.search.context import Context
from websim.search.engine.factors.factor import Matrix
from websim.search.engine.presets import POWERS_BY_KIND
from websim.search.engine.query import Filters
from websim.search.tuning import fitting
from websim.search.tuning.judgments import Judgments
from websim.search.tuning.labels import Labels, judgments_of
from websim.search.tuning.perception import Choices

log = logging.getLogger("websim")

# Unlabelled pages give the term statistics, and rivals to pairs. Up to here all are taken.
_BACKGROUND_PAGES = 3000
_LEAST_AGREEMENTS = 12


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
    powers_by_kind: dict[str, tuple[float, float]] | None = field(default=None, metadata=ON_REQUEST)


def tune(
    context: Context, fit: Callable[[Context], fitting.Fitted], dry_run: bool, wait: float
) -> Tuning:
    """An upgrade comes first, so that the weights fit the pages that they will score."""
    if not dry_run and context.store.catalog.database.writable and is_outdated(context.store):
        with writing(context.store, wait):
            pass
    with context.frozen(lasting=True) as frozen:
        fitted = fit(frozen)
    saved = fitted.after > fitted.before and not dry_run
    if saved and fitted.powers_by_kind is not None:
        with writing(context.store, wait) as writer:
            writer.configure(replace(context.store.settings, powers_by_kind=fitted.powers_by_kind))
    elif saved:
        save_scoring(context.store, lambda: fitted.scoring, wait)
    return Tuning(
        before=fitted.before,
        after=fitted.after,
        trained_on=fitted.trained_on,
        held_out=fitted.held_out,
        text_power=fitted.scoring.powers["text"],
        vis_power=fitted.scoring.powers["vis"],
        coefficients=by_class(fitted.scoring.coefficients),
        look_weights=context.store.traits.named(fitted.scoring.look_weights),
        saved=saved,
        powers_by_kind=fitted.powers_by_kind,
    )


def fit_to_labels(
    context: Context, labels: Labels, fit: Names, seed: int, by_kind: bool = False
) -> fitting.Fitted:
    known = typing.get_args(fitting.Knob)
    knobs = [knob for knob in known if knob in as_tuple(fit)]
    if not knobs or len(knobs) != len(set(as_tuple(fit))):
        raise UsageError(f"cannot fit {fit!r}; choose from {', '.join(known)}")
    judgments = judgments_of(context.loader, labels)
    # Ids are hashes, so the lowest are a fair sample.
    background = heapq.nsmallest(_BACKGROUND_PAGES, (info.id for info in context.store.infos()))
    ids = sorted({*judgments.pages(), *background})
    questions = _questions(judgments, {page: row for row, page in enumerate(ids)})
    if not questions:
        raise UsageError("the labels call no two pages similar; add pairs, or groups of several")
    stored = ((d.counts, d.look, d.kind) for d in map(context.store.derived, ids))
    counts, looks, kinds = zip(*stored, strict=True)
    pages = fitting.Pages(counts, np.stack(looks), _other_factors(context, ids))
    if by_kind:
        if not any(kinds):
            raise UsageError("this index knows no kinds of page; upgrade it with `websim rebuild`")
        had = POWERS_BY_KIND | context.store.settings.powers_by_kind
        return fitting.tune_by_kind(pages, questions, kinds, context.scoring, had, seed)
    return fitting.tune(pages, questions, context.scoring, knobs, seed)


def fit_to_game(context: Context, agreed: list[list[str]], seed: int) -> fitting.Fitted:
    """Fit on two thirds of the agreements. Each gives two choices, which stay on one side."""
    if len(agreed) < _LEAST_AGREEMENTS:
        raise UsageError(
            f"the game has {len(agreed)} agreements and tuning needs {_LEAST_AGREEMENTS}; "
            "play with `websim serve --allow-game`, or give labels"
        )
    random.Random(seed).shuffle(agreed)
    look = functools.cache(lambda page: context.store.derived(page).look)

    def choices(there: list[list[str]]) -> Choices:
        back = [[choice, page, *rivals] for page, choice, *rivals in there]
        return Choices.of([list(map(look, pages)) for pages in there + back])

    cut = len(agreed) // 3
    start = context.store.traits.resolved(context.scoring.look_weights)
    weights, held_out = choices(agreed[cut:]).fit(start), choices(agreed[:cut])
    # With one right answer, average precision is the reciprocal rank.
    before, after = (float(np.mean(1 / held_out.ranks(each))) for each in (start, weights))
    scoring = replace(context.scoring, look_weights=weights)
    return fitting.Fitted(scoring, before, after, 2 * (len(agreed) - cut), 2 * cut)


def refit_after_upgrade(context: Context, agreed: list[list[str]]) -> None:
    """An upgrade drops look weights that no longer fit. The game's rounds can give new ones."""
    if context.scoring.look_weights is None and len(agreed) >= _LEAST_AGREEMENTS:
        saved = tune(context, lambda frozen: fit_to_game(frozen, agreed, 0), False, 0.0).saved
        outcome = "they are in use now" if saved else "the defaults did as well, and stay"
        log.warning("fitted the look weights to the game's %d agreements; %s", len(agreed), outcome)
    context.store.notes.delete(LOST_LOOK_WEIGHTS)


def save_scoring(store: Store, scoring: Callable[[], Scoring], wait: float) -> None:
    """`scoring` is asked once the index is locked and up to date."""
    with writing(store, wait) as writer:
        writer.configure(replace(store.settings, scoring=scoring()))


def _other_factors(context: Context, ids: list[str]) -> dict[str, Matrix]:
    """The vectors of those that count in the index's scoring, besides text and look."""
    names = context.scoring.powers.keys() - {"text", "vis"}
    if not names:
        return {}
    with context.searcher.moment() as moment:
        wanted = np.array([bytes.fromhex(page) for page in ids])
        chosen = [
            (segment, rows[np.isin(segment.rows.id[rows], wanted)])
            for segment, rows in moment.chosen(Filters(since=-(1 << 63)))
        ]
        by_id = np.argsort([info.id for info in moment.infos(chosen)])
        return {name: moment.view.factor(name).vectors(chosen)[by_id] for name in names}


def _questions(judgments: Judgments, rows: dict[str, int]) -> list[fitting.Question]:
    """A query is ranked among judged pages where some are judged unlike it, else among all."""
    labelled = np.array([rows[page] for page in judgments.pages()])
    questions = []
    for query in sorted(judgments.queries()):
        grades = judgments.grades[query]
        judged = np.array([rows[page] for page in grades])
        relevant = judged[np.array(list(grades.values())) > 0]
        among = labelled if judgments.complete else judged if len(relevant) < len(judged) else None
        questions.append(fitting.Question(rows[query], relevant, among))
    return questions
