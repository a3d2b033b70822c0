"""Keeps Python's cycle collector from scanning every snapshot again and again."""

import contextlib
import gc
from collections.abc import Iterator

# About one page's snapshot, which is lists without cycles. Python 3.11 collects after 700.
_NEW_OBJECTS = 20_000


@contextlib.contextmanager
def collecting_seldom() -> Iterator[None]:
    """The setting is the whole process's, so it is put back, and a laxer one is left alone."""
    young, *older = gc.get_threshold()
    if not 0 < young < _NEW_OBJECTS:
        yield
        return
    gc.set_threshold(_NEW_OBJECTS, *older)
    try:
        yield
    finally:
        gc.set_threshold(young, *older)
