"""The record index: where each capture lies in a set of archives, in SQLite on disk."""

import re
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from websim.indexer.sources.archives.parts import Part

FILE_NAME = "records-1.sqlite"  # the number changes with the schema
_SCHEMA = """
BEGIN;
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, location BLOB UNIQUE, stamp TEXT);
CREATE TABLE IF NOT EXISTS parts (
    id INTEGER PRIMARY KEY, file INT, name BLOB, location BLOB, start INT, end INT);
CREATE TABLE IF NOT EXISTS records (
    part INT, offset INT, skip INT, url TEXT, time INT, status INT, media TEXT, digest TEXT,
    record_id TEXT, revisit INT, length INT, copy INT, damage TEXT, key TEXT,
    PRIMARY KEY (part, offset, skip));
CREATE INDEX IF NOT EXISTS by_file ON parts (file);
CREATE INDEX IF NOT EXISTS by_name ON parts (name);
CREATE INDEX IF NOT EXISTS by_key ON records (key, time);
CREATE INDEX IF NOT EXISTS by_digest ON records (digest) WHERE NOT revisit;
CREATE INDEX IF NOT EXISTS by_id ON records (record_id) WHERE NOT revisit;
COMMIT;
"""
_NEAREST = 16  # captures of one URL that are weighed, on each side of the wanted time
_BATCH = 500


class Row(NamedTuple):
    """A capture, or a damaged place."""

    part: int
    offset: int
    skip: int = 0
    url: str = ""
    time: int = 0
    status: int = 0  # 0: not known
    media: str = ""
    digest: str = ""
    record_id: str = ""
    revisit: bool = False
    length: int = 0  # in the file; known only from a CDXJ
    copy: int | None = None  # offset in the part's file of copies, for a record far into a stream
    damage: str | None = None


_COLUMNS = ", ".join(Row._fields)


def url_key(url: str) -> str:
    """Equal for URLs that servers mostly treat alike, and that crawlers often record once."""
    key = re.sub(r"^https?://(?:[^/@]*@)?(?:www\.)?", "", url).lower()
    path, _, query = key.partition("?")
    return f"{path}?{'&'.join(sorted(query.split('&')))}"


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
        self._query("DELETE FROM parts WHERE file = ?", file)
        self._query("DELETE FROM files WHERE id = ?", file)

    def add_part(self, file: int, part: Part) -> int:
        values = file, _bytes(part.name), _bytes(part.location), part.start, part.end
        return self._insert("INSERT INTO parts VALUES (NULL, ?, ?, ?, ?, ?)", *values)

    def add_rows(self, rows: Iterable[Row]) -> None:
        self._db.executemany(
            f"INSERT OR IGNORE INTO records VALUES ({', '.join('?' * (len(Row._fields) + 1))})",
            ((*row, None if row.damage else url_key(row.url)) for row in rows),
        )

    def clear_part(self, part: int) -> None:
        self._query("DELETE FROM records WHERE part = ?", part)

    def copies_of(self, part: int) -> Path:
        [(file,)] = self._query("SELECT file FROM parts WHERE id = ?", part)
        return self.folder / str(file) / f"copies-{part}.cache"

    def parts_of(self, location: str) -> list[int]:
        sql = "SELECT p.id FROM parts p JOIN files f ON f.id = file WHERE f.location = ? ORDER BY 1"
        return [part for (part,) in self._query(sql, _bytes(location))]

    def part(self, part: int) -> Part:
        sql = "SELECT name, location, start, end FROM parts WHERE id = ?"
        [(name, location, start, end)] = self._query(sql, part)
        return Part(_text(name), _text(location), start, end)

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

    def near(self, url: str, time: int) -> list[Row]:
        """Captures of the URL or one like it, the nearest in time first."""
        key = url_key(url)
        rows = self._rows(f"key = ? AND time <= ? ORDER BY time DESC LIMIT {_NEAREST}", key, time)
        rows += self._rows(f"key = ? AND time > ? ORDER BY time LIMIT {_NEAREST}", key, time)
        return sorted(rows, key=lambda row: abs(row.time - time))

    def with_any_query(self, url: str) -> list[Row]:
        path = url_key(url).partition("?")[0]
        return self._rows(f"key >= ? AND key < ? LIMIT {_NEAREST}", f"{path}?", f"{path}@")

    def original(self, digest: str, record_id: str) -> Row | None:
        for column, value in (("record_id", record_id), ("digest", digest)):
            if value and (rows := self._rows(f"{column} = ? AND NOT revisit LIMIT 1", value)):
                return rows[0]
        return None

    def _rows(self, where: str, *values: object) -> list[Row]:
        found = self._query(f"SELECT {_COLUMNS} FROM records WHERE {where}", *values)
        return [Row(*row) for row in found]

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(sql, values).fetchall()

    def _insert(self, sql: str, *values: object) -> int:
        return self._db.execute(sql, values).lastrowid or 0


def _bytes(name: str) -> bytes:
    return name.encode(errors="surrogatepass")  # a file name need not be valid Unicode


def _text(name: bytes) -> str:
    return name.decode(errors="surrogatepass")
