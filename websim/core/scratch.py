"""Temporary folders that do not outlive their process, even if it is killed."""

import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path

# Its input ends when the folder's process does. It tries again, since a browser dies a bit later.
_SWEEPER = """
import shutil, sys, time
sys.stdin.read()
for _ in range(3):
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    time.sleep(1)
"""


class Scratch:
    """A folder that is deleted when it is closed or dropped, or else when its process ends."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="websim-")).resolve()
        sweeper = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _SWEEPER, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # so that a signal to the process group spares it
        )
        self._delete = weakref.finalize(self, _delete, self.path, sweeper, os.getpid())

    def close(self) -> None:
        self._delete()

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.close()


def _delete(path: Path, sweeper: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() != owner:  # a forked child is ending, and its parent still needs the folder
        return
    shutil.rmtree(path, ignore_errors=True)
    with sweeper:
        sweeper.kill()
