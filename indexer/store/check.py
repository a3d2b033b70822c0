"""Finds damage in an index and names it. It only reads."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from websim.core.arguments import Progress
from websim.core.errors import StoreError
from websim.indexer.store.collection import Collections
from websim.indexer.store.reader import Reader
from websim.indexer.store.rows import State
from websim.indexer.store.segment import fault
from websim.indexer.store.shard import PAGE_TABLES, Shard
from websim.indexer.store.statistics import mtf

_SERIAL_BYTES = 8
_REBUILD = "run `websim rebuild`"
_RESTORE = "restore it from a copy of the index, or index the sources into a new one"


@dataclass(frozen=True)
class Damage:
    where: str
    what: str
    fix: str


@dataclass(frozen=True)
class _Searchable:
    """What queries see of a shard. It has to agree with the pages."""

    states: dict[int, int]
    # The sum of term * k_V modulo 2**64. Equal sums mean equal statistics, as terms are hashes.
    holder_sum: int


def check(reader: Reader, progress: Progress | None = None) -> list[Damage]:
    """Reads every record and file. An empty list means that the index is sound."""
    found, total, done = [], reader.capture_count, itertools.count(1)

    def advance() -> None:
        if progress:
            progress(next(done), total)

    try:
        for table in reader.catalog.txn.tables:
            sum(1 for _ in reader.catalog.txn.items(table))
    except StoreError as error:
        found.append(Damage(str(reader.catalog.txn.path), _cause(error), _RESTORE))
    for shard in reader.shards:
        try:
            damage = list(_check_files(shard))
            expected = None if damage else _searchable(reader, shard)
            found += [*damage, *_check_pages(reader, shard, expected, advance)]
        except StoreError as error:
            found.append(Damage(str(shard.txn.path), _cause(error), _RESTORE))
    return found


def _check_files(shard: Shard) -> Iterator[Damage]:
    for segment in shard.manifest().entries:
        for suffix, (size, checksum) in segment.files.items():
            path = shard.txn.path / (segment.name + suffix)
            # A writer may have merged the file away since.
            if (what := fault(path, size, checksum)) and (path.exists() or shard.is_latest()):
                yield Damage(str(path), what, _REBUILD)


def _searchable(reader: Reader, shard: Shard) -> _Searchable | None:
    scoring = reader.settings.scoring
    try:
        collection = Collections(scoring).at([shard], scoring, parts=False)
    except StoreError:
        return None  # a damaged page in the tail, which is reported by name
    states = {
        serial: state
        for segment in collection.segments
        for serial, state in zip(segment.rows.serial.tolist(), segment.state.tolist(), strict=True)
        if state != State.REMOVED
    }
    sums = (int((t.terms * t.pages.astype(np.uint64)).sum()) for t in collection.statistics.tables)
    return _Searchable(states, sum(sums) % 2**64)


def _check_pages(
    reader: Reader, shard: Shard, expected: _Searchable | None, advance: Callable[[], None]
) -> Iterator[Damage]:
    where, coefficients = str(shard.txn.path), reader.settings.scoring.coefficients
    states: dict[int, int] = {}
    holder_sum = 0
    for serial in shard.serials():
        advance()
        info = None
        try:
            info = shard.info(serial)
            counts = shard.page(serial).derived.counts
        except StoreError as error:
            expected = None
            if info is None:
                yield Damage(f"{where}, page number {serial}", _cause(error), _RESTORE)
            else:
                fix = f"run `websim remove {info.id}` and `websim rebuild`, then index it again"
                yield Damage(info.url, _cause(error), fix)
            continue
        states[serial] = state = shard.state(serial)
        is_newest = shard.serials_of_url(info.url, most=1) == [serial]
        if (
            shard.serial_of_id(info.id) != serial
            or shard.serials_of_url(info.url, info.captured_at, most=1) != [serial]
            or (state == State.LATEST) != (is_newest and info.gone_at is None)
            or reader.shard_of(info.url) is not shard
        ):
            yield Damage(info.url, f"is not filed rightly in {where}", _RESTORE)
        if state == State.LATEST:
            holder_sum += int(counts.terms[mtf(counts.counts, coefficients) > 0].sum())
    pages = shard.txn.count("infos")
    counts_of = {table: shard.txn.count(table) for table in ("ids", "captures")}
    for table in PAGE_TABLES:  # the keys of further pieces are longer
        counts_of[table] = sum(len(key) == _SERIAL_BYTES for key in shard.txn.keys(table))
    for table, count in counts_of.items():
        if count != pages:
            yield Damage(where, f"table {table} has {count} records for {pages} pages", _RESTORE)
    if expected and expected != _Searchable(states, holder_sum % 2**64):
        yield Damage(where, "the segments or term statistics disagree with the pages", _REBUILD)


def _cause(error: StoreError) -> str:
    return str(error).partition(";")[0].split(": ", 1)[-1]
