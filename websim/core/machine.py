"""What this machine offers."""

import os
import shutil
import tempfile
from pathlib import Path

from websim.core.errors import StoreError

_LEAST_ROOM = 16 << 20  # bytes; the browser's screen alone takes a few MiB


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def require_temporary_room() -> None:
    """The browser and the readers keep files there, and their errors would blame the pages."""
    # Python would pass over a full folder for the next one, which other programs do not.
    folder = next(filter(None, map(os.environ.get, ("TMPDIR", "TEMP"))), "")
    folder = folder if Path(folder or "\0").is_dir() else tempfile.gettempdir()
    if (free := shutil.disk_usage(folder).free) < _LEAST_ROOM:
        raise StoreError(
            f"the temporary folder {folder} is full ({free >> 20} MiB free); make room there, "
            "or set TMPDIR to another folder"
        )
