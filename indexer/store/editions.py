"""Derives a shard's pages again, as its next edition, while readers go on with the one in use."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice, takewhile

from websim.core.errors import StoreError
from websim.core.page import Derived, Page
from websim.indexer.store import merging
from websim.indexer.store.manifest import Manifest
from websim.indexer.store.settings import Basis
from websim.indexer.store.shard import DERIVED_TABLES, Shard, ShardReader
from websim.indexer.store.shard_change import put_derived

Deriver = Callable[[Page], Derived]

_DERIVED_AT_ONCE = 64  # the most that a kill can lose
_DROPPED_AT_ONCE = 8192


def stage(
    shard: Shard, model: str, derive: Deriver, basis: Basis, advance: merging.Advance
) -> None:
    """`derive` makes pages of `model`. Those that an interrupted run has made are kept."""
    staged, start, look_size = replace(shard, edition=shard.edition + 1), 0, 0
    while True:
        fresh: dict[int, Derived] = {}
        with shard.read() as reader:
            serials = list(islice(reader.serials(start), _DERIVED_AT_ONCE))
            for serial in serials:
                derived = _staged(replace(reader, edition=staged.edition), serial)
                if derived is None or derived.model != model:
                    derived = fresh[serial] = derive(reader.page(serial))
                look_size = len(derived.look)
        if not serials:
            break
        if fresh:
            staged.write(functools.partial(_put, fresh))
        advance(len(serials))
        start = serials[-1] + 1
    old = shard.manifest()
    manifest = Manifest(basis, old.generation, old.next_serial, 0, old.model and model, look_size)
    merging.rebuild(staged, manifest, lambda _: None)


def drop_others(shard: Shard, later_too: bool) -> None:
    """Deletes the editions that were replaced, and with `later_too` an unfinished one."""

    def strays(reader: ShardReader) -> Iterator[tuple[str, bytes]]:
        later = replace(reader, edition=reader.edition + 1).prefix
        for key in reader.txn.keys("state"):
            if key != reader.manifest_key and (later_too or key != later):
                stored = Manifest.from_bytes(reader.txn.require("state", key))
                yield from (("amendments", entry.name.encode()) for entry in stored.segments)
                yield "state", key
        for table in DERIVED_TABLES:
            earlier = takewhile(reader.prefix.__gt__, reader.txn.keys(table))
            keys = chain(earlier, reader.txn.keys(table, later) if later_too else ())
            yield from ((table, key) for key in keys)

    while True:
        with shard.read() as reader:
            doomed = list(islice(strays(reader), _DROPPED_AT_ONCE))
        if not doomed:
            return merging.sweep(shard.database)
        shard.write(functools.partial(_delete, doomed))


def _staged(reader: ShardReader, serial: int) -> Derived | None:
    with contextlib.suppress(StoreError):
        return reader.derived(serial)
    return None


def _put(pages: dict[int, Derived], shard: ShardReader) -> None:
    for serial, derived in pages.items():
        put_derived(shard, serial, derived)


def _delete(doomed: list[tuple[str, bytes]], shard: ShardReader) -> None:
    for table, key in doomed:
        shard.txn.delete(table, key)
