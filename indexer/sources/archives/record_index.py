"""The record index: where each capture lies in a set of archives, in SQLite on disk."""

import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from websim.indexer.sources import storage
from websim.indexer.sources.archives.parts import Part
from websim.indexer.sources.matching import stable_key, without_fields
from websim.indexer.sources.navigation import RecordedRequest

FILE_NAME = "records-3.sqlite"  # the number changes with the schema, and with what a row means
_SCHEMA = """
BEGIN;
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, location BLOB UNIQUE, stamp TEXT);
CREATE TABLE IF NOT EXISTS parts (
    id INTEGER PRIMARY KEY, file INT, name BLOB, location BLOB, start INT, end INT, package BLOB);
CREATE TABLE IF NOT EXISTS records (
    part INT, offset INT, skip INT, url TEXT, time INT, status INT, media TEXT, digest TEXT,
    record_id TEXT, revisit INT, length INT, copy INT, damage TEXT, segment INT, partial INT,
    key TEXT, method TEXT, destination TEXT, referrer TEXT, wants_html INT, by_browser INT,
    stable_key TEXT, PRIMARY KEY (part, offset, skip));
CREATE TABLE IF NOT EXISTS listed (
    package BLOB, key TEXT, PRIMARY KEY (package, key)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_file ON parts (file);
CREATE INDEX IF NOT EXISTS by_name ON parts (name);
CREATE INDEX IF NOT EXISTS by_key ON records (key, time);
CREATE INDEX IF NOT EXISTS by_stable_key ON records (stable_key, time) WHERE stable_key IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_digest ON records (digest) WHERE NOT revisit;
CREATE INDEX IF NOT EXISTS by_id ON records (record_id) WHERE NOT revisit;
COMMIT;
"""
_NEAREST = 16  # captures of one URL that are weighed, on each side of the wanted time
_SAME_PATH = 2000  # captures of one path from which the nearest are picked
_ONE_VISIT = 300  # records that a page may go on loading
_BATCH = 200


class Row(NamedTuple):
    """A capture, a later segment of one, or a damaged place."""

    part: int
    offset: int
    skip: int = 0
    url: str = ""
    time: int = 0
    status: int = 0  # 0: not known
    media: str = ""
    digest: str = ""
    record_id: str = ""  # for a later segment, that of the first
    revisit: bool = False
    length: int = 0  # in the file; known only from a CDXJ
    copy: int | None = None  # offset in the part's file of copies, for a record far into a stream
    damage: str | None = None
    segment: int = 0
    partial: bool = False  # the body is cut short or left out
    key: str = ""  # of its request; see `matching`
    method: str = ""  # empty, with the fields after it, while only a CDXJ has spoken
    destination: str = ""
    referrer: str = ""
    wants_html: bool = True
    by_browser: bool = False

    @property
    def asked(self) -> RecordedRequest:
        return RecordedRequest(
            self.method, self.destination, self.referrer, self.wants_html, self.by_browser
        )


_COLUMNS = ", ".join(Row._fields)


@dataclass(frozen=True, kw_only=True)
class IndexedPart(Part):
    number: int
    copies: Path  # the file for its records that lie far into a gzip stream
    stamp: str  # of its file; empty unless that was scanned to the end

    def open(self, in_order: bool = False) -> BinaryIO:
        """A remote file must be as it was when it was scanned."""
        if not self.stamp:
            return storage.open_file(self.location, in_order)
        size, modified, _ = map(int, self.stamp.split())
        return storage.open_file(self.location, in_order, (size, modified // 1_000_000))


class RecordIndex:
    """Thread-safe for look-ups. One process at a time writes, under the folder's lock."""

    def __init__(self, folder: Path, is_kept: bool = True) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._db = sqlite3.connect(folder / FILE_NAME, timeout=60, check_same_thread=False)
        self.close = weakref.finalize(self, self._db.close)
        self._db.execute(f"PRAGMA synchronous = {'NORMAL' if is_kept else 'OFF'}")
        self._db.executescript(_SCHEMA)

    def commit(self) -> None:
        self._db.commit()

    def stamps(self) -> dict[str, tuple[int, str]]:
        """The id of each file, and its size and time when it was scanned."""
        rows = self._query("SELECT location, id, stamp FROM files")
        return {_text(location): (file, stamp) for location, file, stamp in rows}

    def add_file(self, location: str) -> int:
        """The file has no stamp until it is finished, so an interrupted scan is done again."""
        return self._insert("INSERT INTO files VALUES (NULL, ?, '')", _bytes(location))

    def finish_file(self, file: int, stamp: str) -> None:
        self._query("UPDATE files SET stamp = ? WHERE id = ?", stamp, file)

    def drop_file(self, file: int) -> None:
        self._query("DELETE FROM records WHERE part IN (SELECT id FROM parts WHERE file = ?)", file)
        packages = "SELECT package FROM parts WHERE file = ?"
        self._query(f"DELETE FROM listed WHERE package IN ({packages})", file)
        self._query("DELETE FROM parts WHERE file = ?", file)
        self._query("DELETE FROM files WHERE id = ?", file)

    def add_part(self, file: int, part: Part) -> IndexedPart:
        values = file, _bytes(part.name), _bytes(part.location), part.start, part.end
        sql = "INSERT INTO parts VALUES (NULL, ?, ?, ?, ?, ?, ?)"
        return self.part(self._insert(sql, *values, _bytes(part.package)))

    def add_rows(self, rows: Iterable[Row]) -> None:
        self._db.executemany(
            f"INSERT OR IGNORE INTO records VALUES ({', '.join('?' * (len(Row._fields) + 1))})",
            ((*row, _other_stable_key(row.key)) for row in rows),
        )

    def add_listed(self, package: str, keys: Iterable[str]) -> None:
        values = ((_bytes(package), key) for key in keys)
        self._db.executemany("INSERT OR IGNORE INTO listed VALUES (?, ?)", values)

    def is_listed(self, package: str, key: str) -> bool | None:
        """Whether a WACZ names it among its pages. None if the WACZ names none."""
        sql = "SELECT 1 FROM listed WHERE package = ?"
        if not package or not self._query(f"{sql} LIMIT 1", _bytes(package)):
            return None
        return bool(self._query(f"{sql} AND key = ?", _bytes(package), key))

    def clear_part(self, part: int) -> None:
        self._query("DELETE FROM records WHERE part = ?", part)

    def parts_of(self, location: str) -> list[IndexedPart]:
        sql = "SELECT p.id FROM parts p JOIN files f ON f.id = file WHERE f.location = ? ORDER BY 1"
        return [self.part(number) for (number,) in self._query(sql, _bytes(location))]

    def part(self, number: int) -> IndexedPart:
        columns = "name, p.location, package, start, end, file, stamp"
        sql = f"SELECT {columns} FROM parts p JOIN files f ON f.id = file WHERE p.id = ?"
        [(*names, start, end, file, stamp)] = self._query(sql, number)
        name, location, package = map(_text, names)
        copies = self.folder / f"{file}/copies-{number}.cache"
        return IndexedPart(
            name, location, start, end, package, number=number, copies=copies, stamp=stamp
        )

    def rows_of(self, part: int) -> Iterator[Row]:
        """In file order. Each batch is a query of its own, so no lock is held between them."""
        after, where = (-(1 << 62), 0), "part = ? AND (offset, skip) > (?, ?) ORDER BY offset, skip"
        while rows := self._rows(f"{where} LIMIT {_BATCH}", part, *after):
            yield from rows
            after = rows[-1].offset, rows[-1].skip

    def count(self, media: Sequence[str]) -> int:
        where = f"media IN ({', '.join('?' * len(media))}) AND status NOT BETWEEN 300 AND 399"
        return int(self._query(f"SELECT COUNT(*) FROM records WHERE {where}", *media)[0][0])

    def row_at(self, part_name: str, offset: int, skip: int) -> Row | None:
        where = "part IN (SELECT id FROM parts WHERE name = ?) AND offset = ? AND skip = ?"
        return next(iter(self._rows(where, _bytes(part_name), offset, skip)), None)

    def near(self, key: str, time: int, column: str = "key") -> list[Row]:
        """The captures with a key, the nearest in time first."""
        where = f"{column} = ? AND time"
        rows = self._rows(f"{where} <= ? ORDER BY time DESC LIMIT {_NEAREST}", key, time)
        rows += self._rows(f"{where} > ? ORDER BY time LIMIT {_NEAREST}", key, time)
        return sorted(rows, key=lambda row: abs(row.time - time))

    def similar(self, key: str, time: int) -> list[Row]:
        """Captures of the same method and path that may be a loose match."""
        stable, start = stable_key(key), without_fields(key)
        same_path = f"SELECT rowid FROM records WHERE key >= ? AND key < ? LIMIT {_SAME_PATH}"
        where = f"rowid IN ({same_path}) ORDER BY abs(time - ?) LIMIT {4 * _NEAREST}"
        rows = self.near(stable, time) + self.near(stable, time, "stable_key")
        return list(dict.fromkeys(rows + self._rows(where, start, f"{start[:-1]}@", time)))

    def by_id(self, record_id: str) -> list[Row]:
        """A record that is no revisit, and its later segments in order."""
        return self._rows("record_id = ? AND NOT revisit ORDER BY segment", record_id)

    def by_digest(self, digest: str) -> Row | None:
        rows = self._rows(f"digest = ? AND NOT revisit LIMIT {_NEAREST}", digest)
        return min(rows, key=lambda row: row.partial, default=None)

    def with_body_before(self, key: str, time: int) -> list[Row]:
        """The latest captures that worked, and that hold a body or name one by its digest."""
        where = "key = ? AND time < ? AND status < 300 AND (NOT revisit OR digest != '')"
        return self._rows(f"{where} ORDER BY time DESC LIMIT {_NEAREST}", key, time)

    def neighbours(self, row: Row) -> list[Row]:
        """The rows before and after one in its part."""
        before = self._rows("part = ? AND offset < ? ORDER BY offset DESC LIMIT 1", *row[:2])
        return before + self._rows("part = ? AND offset > ? ORDER BY offset LIMIT 1", *row[:2])

    def has_later_resource(self, row: Row, time: int) -> bool:
        """Whether the row's referrer asked for more than documents, soon after and past `time`."""
        following = (
            "SELECT * FROM records WHERE part = ? AND (offset, skip) > (?, ?) "
            f"ORDER BY offset, skip LIMIT {_ONE_VISIT}"
        )
        where = "referrer = ? AND time >= ? AND status = 200 AND media NOT LIKE '%html%'"
        sql = f"SELECT 1 FROM ({following}) WHERE {where} LIMIT 1"
        return bool(self._query(sql, *row[:3], row.referrer, time))

    def _rows(self, where: str, *values: object) -> list[Row]:
        found = self._query(f"SELECT {_COLUMNS} FROM records WHERE {where}", *values)
        return [Row(*row) for row in found]

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(sql, values).fetchall()

    def _insert(self, sql: str, *values: object) -> int:
        return self._db.execute(sql, values).lastrowid or 0


def _other_stable_key(key: str) -> str | None:
    stable = key and stable_key(key)
    return None if stable == key else stable


def _bytes(name: str) -> bytes:
    return name.encode(errors="surrogatepass")  # a file name need not be valid Unicode


def _text(name: bytes) -> str:
    return name.decode(errors="surrogatepass")
