"""When to seal the tail and merge segments, and the commit that puts new segments in place."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from websim.indexer.store.database import Database
from websim.indexer.store.folder import disk_errors
from websim.indexer.store.manifest import Manifest, SegmentEntry
from websim.indexer.store.segment import SUFFIXES, SegmentError, read_rows
from websim.indexer.store.segment_builder import MOST_ROWS, MOST_TERMS, Advance, build_segments
from websim.indexer.store.settings import IndexSettings
from websim.indexer.store.shard import CHUNK_PAGES, Shard
from websim.indexer.store.statistics import Statistics
from websim.indexer.store.transaction import Transaction

# A segment merges with all that is newer once that has grown to so many times its size. While a
# build runs few rewrites matter most, and once it ends few segments do.
WHILE_BUILDING = 5.0
AT_REST = 0.5
MOST_AMENDED = 0.2  # of a segment's rows


def seal(
    database: Database,
    settings: IndexSettings,
    least_tail: int,
    growth: float,
    advance: Advance | None = None,
) -> None:
    """Seals a tail of at least `least_tail` pages, and replaces segments with many tombstones."""
    try:
        manifest = _manifest(database)
        first = _first_to_merge(manifest, growth)
        if manifest.tail >= least_tail and (manifest.tail or first < len(manifest.segments)):
            _replace(database, settings, slice(first, None), advance)
        for place, segment in reversed(list(enumerate(_manifest(database).segments))):
            if segment.amended > MOST_AMENDED * segment.rows:
                _replace(database, settings, slice(place, place + 1), None)
    finally:
        _sweep(database)


def _manifest(database: Database) -> Manifest:
    with database.read() as txn:
        return Manifest.read(txn)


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


def _replace(
    database: Database, settings: IndexSettings, span: slice, advance: Advance | None
) -> None:
    """Builds the pages of these segments anew. A span without an end takes in the tail."""
    with database.read() as txn, disk_errors(database.path):
        shard = Shard(txn, database)
        manifest = shard.manifest()
        before = manifest.segments[: span.start]
        after = () if span.stop is None else manifest.segments[span.stop :]
        start = before[-1].end if before else 0
        end = None if span.stop is None else manifest.segments[span.stop - 1].end
        others = _statistics(database, before + after)
        built = list(build_segments(shard, settings, start, end, others, advance))

    def swap(txn: Transaction) -> None:
        for old in manifest.segments[span]:
            txn.delete("amendments", old.name.encode())
        tail = 0 if span.stop is None else manifest.tail
        replace(manifest, segments=(*before, *built, *after), tail=tail).write(txn)

    database.write(swap)


def _statistics(database: Database, entries: Sequence[SegmentEntry]) -> Statistics:
    pages, tables = 0, []
    for entry in entries:
        with contextlib.suppress(SegmentError):  # they only order the postings
            tables.append(read_rows(database.path, entry).table)
            pages += entry.rows
    return Statistics(pages, tuple(tables))


def _sweep(database: Database) -> None:
    """Deletes the files that the manifest does not name. Readers keep their maps of them."""
    named = {entry.name for entry in _manifest(database).entries}
    for path in database.path.iterdir():
        if path.name.endswith(SUFFIXES) and path.name.partition(".")[0] not in named:
            with contextlib.suppress(OSError):  # Windows keeps a mapped file; the next sweep tries
                path.unlink()
