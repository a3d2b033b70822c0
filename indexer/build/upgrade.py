"""Brings an index to the latest recipe, from its stored box models and screenshots."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from websim.core.arguments import Progress
from websim.core.settings import Scoring
from websim.indexer.derive import Recipe, derive_again
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.indexer.vectors.traits import LATEST, Traits

log = logging.getLogger("websim")


@contextlib.contextmanager
def writing(store: Store, wait: float, progress: Progress | None = None) -> Iterator[Writer]:
    """The writer of an index that is up to date."""
    with Writer(store, wait) as writer:
        upgrade(store, writer, progress)
        yield writer


def upgrade(store: Store, writer: Writer, progress: Progress | None = None) -> bool:
    """False if there was nothing to do."""
    if not is_outdated(store):
        return False
    if pages := len(store):
        log.warning(
            "upgrading %s, %s pages, to this version of websim, which changes its scores; "
            "queries go on meanwhile, and if it is stopped the next write resumes it",
            store.path,
            f"{pages:,}",
        )
    apply(store, writer, store.classifier(), progress)
    return True


def is_outdated(store: Store) -> bool:
    latest = Recipe.of(None, store.classifier()).versions.model
    models = {manifest.model for manifest in store.manifests()}
    return not store.catalog.edition() or bool(models - {None, latest})


def apply(
    store: Store, writer: Writer, classifier: bytes | None, progress: Progress | None
) -> None:
    """Derives what the latest recipe with this classifier changes, and keeps the rest."""

    def report(done: int, total: int) -> None:
        log.info("deriving pages again: %s of %s", f"{done:,}", f"{total:,}")
        if progress:
            progress(done, total)

    recipe, settings = Recipe.of(None, classifier), store.settings
    settings = replace(settings, scoring=for_latest_look(settings.scoring, store.traits))
    derive = partial(derive_again, recipe=recipe)
    writer.derive_again(recipe.versions.model, derive, settings, classifier, report)


def for_latest_look(scoring: Scoring, traits: Traits) -> Scoring:
    """Look weights that a user has set stay with their traits, and new traits get none."""
    if scoring.look_weights is None:
        return scoring
    named = traits.named(scoring.look_weights)
    weights = tuple(named.get(name, 0.0) for name in LATEST.names)
    return replace(scoring, look_weights=weights if any(weights) else None)
