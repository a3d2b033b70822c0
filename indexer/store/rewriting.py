"""Writes a database anew, as a draft beside the one in use. The pointer then switches to it.

This is the one way to replace data: `compact`, `rebuild` and new weights all come down to it.
"""

import contextlib
import functools
import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import xxhash

from websim.core.page import Derived, Page
from websim.indexer.store import catalog, folder, groups, merging
from websim.indexer.store.database import DATA, LOCK, Database
from websim.indexer.store.madvise import let_go_of_file
from websim.indexer.store.manifest import Manifest
from websim.indexer.store.reader import Reader
from websim.indexer.store.records import serial_of
from websim.indexer.store.segment_builder import Advance
from websim.indexer.store.settings import IndexSettings
from websim.indexer.store.shard import DERIVED_TABLES, RECORD_TABLES, TABLES, Shard
from websim.indexer.store.shard_change import put_derived
from websim.indexer.store.transaction import Transaction

Deriver = Callable[[Sequence[Page]], Sequence[Derived]]

_COPIED_AT_ONCE = 1 << 25  # bytes
_DERIVED_AT_ONCE = 64  # pages; the most that a kill can lose


def rewrite_shards(
    reader: Reader,
    numbers: Iterable[int],
    settings: IndexSettings,
    derive: Deriver | None,
    advance: Advance,
) -> tuple[str, ...]:
    """With `derive`, each page gets what that makes of it. Returns the names of all shards."""
    shards, names = reader.shards, [shard.txn.path.name for shard in reader.shards]
    drafts = {number: _draft_of(shards[number], settings, derive) for number in numbers}
    folder.sweep(shards[0].txn.path.parent, [draft.name for draft in drafts.values()])
    for number, path in drafts.items():
        with contextlib.closing(Database.open(path, TABLES, create=True)) as draft:
            _fill(draft, shards[number], derive, advance)
            merging.seal(draft, settings, 0, merging.AT_REST, None if derive else advance)
    for number, path in drafts.items():
        names[number] = _finish(path, shards[number].txn.path, folder.new_name(number))
    return tuple(names)


def copy_catalog(database: Database) -> str:
    """Returns the name of the copy. The caller holds the catalog's lock."""
    path = database.path.with_name(folder.DRAFT + secrets.token_hex(8))
    draft = Database.open(path, catalog.TABLES, create=True)
    with contextlib.closing(draft), database.read() as txn:
        _copy(txn, draft, catalog.TABLES)
    return _finish(path, database.path, folder.new_name(None))


def _draft_of(shard: Shard, settings: IndexSettings, derive: Deriver | None) -> Path:
    """The same work on the same commit has the same draft, and so goes on where it stopped."""
    work = repr((shard.txn.path.name, shard.txn.id, settings.to_json(), bool(derive)))
    return shard.txn.path.with_name(folder.DRAFT + xxhash.xxh3_64_hexdigest(work.encode()))


def _fill(draft: Database, shard: Shard, derive: Deriver | None, advance: Advance) -> None:
    """All pages come into its tail."""
    renewed = (*DERIVED_TABLES, *groups.TABLES) if derive else ()
    _copy(shard.txn, draft, set(RECORD_TABLES) - set(renewed))
    if derive:
        _derive(shard, draft, derive, advance)
    with draft.read() as txn:
        own, old = Shard(txn, draft), shard.manifest()
        first = next(own.serials(), None)
        model = own.derived(first).model if derive and first is not None else old.model
        manifest = Manifest(old.next_serial, txn.count("infos"), model)
    draft.write(manifest.write)


def _finish(draft: Path, old: Path, name: str) -> str:
    """Gives a draft its name, and the owner and rights of the folder that it will replace."""
    folder.copy_rights(old, draft)
    for file in draft.iterdir():
        folder.copy_rights(old / (LOCK if file.name == LOCK else DATA), file)
    folder.sync(draft)
    return draft.rename(draft.with_name(name)).name


def _copy(source: Transaction, draft: Database, tables: Iterable[str]) -> None:
    """Appending records in order fills each page, which LMDB's own compacting copy does not."""

    def copy_some(table: str, txn: Transaction) -> bool:
        last, cursor = txn.last_key(table), source.raw.cursor(db=source.tables[table])
        copied = 0
        for key, stored in cursor if cursor.set_range(last + b"\0" if last else b"") else ():
            txn.raw.put(key, stored, append=True, db=txn.tables[table])
            if (copied := copied + len(key) + len(stored)) > _COPIED_AT_ONCE:
                return True
        return False

    for table in sorted(tables):
        while draft.write(functools.partial(copy_some, table)):
            let_go_of_file(source.path / DATA)


def _derive(shard: Shard, draft: Database, derive: Deriver, advance: Advance) -> None:
    def put(pages: dict[int, Page], derived: Sequence[Derived], txn: Transaction) -> None:
        for (serial, page), each in zip(pages.items(), derived, strict=True):
            put_derived(txn, serial, replace(page, derived=each))

    with draft.read() as txn:
        last = txn.last_key("features")
        advance(txn.count("features"))
    left = shard.serials(serial_of(last) + 1 if last else 0)
    while pages := {serial: shard.page(serial) for serial in islice(left, _DERIVED_AT_ONCE)}:
        draft.write(functools.partial(put, pages, derive(list(pages.values()))))
        advance(len(pages))
