"""When to seal the tail and merge segments, and the commits that swap segments in."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from websim.indexer.store import generations
from websim.indexer.store.database import Database
from websim.indexer.store.folder import disk_errors
from websim.indexer.store.manifest import Manifest, SegmentEntry
from websim.indexer.store.rows import Rows
from websim.indexer.store.segment import SUFFIXES, SegmentError, read_rows
from websim.indexer.store.segment_builder import MOST_ROWS, MOST_TERMS, build_segment
from websim.indexer.store.settings import Basis
from websim.indexer.store.shard import CHUNK_PAGES, Shard, ShardReader
from websim.indexer.store.shard_change import put_manifest
from websim.indexer.store.statistics import Statistics

# A segment merges with all that is newer once that has grown to so many times its size. While a
# build runs few rewrites matter most, and once it ends few segments do.
WHILE_BUILDING = 5.0
AT_REST = 0.5
_MOST_AMENDED = 0.2  # of a segment's rows

Advance = Callable[[int], None]


def seal(shard: Shard, least_tail: int, growth: float) -> None:
    """Seals a tail of at least `least_tail` pages, and rewrites what is worn by tombstones."""
    manifest = shard.manifest()
    first = _first_to_merge(manifest, growth)
    if manifest.tail >= least_tail and (manifest.tail or first < len(manifest.segments)):
        _rewrite(shard, first, None)
    for place, segment in reversed(list(enumerate(shard.manifest().segments))):
        if segment.amended > _MOST_AMENDED * segment.rows:
            _rewrite(shard, place, place + 1)


def rebuild(shard: Shard, manifest: Manifest, advance: Advance) -> None:
    """Makes all segments anew for the basis of `manifest`, which then becomes the shard's."""
    with _sweeping(shard):
        with shard.read() as reader:
            chunks = _counted(_chunks(reader, manifest.basis), advance)
            built = _with_parts(shard, reader, manifest, 0, _build(shard, chunks, manifest.basis))
        shard.write(lambda writing: _swap(writing, manifest, 0, None, built))


def adopt(shard: Shard, copy: Path) -> None:
    """Takes over a copy of the shard that was written further. The last rename commits it."""
    own = shard.database.path
    with disk_errors(own):
        for path in copy.iterdir():
            if path.name.endswith(SUFFIXES) and not (own / path.name).exists():
                path.rename(own / path.name)
        generations.succeed(generations.current(own), generations.current(copy))
    shard.database.move_on()
    sweep(shard.database)


def sweep(database: Database) -> None:
    """Deletes the files that no manifest names. Readers keep their maps of them."""
    with database.read() as txn:
        manifests = [Manifest.from_bytes(stored) for _, stored in txn.items("state")]
    named = {entry.name for manifest in manifests for entry in manifest.entries}
    for path in database.path.iterdir():
        if path.name.endswith(SUFFIXES) and path.name.partition(".")[0] not in named:
            with contextlib.suppress(OSError):  # Windows keeps a mapped file; the next sweep tries
                path.unlink()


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


def _rewrite(shard: Shard, first: int, stop: int | None) -> None:
    """Replaces `segments[first:stop]`, and takes in the tail if `stop` is None."""
    with _sweeping(shard):
        with shard.read() as reader:
            manifest = reader.manifest()
            before = manifest.segments[:first]
            after = () if stop is None else manifest.segments[stop:]
            start = before[-1].end if before else 0
            end = None if stop is None else manifest.segments[stop - 1].end
            chunks = _chunks(reader, manifest.basis, start, end)
            built = _build(shard, chunks, manifest.basis, before + after)
            built = _with_parts(shard, reader, manifest, start, built)
        shard.write(lambda writing: _swap(writing, manifest, first, stop, built))


def _build(
    shard: Shard, chunks: Iterator[Rows], basis: Basis, others: tuple[SegmentEntry, ...] = ()
) -> tuple[SegmentEntry, ...]:
    pages, tables = 0, []
    for entry in others:
        with contextlib.suppress(SegmentError):  # they only order the postings
            tables.append(read_rows(shard.database.path, entry).table)
            pages += entry.rows
    statistics = Statistics(pages, tuple(tables))
    with disk_errors(shard.database.path):
        return tuple(
            iter(lambda: build_segment(shard.database.path, chunks, basis, statistics), None)
        )


def _with_parts(
    shard: Shard,
    reader: ShardReader,
    manifest: Manifest,
    start: int,
    built: tuple[SegmentEntry, ...],
) -> tuple[SegmentEntry, ...]:
    if not manifest.has_parts:
        return built
    basis, whole = manifest.basis.for_parts(), []
    for entry in built:
        chunks = _chunks(reader, basis, start, entry.end, parts=True)
        whole.append(replace(entry, parts=_build(shard, chunks, basis)))
        start = entry.end
    return tuple(whole)


def _swap(
    shard: ShardReader,
    manifest: Manifest,
    first: int,
    stop: int | None,
    built: tuple[SegmentEntry, ...],
) -> None:
    segments = list(manifest.segments)
    for old in segments[first:stop]:
        shard.txn.delete("amendments", old.name.encode())
    segments[first:stop] = built
    tail = 0 if stop is None else manifest.tail
    put_manifest(shard, replace(manifest, segments=tuple(segments), tail=tail))


def _chunks(
    reader: ShardReader, basis: Basis, start: int = 0, end: int | None = None, parts: bool = False
) -> Iterator[Rows]:
    """What was read for a chunk leaves resident memory before the next."""
    for chunk in reader.chunks(basis.coefficients, start, end, parts):
        yield chunk
        reader.txn.let_go()


def _counted(chunks: Iterator[Rows], advance: Advance) -> Iterator[Rows]:
    for chunk in chunks:
        yield chunk
        advance(len(chunk))


@contextlib.contextmanager
def _sweeping(shard: Shard) -> Iterator[None]:
    try:
        yield
    finally:
        sweep(shard.database)
