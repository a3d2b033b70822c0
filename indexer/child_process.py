"""An object that lives in a process of its own. This module imports nothing heavy.

The process is started as a program. Those of `multiprocessing` would run the caller's script again.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import weakref
from collections.abc import Callable, Mapping
from typing import Any

# Otherwise glibc gives each page's memory back to the system, which must clear it for the next.
_KEEPS_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(16 << 20)}


class ChildProcess:
    """One thread at a time may call it, and any other may kill it."""

    def __init__(self, env: Mapping[str, str] | None = None) -> None:
        path = os.pathsep.join(sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_KEEPS_MEMORY, **os.environ, **(env or {}), "PYTHONPATH": path},
            start_new_session=True,  # so that Ctrl-C comes to the caller only
        )
        self.kill = self._process.kill
        self.close = weakref.finalize(self, _end, self._process)

    def start(self, make: Callable[..., object], *arguments: object) -> None:
        """What `make` returns in the child is the object whose methods `call` calls."""
        self.call(make, *arguments)

    def call(self, method: str | Callable[..., object], *arguments: object) -> Any:
        """Raises what the method raises, and ChildProcessError if the process has ended."""
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((method, arguments), self._process.stdin)
            self._process.stdin.flush()
            answer, error = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise ChildProcessError("the process has ended") from None
        if error:
            raise error
        return answer


def _end(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError), process:
        process.kill()


def _serve() -> None:
    """Ends when the caller's end of the pipe closes, so a killed caller leaves nothing behind."""
    questions, answers, target = sys.stdin.buffer, sys.stdout.buffer, None
    sys.stdout = sys.stderr
    with contextlib.suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            method, arguments = pickle.load(questions)
            answer, error = None, None
            try:
                if callable(method):
                    target = method(*arguments)
                else:
                    answer = getattr(target, method)(*arguments)
            except Exception as raised:
                error = raised
            pickle.dump((answer, error), answers)
            answers.flush()
    os._exit(0)


if __name__ == "__main__":
    _serve()
