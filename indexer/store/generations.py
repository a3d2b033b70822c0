"""The data files of one LMDB folder: `data.mdb`, and after each compaction `data-N.mdb`.

A file that others have mapped cannot be replaced under its lock file, so each generation has a name
and a lock file of its own. The highest number counts. A reader moves on when its file is gone or
has a successor.
"""

import contextlib
import re
import shutil
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import lmdb

from websim.indexer.store.folder import disk_errors, sync

_FIRST = "data.mdb"
_DATA = re.compile(r"data(?:-(\d+))?\.mdb")
_DRAFT = "data.new"
_COPIED_AT_ONCE = 512  # records


def current(folder: Path) -> Path:
    try:
        files = [file for file in folder.iterdir() if _DATA.fullmatch(file.name)]
    except FileNotFoundError:
        files = []
    return max(files, key=number_of, default=folder / _FIRST)


def number_of(file: Path) -> int:
    return int(file.stem.partition("-")[2] or 0)


def successor_of(file: Path) -> Path:
    return file.with_name(f"data-{number_of(file) + 1}.mdb")


def lock_of(file: Path) -> Path:
    return file.with_name("lock.mdb" if file.name == _FIRST else f"{file.name}-lock")


def place_of(file: Path) -> tuple[str, bool]:
    """The path that LMDB opens it by, and whether that is its folder."""
    return (str(file.parent), True) if file.name == _FIRST else (str(file), False)


def write_next(
    file: Path, txn: Any, tables: Mapping[str, Any], advance: Callable[[int], None]
) -> None:
    """Appending the records in order fills each page, which LMDB's own compacting copy does not."""
    draft = file.with_name(_DRAFT)
    with disk_errors(file.parent):
        try:
            size = 2 * file.stat().st_size + (1 << 24)
            options: dict[str, Any] = {
                "subdir": False,
                "lock": False,
                "sync": False,
                "max_dbs": len(tables),
            }
            with lmdb.open(str(draft), map_size=size, **options) as env:
                for name, table in tables.items():
                    copy, records = env.open_db(name.encode()), iter(txn.cursor(db=table))
                    while some := list(islice(records, _COPIED_AT_ONCE)):
                        with env.begin(write=True) as writing:
                            writing.cursor(db=copy).putmulti(some, append=True)
                        advance(sum(len(value) for _, value in some))
            succeed(file, draft)
        finally:
            draft.unlink(missing_ok=True)


def succeed(file: Path, draft: Path) -> None:
    """Makes `draft` the generation after `file`."""
    following = successor_of(file)
    lock_of(following).touch()
    _copy_rights(lock_of(file), lock_of(following))
    _copy_rights(file, draft)
    sync(draft)
    sync(file.parent)
    draft.replace(following)
    sync(file.parent)


def drop_others(folder: Path) -> None:
    """Deletes earlier generations, and what an interrupted compaction began.

    Windows keeps a file that a reader has open. The later ones then stay too, since that reader
    finds its way by them, and the next writer tries again.
    """
    kept = current(folder)
    names = (
        file.name.removesuffix("-lock").replace("lock.mdb", _FIRST) for file in folder.iterdir()
    )
    others = {folder / name for name in names if _DATA.fullmatch(name)} - {kept}
    with disk_errors(folder):
        (folder / _DRAFT).unlink(missing_ok=True)
        with contextlib.suppress(PermissionError):
            for file in sorted(others, key=number_of):
                file.unlink(missing_ok=True)
                lock_of(file).unlink(missing_ok=True)


def _copy_rights(old: Path, new: Path) -> None:
    shutil.copymode(old, new)
    with contextlib.suppress(OSError, AttributeError):  # only some users may give a file away
        shutil.chown(new, old.stat().st_uid, old.stat().st_gid)
