"""Copies an old index into one of today's format, and switches its folder over to the copy."""

import contextlib
import functools
import logging
import os
import shlex
import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from websim.core.boxes import BoxModel
from websim.core.capture import Problem
from websim.core.errors import StoreError, UsageError
from websim.core.logins import without_logins
from websim.core.packing import unpack
from websim.core.page import Page
from websim.indexer.build.deriving import derived_by, keep_classifier, recipe_of, settle_index
from websim.indexer.classifier.model import Classifier
from websim.indexer.derive import Recipe, derive
from websim.indexer.store import folder
from websim.indexer.store.folder import OldFormatError, Pointer
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.migrations import logins, look_weights
from websim.migrations.old_index import PARCELS, OldIndex, OldPage, decode_info

log = logging.getLogger("websim")

_PAGES_AT_ONCE = 256  # the most that a kill can lose
_PROGRESS_SECONDS = 10.0
_DONE = "migration/done"  # a note in the copy: how many of the old pages it has
_KEPT_CLASSIFIER = "old-classifier.model"


def migrate(path: Path) -> None:
    """The old files stay as they are until the pointer is replaced, so a kill loses nothing."""
    if not all(os.access(each, os.W_OK) for each in (path, path / folder.POINTER)):
        raise StoreError(
            f"{path} was written by an earlier websim and is read-only; copy it forward with "
            f"`websim merge {shlex.quote(str(path))} --index NEW`"
        )

    @functools.cache
    def warn_once() -> None:
        log.warning("%s has to be migrated; waiting for the process that is changing it", path)

    with folder.locked(path, folder.WRITER_LOCK, heartbeat=warn_once), folder.disk_errors(path):
        with contextlib.suppress(OldFormatError):
            Pointer.read(path)
            return  # that process has done it
        with OldIndex(path) as old:
            draft, whole = (path / f"{folder.DRAFT}{old.commit}{end}" for end in ("", "-whole"))
            if not whole.exists():
                copy_forward(old, draft)
                draft.rename(whole)
        shutil.rmtree(path / folder.RECORD_INDEXES, ignore_errors=True)  # they may hold passwords
        _switch_to(whole, path)


def _switch_to(copy: Path, path: Path) -> None:
    """It can be cut short at any point. The index stays its owner's, whoever has opened it."""
    pointer = Pointer.read(copy)
    for new in [*copy.glob("*/"), *copy.glob("*/*"), *copy.glob("*.lock")]:
        folder.copy_rights(path if new.is_dir() else path / folder.POINTER, new)
    for name in (pointer.catalog, *pointer.shards, folder.CATALOG_LOCK):
        if (copy / name).exists():
            (copy / name).replace(path / name)
    folder.copy_rights(path / folder.POINTER, path / folder.WRITER_LOCK)
    pointer.write(path)
    shutil.rmtree(path / PARCELS, ignore_errors=True)
    folder.sweep(path)


def copy_forward(old: OldIndex, target: Path) -> None:
    """If it was cut short, the same call goes on from there."""
    log.warning(
        "migrating %s, with %s captures, from an earlier format; it is safe to interrupt this",
        *(old.path, f"{len(old):,}"),
    )
    settings = replace(
        old.settings,
        scoring=look_weights.carried_over(old.settings.scoring, old.path),
        replay_url=without_logins(old.settings.replay_url or "") or None,
    )
    with Store.open(target, True, len(old.shards), settings) as store:
        with Writer(store) as writer:
            writer.configure(classifier=keep_classifier(store, _classifier(old)))
            _copy_pages(old, writer)
            settle_index(writer)
            logins.copy_catalog(old, store)
        if settings.scoring != old.settings.scoring:
            look_weights.fit_to_the_game(store)
        store.put_notes({_DONE: None})


def _classifier(old: OldIndex) -> Classifier | None:
    try:
        return Classifier.from_bytes(old.classifier) if old.classifier else None
    except UsageError as error:
        place = old.path / _KEPT_CLASSIFIER
        if os.access(old.path, os.W_OK):
            place.write_bytes(old.classifier or b"")
        log.warning(
            "the shipped classifier takes the place of the index's own, which stays in %s (%s)",
            *(place if place.exists() else old.path, error),
        )
        return None


def _copy_pages(old: OldIndex, writer: Writer) -> None:
    store, told_at = writer.store, time.monotonic()
    recipe, done = recipe_of(store.reader()), int(store.reader().catalog.note(_DONE) or 0)
    remaining = islice(old.pages(), done, None)
    while batch := list(islice(remaining, _PAGES_AT_ONCE)):
        pages = [page for stored in batch for page in _page(stored, recipe, store)]
        writer.add(derived_by(store, recipe, pages))
        done += len(batch)
        store.put_notes({_DONE: str(done).encode()})
        if time.monotonic() - told_at >= _PROGRESS_SECONDS:
            told_at = time.monotonic()
            log.warning("migrating %s: %s of %s", old.path, f"{done:,}", f"{len(old):,}")


def _page(stored: OldPage, recipe: Recipe, store: Store) -> Iterator[Page]:
    """Nothing, if what only a browser can give is damaged. The page is then listed as failed."""
    info = decode_info(stored.info) if stored.info else None
    if not (info and stored.rendering and (stored.screenshot or not info.is_rendered)):
        url, at = (without_logins(info.url), info.captured_at) if info else ("", None)
        detail = f"the records of {url or 'a page'} were damaged; index it again"
        problem = Problem(url, info.source if info else "", "unreadable", detail, captured_at=at)
        log.warning("%s", detail)
        store.write_catalog(lambda catalog: catalog.add_problems([problem]))
        return
    info, rendering, derived = stored.decoded()
    if derived is None:
        model = unpack(BoxModel, rendering.box_model)
        derived = derive(model, rendering.screenshot, recipe, None, info, rendering.links)
    yield logins.cleaned(Page(info, rendering, derived))
