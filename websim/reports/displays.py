"""Gives results an HTML display in notebooks. The templates load only when one is shown."""

import contextlib
import itertools
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any, SupportsIndex, TypeVar

from websim.core.errors import StoreError
from websim.core.rows import as_row
from websim.indexer.store.store import Store

MOST_CARDS = 24  # a notebook stores every picture that it shows

T = TypeVar("T")


def displayed(kind: type[T]) -> type[T]:
    """Gives a result class a card. Copies and pickles leave out the `_index` slot."""
    kind._repr_html_ = lambda self: _html([self])  # type: ignore[attr-defined]
    kind.__getstate__ = lambda self: vars(self)  # type: ignore[method-assign]
    return kind


class DisplayedList(list[T]):
    """A list of results. `index` is the folder that has their screenshots."""

    def __init__(self, results: Iterable[T] = (), index: Path | None = None) -> None:
        super().__init__(results)
        for result in self if index else ():
            object.__setattr__(result, "_index", index)

    def __getitem__(self, place: SupportsIndex | slice) -> Any:
        found = super().__getitem__(place)
        return DisplayedList(found) if isinstance(found, list) else found

    def _repr_html_(self) -> str:
        rest = len(self) - MOST_CARDS
        return _html(self[:MOST_CARDS], f"And {rest:,} more." * (rest > 0))


class DisplayedStream(Iterator[T]):
    """Results as they are made. Showing it computes the first few, and still yields them."""

    def __init__(self, results: Iterator[T]) -> None:
        self._results = results
        self._ahead: deque[T] = deque()

    def __next__(self) -> T:
        return self._ahead.popleft() if self._ahead else next(self._results)

    def close(self) -> None:
        """Stop early, and release what the work holds."""
        self._ahead.clear()
        if isinstance(self._results, Generator):
            self._results.close()

    def _repr_html_(self) -> str:
        self._ahead += itertools.islice(self._results, MOST_CARDS - len(self._ahead))
        return _html(self._ahead, "Iterate for the rest." * (len(self._ahead) == MOST_CARDS))


def _html(results: Iterable[Any], note: str = "") -> str:
    """A card for each, with a picture and the evidence."""
    from websim.reports.templates import render, stored_screenshot

    def screenshot(hit: Any) -> bytes:
        """A hit outlives its index, which may have been moved or deleted."""
        if index := getattr(hit, "_index", None):
            with contextlib.suppress(StoreError), Store.open(index) as store:
                return stored_screenshot(store.reader(), hit.id)
        return b""

    html = render("notebook.html", results=results, note=note, as_row=as_row, screenshot=screenshot)
    return html.encode(errors="replace").decode()  # a file's name may hold a lone surrogate
