"""When to seal the tail and merge segments, and the commits that swap segments in."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from websim.core.page import Derived, PageInfo, Rendering
from websim.indexer.store.database import Database, Transaction
from websim.indexer.store.folder import disk_errors
from websim.indexer.store.manifest import Manifest, SegmentEntry
from websim.indexer.store.rows import Rows
from websim.indexer.store.segment import SUFFIXES, SegmentError, read_rows
from websim.indexer.store.segment_builder import MOST_ROWS, MOST_TERMS, build_segment
from websim.indexer.store.settings import Basis
from websim.indexer.store.shard import CHUNK_PAGES, ShardReader
from websim.indexer.store.shard_change import put_derived, put_manifest
from websim.indexer.store.statistics import Statistics

# A segment merges with all that is newer once that has grown to so many times its size. While a
# build runs few rewrites matter most, and once it ends few segments do.
WHILE_BUILDING = 5.0
AT_REST = 0.5
_MOST_AMENDED = 0.2  # of a segment's rows

Deriver = Callable[[PageInfo, Rendering], Derived]
Advance = Callable[[int], None]


def compact(database: Database, least_tail: int, growth: float) -> None:
    """Seals a tail of at least `least_tail` pages, and rewrites what is worn by tombstones."""
    manifest = _manifest(database)
    first = _first_to_merge(manifest, growth)
    if manifest.tail >= least_tail and (manifest.tail or first < len(manifest.segments)):
        _rewrite(database, first, None)
    for place, segment in reversed(list(enumerate(_manifest(database).segments))):
        if segment.amended > _MOST_AMENDED * segment.rows:
            _rewrite(database, place, place + 1)


def rebuild(database: Database, basis: Basis, derive: Deriver | None, advance: Advance) -> None:
    """Makes all segments anew, and every Derived too if there is a `derive`, in one commit."""

    def change(txn: Transaction) -> None:
        reader = ShardReader(txn)
        manifest = replace(reader.manifest(), basis=basis)
        for serial in reader.serials() if derive else ():
            assert derive
            derived = derive(reader.info(serial), reader.rendering(serial))
            put_derived(txn, serial, derived)
            manifest = replace(manifest, model=derived.model, look_size=len(derived.look))
            advance(1)
        chunks = reader.chunks(basis.coefficients)
        built = _build(database, chunks if derive else _counted(chunks, advance), basis, ())
        _swap(txn, manifest, 0, None, built)

    with _sweeping(database):
        database.write(change)


def sweep(database: Database) -> None:
    """Deletes the files that the manifest does not name. Readers keep their maps of them."""
    named = {entry.name + suffix for entry in _manifest(database).segments for suffix in SUFFIXES}
    for path in database.path.iterdir():
        if path.name.endswith(SUFFIXES) and path.name not in named:
            with contextlib.suppress(OSError):  # Windows keeps a mapped file; the next sweep tries
                path.unlink()


def _manifest(database: Database) -> Manifest:
    with database.read() as txn:
        return ShardReader(txn).manifest()


def _first_to_merge(manifest: Manifest, growth: float) -> int:
    first = len(manifest.segments)
    rows, terms = manifest.tail, 0
    for place, segment in reversed(list(enumerate(manifest.segments))):
        terms += segment.terms
        if rows + segment.rows > MOST_ROWS - CHUNK_PAGES or terms > 2 * MOST_TERMS:
            break
        if rows >= growth * segment.rows:
            first = place
        rows += segment.rows
    return first


def _rewrite(database: Database, first: int, stop: int | None) -> None:
    """Replaces `segments[first:stop]`, and takes in the tail if `stop` is None."""
    with _sweeping(database):
        with database.read() as txn:
            reader = ShardReader(txn)
            manifest = reader.manifest()
            before = manifest.segments[:first]
            after = () if stop is None else manifest.segments[stop:]
            start = before[-1].end if before else 0
            end = None if stop is None else manifest.segments[stop - 1].end
            chunks = reader.chunks(manifest.basis.coefficients, start, end)
            built = _build(database, chunks, manifest.basis, before + after)
        database.write(lambda txn: _swap(txn, manifest, first, stop, built))


def _build(
    database: Database, chunks: Iterator[Rows], basis: Basis, others: tuple[SegmentEntry, ...]
) -> tuple[SegmentEntry, ...]:
    pages, tables = 0, []
    for entry in others:
        with contextlib.suppress(SegmentError):  # they only order the postings
            tables.append(read_rows(database.path, entry).table)
            pages += entry.rows
    statistics = Statistics(pages, tuple(tables))
    with disk_errors(database.path):
        return tuple(iter(lambda: build_segment(database.path, chunks, basis, statistics), None))


def _swap(
    txn: Transaction,
    manifest: Manifest,
    first: int,
    stop: int | None,
    built: tuple[SegmentEntry, ...],
) -> None:
    segments = list(manifest.segments)
    for old in segments[first:stop]:
        txn.delete("amendments", old.name.encode())
    segments[first:stop] = built
    tail = 0 if stop is None else manifest.tail
    put_manifest(txn, replace(manifest, segments=tuple(segments), tail=tail))


def _counted(chunks: Iterator[Rows], advance: Advance) -> Iterator[Rows]:
    for chunk in chunks:
        yield chunk
        advance(len(chunk))


@contextlib.contextmanager
def _sweeping(database: Database) -> Iterator[None]:
    try:
        yield
    finally:
        sweep(database)
