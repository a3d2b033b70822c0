"""Changes to an index that need no browser: `remove`, `rebuild` and `merge`."""

import contextlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from websim.api.arguments import Progress
from websim.api.parts import Parts
from websim.core.boxes import BoxModel
from websim.core.errors import StoreError, UsageError
from websim.core.packing import unpack
from websim.core.page import Derived, PageInfo, Rendering
from websim.indexer.build.drift import warn_of_other_browser
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Added, Writer

SHIPPED_MODEL = "default"


def remove(
    parts: Parts, pages: Sequence[str | os.PathLike[str]], site: str | None, wait: float
) -> list[str]:
    if not pages and site is None:
        raise UsageError("nothing to remove; name pages, or a site")
    with Writer(parts.store, wait=wait) as writer:
        found = [(page, parts.loader.get(page)) for page in pages]
        refs = [info.id if page == info.id else info.url for page, info in found]
        if site is not None:
            on_site = [info.url for info in parts.store.infos() if info.site == site]
            if not on_site:
                raise UsageError(f"no page has the site {site!r}; `websim export` lists the sites")
            refs += on_site
        return [info.id for info in writer.remove(dict.fromkeys(refs))]


def rebuild(
    parts: Parts, model: str | os.PathLike[str] | None, wait: float, progress: Progress | None
) -> None:
    from websim.indexer.classifier.model import Classifier
    from websim.indexer.derive import derive, model_version

    if model is None:
        classifier = parts.loader.classifier()
    else:
        classifier = None if model == SHIPPED_MODEL else Classifier.load(Path(model))

    def derive_again(_: PageInfo, rendering: Rendering) -> Derived:
        return derive(unpack(BoxModel, rendering.box_model), classifier)

    with Writer(parts.store, wait=wait) as writer:
        if model is None and parts.store.model == model_version(classifier):
            writer.rebuild(progress=progress)
        else:
            stored = None if classifier is None else classifier.to_bytes()
            writer.rebuild(derive_again, stored, progress)


def merge(
    store: Store,
    others: Sequence[str | os.PathLike[str]],
    wait: float,
    progress: Progress | None,
) -> Added:
    if not others:
        raise UsageError("nothing to merge; name the indexes whose pages should be copied")
    with contextlib.ExitStack() as stack:
        donors = [stack.enter_context(Store.open(Path(other))) for other in others]
        writer = stack.enter_context(Writer(store, wait=wait))
        added = []
        for donor in donors:
            added.append(writer.absorb(donor, progress))
            warn_of_other_browser(store, donor.settings.fingerprint, f"in {donor.path}")
    return Added(sum(each.new for each in added), sum(each.updated for each in added))


def about_to_be_made(path: Path) -> Path | None:
    """The outermost folder that a new index at `path` creates or fills. None if one is there."""
    path = path.absolute()
    if path.is_dir() and not any(path.iterdir()):
        return path / "*"  # only what goes into it
    return next((step for step in [*reversed(path.parents), path] if not step.exists()), None)


def discard_if_empty(store: Store, made: Path) -> None:
    """Take back an index that was made for work which then failed."""
    # Under the writer's lock, since another process may have begun to fill it.
    with contextlib.suppress(StoreError, OSError), Writer(store):
        if len(store):
            return
        store.close()
        path = store.path.absolute()
        for entry in path.iterdir():
            (shutil.rmtree if entry.is_dir() else Path.unlink)(entry)
        for folder in [path, *path.parents]:
            if folder.is_relative_to(made):
                folder.rmdir()
