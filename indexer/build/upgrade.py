"""Brings an index to the latest recipe, from its stored box models and screenshots."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import replace

from websim.core.arguments import Progress
from websim.core.page import Derived, Page
from websim.core.settings import Extras, Scoring
from websim.indexer.derive import Recipe, derive_again
from websim.indexer.meaning import encoded
from websim.indexer.store.editions import Deriver
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Fill, Writer
from websim.indexer.vectors.traits import LATEST, Traits

log = logging.getLogger("websim")


@contextlib.contextmanager
def writing(
    store: Store, wait: float, progress: Progress | None = None, fill: Fill | None = None
) -> Iterator[Writer]:
    """The writer of an index that is up to date."""
    with Writer(store, wait, fill) as writer:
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
    apply(store, writer, store.classifier(), store.settings.extras, progress)
    return True


def latest_recipe(store: Store) -> Recipe:
    return Recipe.latest(store.classifier(), store.settings.extras)


def is_outdated(store: Store) -> bool:
    latest = latest_recipe(store).versions.model
    models = {manifest.model for manifest in store.manifests()}
    return not store.catalog.edition() or bool(models - {None, latest})


def apply(
    store: Store,
    writer: Writer,
    classifier: bytes | None,
    extras: Extras,
    progress: Progress | None,
) -> None:
    """Derives what changes under the latest recipe with this classifier and these extras."""

    def report(done: int, total: int) -> None:
        log.info("deriving pages again: %s of %s", f"{done:,}", f"{total:,}")
        if progress:
            progress(done, total)

    recipe = Recipe.latest(classifier, extras)
    scoring = for_latest_look(store.settings.scoring, store.traits)
    settings = replace(store.settings, scoring=scoring, extras=extras)
    writer.derive_again(recipe.versions.model, deriver(recipe), settings, classifier, report)


def deriver(recipe: Recipe) -> Deriver:
    def derive(page: Page) -> Derived:
        return encoded([derive_again(page, recipe)], recipe.extras.encoder)[0]

    return derive


def for_latest_look(scoring: Scoring, traits: Traits) -> Scoring:
    """Look weights that a user has set stay with their traits, and new traits get none."""
    if scoring.look_weights is None:
        return scoring
    named = traits.named(scoring.look_weights)
    weights = tuple(named.get(name, 0.0) for name in LATEST.names)
    return replace(scoring, look_weights=weights if any(weights) else None)
