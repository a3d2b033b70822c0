"""Weights that were tuned for the look of format 1 say nothing of most of today's traits."""

import logging
from dataclasses import replace
from pathlib import Path

from websim.core.settings import Scoring
from websim.indexer.store.store import Store
from websim.indexer.vectors.traits import LATEST
from websim.search.game.findings import agreements
from websim.search.tuning import tune

log = logging.getLogger("websim")

# Format 2 kept such weights on the traits that both looks share, and gave the others none.
_SHARED = ("text_styles", "box_styles", "columns", "masthead", "raw_attributes")


def carried_over(scoring: Scoring, index: Path) -> Scoring:
    weights = scoring.look_weights
    if weights is None or (
        len(weights) == len(LATEST.names)
        and any(weight for name, weight in LATEST.named(weights).items() if name not in _SHARED)
    ):
        return scoring
    log.warning(
        "the look weights of %s were tuned for an earlier look, so the defaults take their place; "
        "if they came from labels, fit them again with `websim tune LABELS --fit look`",
        index,
    )
    return replace(scoring, look_weights=None)


def fit_to_the_game(store: Store) -> None:
    agreed = agreements(store.reader())
    if len(agreed) >= tune.LEAST_AGREEMENTS:
        saved = tune.tune(store, lambda reader: tune.fit_to_game(reader, agreed, 0), False, 0).saved
        outcome = "they are in use now" if saved else "the defaults did as well, and stay"
        log.warning("fitted the look weights to the game's %d agreements; %s", len(agreed), outcome)
