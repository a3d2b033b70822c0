"""The index's notes as one server has them."""

import threading
from collections.abc import Mapping

from websim.indexer.store.store import Store


class Notes:
    """With `save` off, changes stay in memory. None stands for a deleted note."""

    def __init__(self, store: Store, save: bool) -> None:
        self._store, self._save = store, save
        self._unsaved: dict[str, bytes | None] = {}
        self.lock = threading.Lock()  # for callers that keep something in step with the notes

    def under(self, prefix: str) -> dict[str, bytes | None]:
        unsaved = {
            key: note for key, note in self._unsaved.copy().items() if key.startswith(prefix)
        }
        with self._store.reader() as reader:
            return {**reader.catalog.notes(prefix), **unsaved}

    def get(self, key: str) -> bytes | None:
        with self._store.reader() as reader:
            return self._unsaved.get(key, reader.catalog.note(key))

    def put(self, notes: Mapping[str, bytes | None]) -> None:
        (self._store.put_notes if self._save else self._unsaved.update)(notes)
