"""Finds damage in an index and names it. It only reads."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from websim.core.errors import StoreError
from websim.indexer.store.manifest import Manifest
from websim.indexer.store.rows import State
from websim.indexer.store.segment import fault
from websim.indexer.store.shard import PAGE_TABLES, ShardReader, shard_of
from websim.indexer.store.snapshot import Snapshots
from websim.indexer.store.statistics import TermTable, mtf
from websim.indexer.store.store import Store

_REBUILD = "run `websim rebuild`"
_RESTORE = "restore it from a copy of the index, or index the sources into a new one"


@dataclass(frozen=True)
class Damage:
    where: str
    what: str
    fix: str


def check(store: Store, progress: Callable[[int, int], None] | None = None) -> list[Damage]:
    """Reads every record and file. An empty list means that the index is sound."""
    found = list(_check_catalog(store))
    total = 0
    with contextlib.suppress(StoreError), store.reading() as readers:  # reported with its shard
        total = sum(reader.capture_count() for reader in readers.values())
    done = 0

    def advance() -> None:
        nonlocal done
        done += 1
        if progress:
            progress(min(done, total), total)

    for number, database in store.shards.items():
        try:
            while True:
                with database.hold() as txn:
                    reader = ShardReader(txn, store.catalog.edition())
                    manifest = reader.manifest()
                    damage = list(_check_files(database.path, manifest))
                    if damage and store.manifests()[number].segments != manifest.segments:
                        continue  # a writer merged those files away
                    expected = None if damage else _searchable(store, number, reader, manifest)
                    found += damage + list(_check_pages(store, number, reader, expected, advance))
                    break
        except StoreError as error:
            found.append(Damage(str(database.path), _cause(error), _RESTORE))
    return found


@dataclass(frozen=True)
class _Searchable:
    """What queries see of a shard. It has to agree with the pages."""

    states: dict[int, int]
    holder_sum: int


def _check_catalog(store: Store) -> Iterator[Damage]:
    catalog = store.catalog
    try:
        scoring = catalog.settings().scoring
        catalog.classifier()
        for records in (catalog.aliases(), catalog.problems(), store.notes.items()):
            sum(1 for _ in records)
    except StoreError as error:
        yield Damage(str(catalog.database.path), _cause(error), _RESTORE)
        return
    try:
        manifests = store.manifests()
    except StoreError:
        return  # reported with its shard
    if len({manifest.model for manifest in manifests} - {None}) > 1:
        yield Damage(str(store.path), "a rebuild was cut short", _REBUILD)
    elif any(manifest.basis != store.basis(scoring) for manifest in manifests):
        yield Damage(str(store.path), "the segments were built with other weights", _REBUILD)


def _check_files(folder: Path, manifest: Manifest) -> Iterator[Damage]:
    for segment in manifest.entries:
        for suffix, (size, checksum) in segment.files.items():
            path = folder / (segment.name + suffix)
            if what := fault(path, size, checksum):
                yield Damage(str(path), what, _REBUILD)


def _searchable(
    store: Store, number: int, reader: ShardReader, manifest: Manifest
) -> _Searchable | None:
    try:
        snapshot = Snapshots(store.path).at({number: reader}, manifest.basis.coefficients)
    except StoreError:
        return None  # a damaged page in the tail, which is reported by name
    states = {
        serial: state
        for segment in snapshot.segments
        for serial, state in zip(segment.rows.serial.tolist(), segment.state.tolist(), strict=True)
        if state != State.REMOVED
    }
    return _Searchable(states, sum(map(_holder_sum, snapshot.statistics.tables)) % 2**64)


def _holder_sum(table: TermTable) -> int:
    """The sum of term * k_V modulo 2**64. Equal sums mean equal statistics, as terms are hashes."""
    return int((table.terms * table.pages.astype(np.uint64)).sum())


def _check_pages(
    store: Store,
    number: int,
    reader: ShardReader,
    expected: _Searchable | None,
    advance: Callable[[], None],
) -> Iterator[Damage]:
    where = str(store.shards[number].path)
    coefficients = reader.manifest().basis.coefficients
    states, holder_sum = {}, 0
    for serial in reader.serials():
        advance()
        info = None
        try:
            info = reader.info(serial)
            counts = reader.page(serial).derived.counts
        except StoreError as error:
            expected = None
            if info is None:
                yield Damage(f"{where}, page number {serial}", _cause(error), _RESTORE)
            else:
                fix = f"run `websim remove {info.id}` and `websim rebuild`, then index it again"
                yield Damage(info.url, _cause(error), fix)
            continue
        states[serial] = state = reader.state(serial)
        is_newest = reader.serials_of_url(info.url, most=1) == [serial]
        if (
            reader.serial_of_id(info.id) != serial
            or reader.serials_of_url(info.url, info.captured_at, most=1) != [serial]
            or (state == State.LATEST) != (is_newest and info.gone_at is None)
            or shard_of(info.url, store.shard_count) != number
        ):
            yield Damage(info.url, f"is not filed rightly in {where}", _RESTORE)
        if state == State.LATEST:
            holder_sum += int(counts.terms[mtf(counts.counts, coefficients) > 0].sum())
    for table in (*PAGE_TABLES, "ids", "captures"):
        if (count := reader.txn.count(table)) != reader.capture_count():
            what = f"table {table} has {count} records for {reader.capture_count()} pages"
            yield Damage(where, what, _RESTORE)
    if expected and expected != _Searchable(dict(states), holder_sum % 2**64):
        yield Damage(where, "the segments or term statistics disagree with the pages", _REBUILD)


def _cause(error: StoreError) -> str:
    return str(error).partition(";")[0].split(": ", 1)[-1]
