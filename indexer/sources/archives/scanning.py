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
from websim.indexer.sources.archives.parts import Contents, Listing, Part, contents_of
from websim.indexer.sources.archives.record_index import FILE_NAME, RecordIndex, Row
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
        files = [_register(index, entry) for entry in entries if entry.location in stamps]
        listed = _load_listings(index, files)
        for number, (entry, file, _, parts) in enumerate(files, 1):
            if progress:
                progress(f"scanning {entry.name} ({number:,} of {len(files):,})")
            filled = [_index_part(index, n, part, n in listed, limits) for n, part in parts]
            if filled and all(filled):
                index.finish_file(file, stamps[entry.location])
            index.commit()
        index.commit()
        on_failure.pop_all()
    return index


_Registered = tuple[Entry, int, Contents, list[tuple[int, Part]]]


def _register(index: RecordIndex, entry: Entry) -> _Registered:
    file = index.add_file(entry.location)
    try:
        contents = contents_of(entry, index.folder / str(file))
    except OSError as error:
        contents = Contents(refusals=[_unreadable(error)])
    for listing in contents.page_lists if contents.parts else ():
        with contextlib.suppress(*READ_ERRORS, *ZIP_ERRORS):  # the records speak for themselves
            index.add_listed(listing.package, cdxj.listed_pages(listing))
    if contents.refusals:
        whole = index.add_part(file, Part(entry.location, entry.location, 0, 0))
        index.add_rows(Row(whole, -1, n, damage=text) for n, text in enumerate(contents.refusals))
    return entry, file, contents, [(index.add_part(file, part), part) for part in contents.parts]


def _load_listings(index: RecordIndex, files: list[_Registered]) -> set[int]:
    """Reads each CDXJ once, however many archives share it. Returns the parts that it lists."""
    listings: dict[str, Listing] = {}
    served: dict[str, dict[str, tuple[int, Part]]] = defaultdict(dict)
    for _, _, contents, parts in files:
        for listing in contents.listings:
            listings[listing.name] = listing
            own = [(n, part) for n, part in parts if part.package == listing.package]
            served[listing.name] |= {storage.name_of(part.name): (n, part) for n, part in own}
    listed, unsound = set(), set()
    for name, by_name in served.items():
        numbers = {number for number, _ in by_name.values()}
        listed |= numbers
        try:
            index.add_rows(cdxj.listed_rows(listings[name], by_name))
        except (*READ_ERRORS, *ZIP_ERRORS):
            unsound |= numbers
    return listed - unsound


def _index_part(
    index: RecordIndex, number: int, part: Part, is_listed: bool, limits: Limits
) -> bool:
    """False if reading failed in a way that another try may mend."""
    failures: list[Row] = []

    def records() -> Iterator[Unpaired | Row]:
        try:
            if not (is_listed and cdxj.matches_archive(part, index.rows_of(number))):
                index.clear_part(number)
                yield from _scan_part(number, part, index.copies_of(number), limits)
        except OSError as error:  # the rows that wait for their requests are sound
            failures.append(Row(number, part.end + 1, damage=_unreadable(error)))

    index.add_rows(itertools.chain(paired(records()), failures))
    return not failures


def _unreadable(error: OSError) -> str:
    if is_out_of_room(error):  # from the copies, so no fault of the archive
        raise error
    return f"{UNREADABLE} ({error.strerror or error}), and the next run tries it again"


def _scan_part(number: int, part: Part, copies: Path, limits: Limits) -> Iterator[Unpaired | Row]:
    def wanted(record: Record) -> int:
        is_copied = record.place.skip > _COPIED_BEYOND and record.length <= _largest_block(limits)
        return record.length if is_copied else HEAD_BYTES

    def copy(record: Record) -> int | None:
        return _copy(record, copies) if record.place.skip > _COPIED_BEYOND else None

    with storage.open_file(part.location, in_order=True) as file:
        for count, item in enumerate(scan(part.stream(file, part.start), wanted), 1):
            if isinstance(item, Damage):
                yield Row(number, *item.place, damage=_describe(item, count, part))
            elif item.kind == "request":
                yield Unpaired.of_request(item)
            elif item.kind == "continuation":
                origin = item.fields.get("warc-segment-origin-id", "")
                row = Row(number, *item.place, item.url, record_id=origin, copy=copy(item))
                yield row._replace(segment=max(2, item.segment))
            elif item.is_capture and (time := item.captured_at) is not None:
                yield Unpaired.of_response(item, _row(number, item, time)._replace(copy=copy(item)))
            elif item.is_capture:
                undated = Damage(item.place, "has no valid date", item.url)
                yield Row(number, *item.place, damage=_describe(undated, count, part))


def _describe(damage: Damage, count: int, part: Part) -> str:
    offset, skip = damage.place.offset - part.start, damage.place.skip
    where = f"unpacked byte {skip:,}" if skip and not offset else f"byte {offset:,}"
    url = f", {damage.url[:200]}" if damage.url else ""
    return f"record {count:,} ({where}{url}) {damage.what}"


def _row(part: int, record: Record, time: int) -> Row:
    response = record.response
    if record.segment and not response.body:  # the headers go on in the next segment
        response = Response(0, ())
    is_whole = record.kind == "revisit" or record.segment or response.location
    lacks_body = not response.body and response.headers.get("content-length") != "0"
    return Row(
        part,
        *record.place,
        url=record.url,
        time=time,
        status=response.status,
        media=content.media_type(response.content_type),
        digest=cdxj.plain_digest(record.fields.get("warc-payload-digest", "")),
        record_id=record.fields.get("warc-record-id", ""),
        revisit=record.kind == "revisit",
        segment=record.segment,
        partial=not is_whole and (record.is_partial or lacks_body),
        key=request_key(record.url),
    )


def _copy(record: Record, copies: Path) -> int:
    copies.parent.mkdir(exist_ok=True)
    with copies.open("ab") as file:
        offset = file.tell()
        file.write(gzip.compress(record.head + record.block, 1))
    return offset


def _largest_block(limits: Limits) -> int:
    return max(limits.page_bytes, limits.resource_bytes) + HEAD_BYTES
