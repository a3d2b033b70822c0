"""Brings a record index up to date with its archives."""

import contextlib
import gzip
import itertools
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import filelock

from websim.core.errors import SourceError
from websim.core.machine import is_out_of_room, require_temporary_room
from websim.core.settings import Limits
from websim.indexer.sources import content, storage
from websim.indexer.sources.archives import cdxj
from websim.indexer.sources.archives.pairing import Unpaired, paired
from websim.indexer.sources.archives.parts import Contents, Listing, Part
from websim.indexer.sources.archives.record_index import FILE_NAME, IndexedPart, RecordIndex, Row
from websim.indexer.sources.archives.records import HEAD_BYTES, Damage, Record, Response, scan
from websim.indexer.sources.bodies import READ_ERRORS
from websim.indexer.sources.matching import request_key
from websim.indexer.sources.storage import Entry
from websim.indexer.sources.zips import ZIP_ERRORS

# A record further than this into a gzip stream is copied, since reaching it means unpacking
# all that precedes it.
_COPIED_BEYOND = 1 << 18
UNREADABLE = "it cannot be read"  # starts a row's `damage` if another try may mend it
_Progress = Callable[[str], None] | None
_Served = dict[Listing, dict[str, IndexedPart]]  # the parts of each CDXJ, by file name


def stamp_of(entry: Entry, limits: Limits) -> str:
    return f"{entry.size} {entry.modified} {_largest_block(limits)}"


def updated_index(
    folder: Path,
    is_kept: bool,
    entries: Sequence[Entry],
    limits: Limits,
    progress: _Progress = None,
) -> RecordIndex:
    """Scans the files that are new or changed, and forgets those that are gone."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder / "lock"):
            if not (folder / FILE_NAME).exists():
                _drop_other_versions(folder)
            try:
                return _update(RecordIndex(folder, is_kept), entries, limits, progress)
            except sqlite3.DatabaseError as error:
                if isinstance(error, sqlite3.OperationalError):
                    raise
                (folder / FILE_NAME).unlink()  # damaged, and only a cache
                return _update(RecordIndex(folder, is_kept), entries, limits, progress)
    except (OSError, sqlite3.Error) as error:
        if not is_kept:
            require_temporary_room(error)
        raise SourceError(
            f"{folder}: cannot write the archives' record index ({error}); "
            "check the free space and the permissions"
        ) from error


def _drop_other_versions(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.name.startswith("records-"):
            path.unlink(missing_ok=True)


def _update(
    index: RecordIndex, entries: Sequence[Entry], limits: Limits, progress: _Progress
) -> RecordIndex:
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(index.close)
        stamps = {entry.location: stamp_of(entry, limits) for entry in entries}
        for location, (file, stamp) in index.stamps().items():
            if stamps.get(location) == stamp:
                del stamps[location]
            else:
                index.drop_file(file)
                shutil.rmtree(index.folder / str(file), ignore_errors=True)
        served: _Served = defaultdict(dict)
        files = [_register(index, each, served) for each in entries if each.location in stamps]
        listed = _load_listings(index, served)
        for number, (entry, file, parts) in enumerate(files, 1):
            if progress:
                progress(f"scanning {entry.name} ({number:,} of {len(files):,})")
            filled = [_index_part(index, part, part in listed, limits) for part in parts]
            if filled and all(filled):
                index.finish_file(file, stamps[entry.location])
            index.commit()
        index.commit()
        on_failure.pop_all()
    return index


def _register(
    index: RecordIndex, entry: Entry, served: _Served
) -> tuple[Entry, int, list[IndexedPart]]:
    """Adds a file and its parts to the index, and the parts that a CDXJ covers to `served`."""
    file = index.add_file(entry.location)

    def refuse(texts: list[str]) -> None:
        whole = index.add_part(file, Part(entry.location, entry.location, 0, 0))
        index.add_rows(Row(whole.number, -1, n, damage=text) for n, text in enumerate(texts))

    try:
        contents = Contents(entry, index.folder / str(file))
    except OSError as error:
        refuse([_unreadable(error)])
        return entry, file, []
    for listing in contents.page_lists if contents.parts else ():
        with contextlib.suppress(*READ_ERRORS, *ZIP_ERRORS):  # the records speak for themselves
            index.add_listed(listing.package_name, cdxj.listed_pages(listing))
    if contents.refusals:
        refuse(contents.refusals)
    parts = [index.add_part(file, part) for part in contents.parts]
    for listing in contents.listings:
        own = (part for part in parts if part.package == listing.package_name)
        served[listing] |= {storage.name_of(part.name): part for part in own}
    return entry, file, parts


def _load_listings(index: RecordIndex, served: _Served) -> set[IndexedPart]:
    """Reads each CDXJ once, however many archives share it. Returns the parts that it lists."""
    unsound: set[IndexedPart] = set()
    for listing, parts in served.items():
        try:
            index.add_rows(cdxj.listed_rows(listing, parts))
        except (*READ_ERRORS, *ZIP_ERRORS):
            unsound.update(parts.values())
    return {part for parts in served.values() for part in parts.values()} - unsound


def _index_part(index: RecordIndex, part: IndexedPart, is_listed: bool, limits: Limits) -> bool:
    """False if reading failed in a way that another try may mend."""
    failures: list[Row] = []

    def records() -> Iterator[Unpaired | Row]:
        try:
            if not (is_listed and cdxj.matches_archive(part, index.rows_of(part.number))):
                index.clear_part(part.number)
                yield from _scan_part(part, limits)
        except OSError as error:  # the rows that wait for their requests are sound
            failures.append(Row(part.number, part.end + 1, damage=_unreadable(error)))

    index.add_rows(itertools.chain(paired(records()), failures))
    return not failures


def _unreadable(error: OSError) -> str:
    if is_out_of_room(error):  # from the copies, so no fault of the archive
        raise error
    return f"{UNREADABLE} ({error.strerror or error}), and the next run tries it again"


def _scan_part(part: IndexedPart, limits: Limits) -> Iterator[Unpaired | Row]:
    def wanted(record: Record) -> int:
        is_copied = record.place.skip > _COPIED_BEYOND and record.length <= _largest_block(limits)
        return record.length if is_copied else HEAD_BYTES

    with part.open(in_order=True) as file:
        for count, item in enumerate(scan(part.stream(file, part.start), wanted), 1):
            if isinstance(item, Damage):
                yield _damaged(part, item, count)
            elif item.kind == "request":
                yield Unpaired.of(item)
            elif item.kind == "continuation":
                origin = item.fields.get("warc-segment-origin-id", "")
                row = Row(part.number, *item.place, item.url, record_id=origin)
                yield row._replace(segment=max(2, item.segment), copy=_copy(part, item))
            elif item.is_capture and (time := item.captured_at) is not None:
                yield Unpaired.of(item, _row(part, item, time))
            elif item.is_capture:
                yield _damaged(part, Damage(item.place, "has no valid date", item.url), count)


def _damaged(part: IndexedPart, damage: Damage, count: int) -> Row:
    offset, skip = damage.place.offset - part.start, damage.place.skip
    where = f"unpacked byte {skip:,}" if skip and not offset else f"byte {offset:,}"
    url = f", {damage.url[:200]}" if damage.url else ""
    return Row(part.number, *damage.place, damage=f"record {count:,} ({where}{url}) {damage.what}")


def _row(part: IndexedPart, record: Record, time: int) -> Row:
    response = record.response
    if record.segment and not response.body:  # the headers go on in the next segment
        response = Response(0, ())
    is_whole = record.kind == "revisit" or record.segment or response.location
    lacks_body = not response.body and response.headers.get("content-length") != "0"
    return Row(
        part.number,
        *record.place,
        url=record.url,
        time=time,
        status=response.status,
        media=content.media_type(response.content_type),
        digest=cdxj.plain_digest(record.fields.get("warc-payload-digest", "")),
        record_id=record.fields.get("warc-record-id", ""),
        revisit=record.kind == "revisit",
        copy=_copy(part, record),
        segment=record.segment,
        partial=not is_whole and (record.is_partial or lacks_body),
        key=request_key(record.url),
    )


def _copy(part: IndexedPart, record: Record) -> int | None:
    if record.place.skip <= _COPIED_BEYOND:
        return None
    part.copies.parent.mkdir(exist_ok=True)
    with part.copies.open("ab") as file:
        offset = file.tell()
        file.write(gzip.compress(record.head + record.block, 1))
    return offset


def _largest_block(limits: Limits) -> int:
    return max(limits.page_bytes, limits.resource_bytes) + HEAD_BYTES
