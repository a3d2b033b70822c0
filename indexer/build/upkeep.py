"""`compact` and `rebuild`, which need no browser."""

import os
import shutil
from pathlib import Path

from websim.core.arguments import Progress
from websim.core.settings import Extras
from websim.indexer import meaning
from websim.indexer.build.deriving import change_recipe, recipe_of, settle_index
from websim.indexer.classifier.model import Classifier
from websim.indexer.derive import Recipe
from websim.indexer.store import folder
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

SHIPPED_MODEL = "default"


def compact(store: Store, wait: float, progress: Progress | None) -> int:
    """Returns the bytes that were given back."""
    with Writer(store, wait) as writer:
        before = folder.disk_bytes(store.folder)
        # They hold copies of the records of an archive that is packed as one stream.
        shutil.rmtree(store.folder / folder.RECORD_INDEXES, ignore_errors=True)
        writer.compact(progress)
        return max(before - folder.disk_bytes(store.folder), 0)


def rebuild(
    store: Store,
    model: str | os.PathLike[str] | None,
    parts: bool | None,
    encoder: meaning.EncoderRef | None,
    wait: float,
    progress: Progress | None,
) -> None:
    own = None if model is None or model == SHIPPED_MODEL else Classifier.load(Path(model))
    record = (
        None
        if encoder is None
        else meaning.record_of(encoder, store.settings.extras.encoder, anew=True)
    )
    with Writer(store, wait) as writer:
        with store.reader() as reader:
            had, stored_model = recipe_of(reader), reader.model
        extras = Extras(had.extras.parts if parts is None else parts, record or had.extras.encoder)
        recipe = Recipe(had.own_classifier if model is None else own, extras)
        if record or stored_model != recipe.versions.model:
            change_recipe(writer, recipe, progress)
        else:
            writer.rebuild(store.settings, None, progress)
            settle_index(writer)
