"""The machine's cores and temporary disk space."""

import errno
import os
import shutil
import tempfile
from pathlib import Path

from websim.core.errors import StoreError

_LEAST_ROOM = 16 << 20  # bytes; the browser's screen alone takes a few MiB


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_out_of_room(error: Exception | None) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def require_temporary_room(error: Exception | None = None) -> None:
    """Raises StoreError if the temporary folder is full. The browser and the readers keep files
    there, so call this before blaming an `error` on a page or a source."""
    # `tempfile` skips a full folder for the next candidate, but the browser does not.
    folder = next(filter(None, map(os.environ.get, ("TMPDIR", "TEMP"))), "")
    folder = folder if Path(folder or "\0").is_dir() else tempfile.gettempdir()
    if (free := shutil.disk_usage(folder).free) < _LEAST_ROOM or is_out_of_room(error):
        raise StoreError(
            f"the temporary folder {folder} is full, or nearly ({free >> 20} MiB left); make space "
            "there, or set TMPDIR to another folder"
        )
