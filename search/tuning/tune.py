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
from websim.core.filters import Filters
from websim.core.page import is_wordless
from websim.core.rows import ON_REQUEST
from websim.indexer.store.reader import Reader
from websim.indexer.store.rows import NEVER
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.indexer.vectors.traits import LATEST
from websim.search.engine.factors.factor import Matrix
from websim.search.engine.filtering import chosen, infos_of
from websim.search.engine.presets import POWERS_BY_KIND
from websim.search.engine.scoring import factor
from websim.search.tuning import fitting
from websim.search.tuning.judgments import Judgments
from websim.search.tuning.labels import Labels, judgments_of
from websim.search.tuning.perception import Choices

log = logging.getLogger("websim")

# Unlabelled pages give the term statistics, and rivals to pairs. Up to here all are taken.
_BACKGROUND_PAGES = 3000
LEAST_AGREEMENTS = 12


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
    store: Store, fit: Callable[[Reader], fitting.Fitted], dry_run: bool, wait: float
) -> Tuning:
    with store.reader() as reader:
        fitted = fit(reader)
    if saved := fitted.after > fitted.before and not dry_run:
        with Writer(store, wait) as writer:
            if fitted.powers_by_kind is None:
                writer.configure(scoring=fitted.scoring)
            else:
                writer.configure(powers_by_kind=fitted.powers_by_kind)
    return Tuning(
        before=fitted.before,
        after=fitted.after,
        trained_on=fitted.trained_on,
        held_out=fitted.held_out,
        text_power=fitted.scoring.powers["text"],
        vis_power=fitted.scoring.powers["vis"],
        coefficients=by_class(fitted.scoring.coefficients),
        look_weights=LATEST.named(fitted.scoring.look_weights),
        saved=saved,
        powers_by_kind=fitted.powers_by_kind,
    )


def fit_to_labels(
    reader: Reader, labels: Labels, fit: Names, seed: int, by_kind: bool = False
) -> fitting.Fitted:
    known = typing.get_args(fitting.Knob)
    knobs = [knob for knob in known if knob in as_tuple(fit)]
    if not knobs or len(knobs) != len(set(as_tuple(fit))):
        raise UsageError(f"cannot fit {fit!r}; choose from {', '.join(known)}")
    judgments = judgments_of(reader, labels)
    # Their Text_Sim of 0 would tell against the text, whatever the pages say.
    if wordless := {page for page in judgments.pages() if is_wordless(reader.get(page))}:
        log.warning("%d labelled screenshot(s) have no words, and are left out", len(wordless))
        judgments = judgments.without(wordless)
    # Ids are hashes, so the lowest are a fair sample.
    worded = (info.id for info in reader.infos() if not is_wordless(info))
    background = heapq.nsmallest(_BACKGROUND_PAGES, worded)
    ids = sorted({*judgments.pages(), *background})
    questions = _questions(judgments, {page: row for row, page in enumerate(ids)})
    stored = ((d.counts, d.look, d.kind) for d in map(reader.derived, ids))
    counts, looks, kinds = zip(*stored, strict=True)
    pages = fitting.Pages(counts, np.stack(looks), _other_factors(reader, ids))
    if by_kind:
        had = POWERS_BY_KIND | reader.settings.powers_by_kind
        return fitting.tune_by_kind(pages, questions, kinds, reader.settings.scoring, had, seed)
    return fitting.tune(pages, questions, reader.settings.scoring, knobs, seed)


def fit_to_game(reader: Reader, agreed: list[list[str]], seed: int) -> fitting.Fitted:
    """Fit on two thirds of the agreements. Each gives two choices, which stay on one side."""
    if len(agreed) < LEAST_AGREEMENTS:
        raise UsageError(
            f"the game has {len(agreed)} agreements and tuning needs {LEAST_AGREEMENTS}; "
            "play with `websim serve --allow-game`, or give labels"
        )
    random.Random(seed).shuffle(agreed)
    look = functools.cache(lambda page: reader.derived(page).look)

    def choices(there: list[list[str]]) -> Choices:
        back = [[choice, page, *rivals] for page, choice, *rivals in there]
        return Choices.of([list(map(look, pages)) for pages in there + back])

    cut = len(agreed) // 3
    start = LATEST.resolved(reader.settings.scoring.look_weights)
    weights, held_out = choices(agreed[cut:]).fit(start), choices(agreed[:cut])
    # With one right answer, average precision is the reciprocal rank.
    before, after = (float(np.mean(1 / held_out.ranks(each))) for each in (start, weights))
    scoring = replace(reader.settings.scoring, look_weights=weights)
    return fitting.Fitted(scoring, before, after, 2 * (len(agreed) - cut), 2 * cut)


def _other_factors(reader: Reader, ids: list[str]) -> dict[str, Matrix]:
    """The vectors of those that count in the index's scoring, besides text and look."""
    names = reader.settings.scoring.powers.keys() - {"text", "vis"}
    if not names:
        return {}
    collection, wanted = reader.collection(), np.array([bytes.fromhex(page) for page in ids])
    rows = [
        (segment, own[np.isin(segment.rows.id[own], wanted)])
        for segment, own in chosen(collection, Filters(until=NEVER))
    ]
    by_id = np.argsort([info.id for info in infos_of(reader, rows)])
    return {name: factor(collection, name).vectors(rows)[by_id] for name in names}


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
