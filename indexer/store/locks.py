"""Keeps commits apart from readers that may not write LMDB's lock file.

A writer knows nothing of such a reader, and would use the pages that it reads again. So both lock
the folder, which takes no permission to write: readers together, a commit alone. A commit that has
to wait closes a gate, the index's folder, so that a stream of readers cannot keep it out.
"""

import contextlib
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path

log = logging.getLogger("websim")

_reading: set[int] = set()  # the descriptors that this process holds as a reader

if sys.platform == "win32":  # it has no such locks
    committing = unlocked_reading = contextlib.nullcontext
else:
    import fcntl

    @contextlib.contextmanager
    def _locked(path: Path, how: int) -> Iterator[int]:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            # A file system without locks cannot hold an index that is being written either.
            with contextlib.suppress(OSError):
                try:
                    fcntl.flock(descriptor, how | fcntl.LOCK_NB)
                except BlockingIOError:
                    if how == fcntl.LOCK_EX:
                        log.info("waiting for a reader of %s that has no right to write it", path)
                    fcntl.flock(descriptor, how)
            yield descriptor
        finally:
            # Closing is not enough where a forked child has the descriptor too.
            with contextlib.suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)

    @contextlib.contextmanager
    def committing(folder: Path) -> Iterator[None]:
        with contextlib.ExitStack() as held:
            with _locked(folder.parent, fcntl.LOCK_EX):
                held.enter_context(_locked(folder, fcntl.LOCK_EX))
            yield

    @contextlib.contextmanager
    def unlocked_reading(folder: Path) -> Iterator[None]:
        # The commit at the gate may be waiting for this very process.
        if not _reading:
            with _locked(folder.parent, fcntl.LOCK_SH):
                pass
        with _locked(folder, fcntl.LOCK_SH) as descriptor:
            _reading.add(descriptor)
            try:
                yield
            finally:
                _reading.discard(descriptor)
