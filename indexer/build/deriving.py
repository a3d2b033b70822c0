"""How an index's pages are derived, and deriving them all again from their stored boxes."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import replace

from websim.core.arguments import Progress
from websim.core.page import Page
from websim.core.settings import Extras
from websim.indexer.classifier.model import Classifier
from websim.indexer.derive import Recipe, derive_again
from websim.indexer.meaning import encoded
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

log = logging.getLogger("websim")

_loaded = functools.lru_cache(maxsize=2)(Classifier.from_bytes)


def recipe_of(reader: Reader, for_query: bool = False) -> Recipe:
    """A query needs no parts, and gets its meaning only if that counts."""
    stored = reader.classifier()
    return Recipe(
        _loaded(stored) if stored else None, Extras() if for_query else reader.settings.extras
    )


def derived_by(recipe: Recipe, pages: Sequence[Page]) -> list[Page]:
    again = [replace(page, derived=derive_again(page, recipe)) for page in pages]
    return encoded(again, recipe.extras.encoder)


def keep_classifier(store: Store, classifier: Classifier | None) -> str | None:
    """Returns what `IndexSettings.classifier` calls it."""
    if classifier is None:
        return None
    store.put_notes({(key := f"classifier/{classifier.digest}"): classifier.to_bytes()})
    return key


def change_recipe(writer: Writer, recipe: Recipe, progress: Progress | None = None) -> None:
    """Derives what is different under `recipe`, which becomes the index's own."""

    def report(done: int, total: int | None) -> None:
        log.info("deriving pages again: %s of %s", f"{done:,}", f"{total:,}")
        if progress:
            progress(done, total)

    classifier = keep_classifier(writer.store, recipe.own_classifier)
    settings = replace(writer.store.settings, classifier=classifier, extras=recipe.extras)
    writer.rebuild(settings, lambda pages: [p.derived for p in derived_by(recipe, pages)], report)
