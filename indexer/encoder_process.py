"""A sentence encoder in a process of its own.

On macOS, FAISS and PyTorch each bring an OpenMP library, and a process that uses both aborts. So
this module imports nothing that loads FAISS.
"""

import contextlib
import functools
import os
import pickle
import subprocess
import sys
import weakref
from typing import Any


class EncoderProcess:
    """Has the methods of a `SentenceTransformer` that websim calls. One thread at a time."""

    def __init__(self, name: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # so that Ctrl-C comes to the caller only
        )
        weakref.finalize(self, self._process.communicate)  # it ends when its input does
        self.prompts: dict[str, str] = self._answer()
        self.encode = functools.partial(self._call, "encode")
        self.encode_query = functools.partial(self._call, "encode_query")
        self.encode_document = functools.partial(self._call, "encode_document")

    def _call(self, method: str, texts: list[str]) -> Any:
        assert self._process.stdin
        pickle.dump((method, texts), self._process.stdin)
        self._process.stdin.flush()
        return self._answer()

    def _answer(self) -> Any:
        assert self._process.stdout
        try:
            answer = pickle.load(self._process.stdout)
        except EOFError:
            raise RuntimeError("the encoder's process has ended") from None
        if isinstance(answer, Exception):
            raise answer
        return answer


def _serve(name: str) -> None:
    questions, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    try:
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(name)
        answer: object = dict(model.prompts)
        while True:
            pickle.dump(answer, answers)
            answers.flush()
            method, texts = pickle.load(questions)
            answer = getattr(model, method)(texts)
    except (EOFError, BrokenPipeError):
        pass
    except Exception as error:
        with contextlib.suppress(OSError):
            pickle.dump(RuntimeError(str(error)), answers)


if __name__ == "__main__":
    _serve(sys.argv[1])
