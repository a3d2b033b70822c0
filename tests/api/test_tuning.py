"""The fitter, on synthetic counts and looks whose best settings are known."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from benchmarks.quality.measures import group_questions
from websim.core.blocks import BlockClass
from websim.core.errors import UsageError
from websim.core.page import TermCounts
from websim.core.settings import Powers, Scoring
from websim.indexer.vectors.traits import LATEST, visual_vectors
from websim.search.tuning import fitting as tuning

PAGES, WORDS = 60, 80
GROUPS = [row % 12 for row in range(PAGES)]


def random_counts(rng):
    dense = np.zeros((PAGES, WORDS, len(BlockClass)), np.uint16)
    dense[:, :, BlockClass.MAIN_TEXT] = rng.poisson(0.3, (PAGES, WORDS))
    return dense


def pages_of(dense, looks):
    held = [np.flatnonzero(page.any(axis=1)) for page in dense]
    counts = [
        TermCounts(terms.astype(np.uint64), page[terms], [])
        for terms, page in zip(held, dense, strict=True)
    ]
    return tuning.Pages(counts, looks)


def random_looks(rng, count=PAGES):
    return rng.random((count, LATEST.size)) ** 20


def test_the_measure_is_the_average_precision_of_the_papers_score():
    rng = np.random.default_rng(0)
    dense, looks = rng.poisson(0.1, (PAGES, WORDS, 6)).astype(np.uint16), random_looks(rng)
    scoring = Scoring(Powers(text=2, vis=3), coefficients=(5, 2, 1, 0, 0, 0))

    mtf = dense @ np.array(scoring.coefficients, float)
    text = mtf * (1 + np.log(PAGES / np.maximum((mtf > 0).sum(axis=0), 1)))
    text /= np.linalg.norm(text, axis=1, keepdims=True)
    scores = (text @ text.T) ** 2 * (visual_vectors(looks) @ visual_vectors(looks).T) ** 3
    same = np.equal.outer(GROUPS, GROUPS)
    expected = np.mean(
        [average_precision_score(np.delete(same[q], q), np.delete(scores[q], q)) for q in range(60)]
    )

    measure = pages_of(dense, looks).measure(group_questions(GROUPS))
    assert measure(scoring) == pytest.approx(expected, abs=1e-6)


def test_groups_that_share_only_a_look_raise_the_visual_power():
    rng = np.random.default_rng(1)
    looks = random_looks(rng, 12)[GROUPS] * 0.5 + random_looks(rng) + 0.2
    pages = pages_of(random_counts(rng), looks)
    fitted = tuning.tune(pages, group_questions(GROUPS), Scoring())
    assert fitted.scoring.powers["vis"] > 4 * fitted.scoring.powers["text"]
    assert fitted.after > 0.9 > 0.6 > fitted.before


def test_a_class_that_tells_the_groups_apart_gets_a_coefficient():
    rng = np.random.default_rng(2)
    dense = random_counts(rng)
    dense[np.arange(PAGES), GROUPS, BlockClass.DATE_AUTHORS] = 2
    pages = pages_of(dense, np.ones((PAGES, LATEST.size)))
    fitted = tuning.tune(pages, group_questions(GROUPS), Scoring())
    assert fitted.scoring.coefficients[BlockClass.DATE_AUTHORS] > 0
    assert fitted.after > 0.95


def test_equal_scores_earn_no_more_than_chance():
    pages = pages_of(random_counts(np.random.default_rng(3)), np.ones((PAGES, LATEST.size)))
    look_only = Scoring(Powers(vis=1))
    assert pages.measure(group_questions(GROUPS))(look_only) < 0.15


def test_no_group_lies_on_both_sides_of_the_split():
    training, held_out = tuning.split(group_questions(GROUPS), seed=0)
    assert (len(training), len(held_out)) == (40, 20)
    assert not {GROUPS[q.query] for q in training} & {GROUPS[q.query] for q in held_out}


def test_too_few_labels_are_refused():
    pages = pages_of(random_counts(np.random.default_rng(4)), np.ones((PAGES, LATEST.size)))
    with pytest.raises(UsageError, match="at least 4"):
        tuning.tune(pages, group_questions(["a", "a", "b"]), Scoring())
