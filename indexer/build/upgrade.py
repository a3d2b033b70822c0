"""Brings an index to the latest recipe, from its stored box models and screenshots."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import replace

from websim.core.arguments import Progress
from websim.core.page import Derived, Page
from websim.core.settings import Extras, Scoring
from websim.indexer.build.logins import erase_logins
from websim.indexer.derive import Recipe, derive_again
from websim.indexer.meaning import encoded
from websim.indexer.store import folder
from websim.indexer.store.editions import Deriver
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Fill, Writer
from websim.indexer.vectors.traits import LATEST, TRAITS

log = logging.getLogger("websim")

LOST_LOOK_WEIGHTS = "upgrade/look-weights"  # a note: they are to be fitted to the game again


@contextlib.contextmanager
def writing(
    store: Store, wait: float, progress: Progress | None = None, fill: Fill | None = None
) -> Iterator[Writer]:
    """The writer of an index that is up to date."""
    with Writer(store, wait, fill) as writer:
        upgrade(store, writer, progress)
        yield writer


def upgrade(store: Store, writer: Writer, progress: Progress | None = None) -> bool:
    """True if the pages were derived again, which makes the segments anew."""
    derives = _has_earlier_model(store)
    if derives and len(store):
        log.warning(
            "upgrading %s, %s pages, to this version of websim, which changes its scores; "
            "queries go on meanwhile, and if it is stopped the next write resumes it",
            store.path,
            f"{len(store):,}",
        )
    if derives:
        apply(store, writer, store.classifier(), store.settings.extras, progress)
    if store.catalog.format() < folder.FORMAT:
        if not derives:
            log.warning("upgrading %s to format %d, which reads it once", store.path, folder.FORMAT)
        with folder.disk_errors(store.path):
            folder.mark_as_current(store.path, store.shard_count)
        scoring = for_latest_look(store.settings.scoring, store)
        writer.configure(replace(store.settings, scoring=scoring))
        erase_logins(store, writer)
        store.catalog.set_format(folder.FORMAT)
    return derives


def latest_recipe(store: Store) -> Recipe:
    return Recipe.latest(store.classifier(), store.settings.extras)


def is_outdated(store: Store) -> bool:
    return store.catalog.format() < folder.FORMAT or _has_earlier_model(store)


def _has_earlier_model(store: Store) -> bool:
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
    scoring = for_latest_look(store.settings.scoring, store)
    settings = replace(store.settings, scoring=scoring, extras=extras)
    writer.derive_again(recipe.versions.model, deriver(recipe), settings, classifier, report)


def deriver(recipe: Recipe) -> Deriver:
    def derive(page: Page) -> Derived:
        return encoded([derive_again(page, recipe)], recipe.extras.encoder)[0]

    return derive


def for_latest_look(scoring: Scoring, store: Store) -> Scoring:
    """Weights that were tuned for the first look say nothing of most of today's traits.

    Format 2 kept them on the few traits that both looks share, and gave the others none.
    """
    weights, shared = scoring.look_weights, TRAITS[1].names
    if weights is None:
        return scoring
    if len(weights) == len(LATEST.names) and any(
        weight for name, weight in LATEST.named(weights).items() if name not in shared
    ):
        return scoring
    log.warning(
        "the look weights of %s were tuned for an earlier look, so the defaults take their place; "
        "if they came from labels, fit them again with `websim tune LABELS --fit look`",
        store.path,
    )
    store.notes.put(LOST_LOOK_WEIGHTS, b"")
    return replace(scoring, look_weights=None)
