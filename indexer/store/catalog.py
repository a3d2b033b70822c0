"""What belongs to the whole index: settings, the classifier, aliases, problems and notes."""

import contextlib
import functools
import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from websim.core.capture import Capture, Problem
from websim.core.errors import UsageError
from websim.core.page import PageInfo
from websim.indexer.store.database import Database, Transaction
from websim.indexer.store.records import capture_key, encode_json, text_bytes, url_key
from websim.indexer.store.settings import IndexSettings

TABLES = ("settings", "aliases", "problems", "notes")
CACHE_NOTES = "watchlist/"  # made from the pages, and made again if they are missing
_LONGEST_KEY = 511  # LMDB's limit
_BATCH = 1000
_parsed = functools.lru_cache(maxsize=8)(IndexSettings.from_bytes)


class Catalog:
    def __init__(self, database: Database) -> None:
        self.database = database

    def _read(self) -> contextlib.AbstractContextManager[Transaction]:
        return self.database.read()

    def settings(self) -> IndexSettings:
        with self._read() as txn:
            return _settings(txn)

    def edition(self) -> int:
        """Which of each shard's editions is in use. An index of format 1 has only number 0."""
        with self._read() as txn:
            return _edition(txn)

    def format(self) -> int:
        """The one that the records have been brought to. The marker's may be ahead of it."""
        with self._read() as txn:
            return int(txn.get("settings", b"format") or (2 if _edition(txn) else 1))

    def set_format(self, number: int) -> None:
        self.database.write(lambda txn: txn.put("settings", b"format", str(number).encode()))

    def switch(self, edition: int, settings: IndexSettings, classifier: bytes | None) -> None:
        def change(txn: Transaction) -> None:
            txn.put("settings", b"edition", str(edition).encode())
            txn.put("settings", b"index", settings.to_bytes())
            txn.put("settings", b"classifier", classifier or b"")

        self.database.write(change)

    def set_settings(self, settings: IndexSettings) -> None:
        self.database.write(lambda txn: txn.put("settings", b"index", settings.to_bytes()))

    def classifier(self) -> bytes | None:
        with self._read() as txn:
            return txn.get("settings", b"classifier") or None

    def alias(self, url: str) -> str | None:
        with self._read() as txn:
            stored = txn.get("aliases", url_key(url))
        return None if stored is None else json.loads(stored)[1]

    def aliases(self) -> Iterator[tuple[str, str]]:
        return (tuple(json.loads(stored)) for stored in self._values("aliases"))

    def add_aliases(self, aliases: Mapping[str, str]) -> None:
        def change(txn: Transaction) -> None:
            for requested, final in aliases.items():
                txn.put("aliases", url_key(requested), encode_json([requested, final]))

        if aliases:
            self.database.write(change)

    def drop_aliases(self, requested: Iterable[str]) -> None:
        keys = [url_key(url) for url in requested]

        def change(txn: Transaction) -> None:
            for key in keys:
                txn.delete("aliases", key)

        if keys:
            self.database.write(change)

    def stored_problems(self) -> Iterator[tuple[Problem, bytes]]:
        """Each with its record."""
        return ((Problem(**json.loads(stored)), stored) for stored in self._values("problems"))

    def problems(self) -> Iterator[Problem]:
        return (problem for problem, _ in self.stored_problems())

    def problems_of(self, urls: Iterable[str]) -> list[Problem]:
        """For each URL its problems, oldest first."""
        with self._read() as txn:
            return [
                Problem(**json.loads(stored))
                for url in (urls if txn.count("problems") else ())
                for _, stored in txn.items("problems", url_key(url))
            ]

    def change_problems(self, add: Iterable[Problem] = (), drop: Iterable[Problem] = ()) -> None:
        added, dropped = list(add), list(drop)

        def change(txn: Transaction) -> None:
            for problem in dropped:
                txn.delete("problems", _problem_key(problem))
            for problem in added:
                txn.put("problems", _problem_key(problem), encode_json(vars(problem)))

        if added or dropped:
            self.database.write(change)

    def drop_solved_problems(self, added: Iterable[PageInfo | Capture], files: set[str]) -> None:
        """Drops those of the same capture, of no known capture, and all those of the `files`."""
        captures = {(info.url, info.captured_at) for info in added}
        self.change_problems(
            drop=[
                problem
                for problem in self.problems_of({url for url, _ in captures})
                if problem.captured_at is None
                or problem.url in files
                or (problem.url, problem.captured_at) in captures
            ]
        )

    def _values(self, table: str) -> Iterator[bytes]:
        start = b""
        while True:
            with self._read() as txn:
                batch = list(islice(txn.items(table, start=start), _BATCH))
            if not batch:
                return
            yield from (value for _, value in batch)
            start = batch[-1][0] + b"\0"


class FrozenCatalog(Catalog):
    """Every read sees the state of one transaction."""

    def __init__(self, database: Database, txn: Transaction) -> None:
        super().__init__(database)
        self._txn = txn
        self._edition = _edition(txn)
        self._settings: IndexSettings | None = None

    def _read(self) -> contextlib.AbstractContextManager[Transaction]:
        return contextlib.nullcontext(self._txn)

    def settings(self) -> IndexSettings:
        self._settings = self._settings or _settings(self._txn)
        return self._settings

    def edition(self) -> int:
        return self._edition


class Notes:
    """A small key-value table for other parts of websim. It needs no writer lock."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, key: str) -> bytes | None:
        with self._database.read() as txn:
            return txn.get("notes", _note_key(key))

    def put(self, key: str, value: bytes) -> None:
        self._database.write(lambda txn: txn.put("notes", _note_key(key), value))

    def delete(self, key: str) -> None:
        self._database.write(lambda txn: txn.delete("notes", _note_key(key)))

    def items(self, prefix: str = "") -> list[tuple[str, bytes]]:
        with self._database.read() as txn:
            found = txn.items("notes", _note_key(prefix) if prefix else b"")
            return [(key.decode(errors="surrogatepass"), value) for key, value in found]


def _settings(txn: Transaction) -> IndexSettings:
    return _parsed(txn.require("settings", b"index"))


def _edition(txn: Transaction) -> int:
    return int(txn.get("settings", b"edition") or 0)


def _problem_key(problem: Problem) -> bytes:
    if not problem.url:
        return url_key(f"\0{problem.source}\0{problem.reason}\0{problem.detail}")
    if problem.captured_at is None:
        return url_key(problem.url)
    return capture_key(problem.url, problem.captured_at)


def _note_key(key: str) -> bytes:
    encoded = text_bytes(key)
    if not 0 < len(encoded) <= _LONGEST_KEY:
        raise UsageError(f"a note's key has {len(encoded)} bytes; give 1 to {_LONGEST_KEY}")
    return encoded
