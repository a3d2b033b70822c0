"""All that websim knows of its earlier formats. An old index is migrated when it is opened."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from websim.indexer.store.folder import OldFormatError
from websim.indexer.store.store import Store


def open_store(path: Path, create: bool, shards: int | None) -> Store:
    try:
        return Store.open(path, create, shards)
    except OldFormatError:
        from websim.migrations.migrating import migrate

    migrate(path)
    return Store.open(path, create, shards)


@contextlib.contextmanager
def opened_unchanged(path: Path, scratch: Path) -> Iterator[Store]:
    """An old index stays as it is, and a migrated copy of it lies in `scratch` meanwhile."""
    with contextlib.ExitStack() as stack:
        try:
            store = Store.open(path)
        except OldFormatError:
            from websim.migrations.migrating import copy_forward
            from websim.migrations.old_index import OldIndex

            copy = Path(stack.enter_context(tempfile.TemporaryDirectory(".migrated", dir=scratch)))
            with OldIndex(path) as old:
                copy_forward(old, copy)
            store = Store.open(copy)
            store.path = path  # for messages
        yield stack.enter_context(store)
