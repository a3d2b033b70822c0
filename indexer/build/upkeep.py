"""Changes to an index that need no browser: `compact`, `rebuild` and `merge`."""

import contextlib
import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from websim.core.arguments import Progress
from websim.core.errors import UsageError
from websim.core.settings import Extras
from websim.indexer import meaning
from websim.indexer.build import upgrade
from websim.indexer.build.drift import warn_of_other_browser
from websim.indexer.classifier.model import Classifier
from websim.indexer.store import folder
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Added, Writer

SHIPPED_MODEL = "default"


def compact(store: Store, wait: float, progress: Progress | None) -> int:
    """Returns the bytes that were given back."""
    with upgrade.writing(store, wait) as writer:
        before = folder.disk_bytes(store.path)
        # They hold copies of the records of an archive that is packed as one stream.
        shutil.rmtree(store.path / folder.RECORD_INDEXES, ignore_errors=True)
        writer.compact(progress)
        return max(before - folder.disk_bytes(store.path), 0)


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
    with Writer(store, wait=wait) as writer:
        had = store.settings.extras
        extras = Extras(had.parts if parts is None else parts, record or had.encoder)
        if model is not None or record or extras != had:
            given = own.to_bytes() if own else None
            classifier = store.classifier() if model is None else given
            upgrade.apply(store, writer, classifier, extras, progress)
            upgrade.upgrade(store, writer)
        elif not upgrade.upgrade(store, writer, progress):
            writer.rebuild(progress)


def merge(
    store: Store, others: Sequence[str | os.PathLike[str]], wait: float, progress: Progress | None
) -> Added:
    """An empty index takes the first one's settings. Pages of another recipe are derived again."""
    if not others:
        raise UsageError("nothing to merge; name the indexes whose pages should be copied")
    with contextlib.ExitStack() as stack:
        donors = [stack.enter_context(Store.open(Path(other))) for other in others]
        writer = stack.enter_context(upgrade.writing(store, wait))
        added = []
        for donor in donors:
            if store.is_empty:
                scoring = upgrade.for_latest_look(donor.settings.scoring, store)
                writer.configure(replace(donor.settings, scoring=scoring))
                upgrade.apply(store, writer, donor.classifier(), donor.settings.extras, None)
            derive = upgrade.deriver(upgrade.latest_recipe(store))
            # What comes from an earlier format needs that format's upgrade.
            store.catalog.set_format(donor.catalog.format())
            added.append(writer.absorb(donor, derive, progress))
            upgrade.upgrade(store, writer)
            if not store.settings.fingerprint:
                writer.configure(replace(store.settings, fingerprint=donor.settings.fingerprint))
            warn_of_other_browser(store, donor.settings.fingerprint, f"in {donor.path}")
    return Added(sum(each.new for each in added), sum(each.updated for each in added))
