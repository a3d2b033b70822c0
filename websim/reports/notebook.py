"""Results in a notebook: cards with a picture and the evidence."""

import contextlib
from collections.abc import Iterable
from typing import Any

from websim.core.errors import StoreError
from websim.core.rows import as_row
from websim.indexer.store.store import Store
from websim.reports.screenshots import stored_screenshot
from websim.reports.templates import render


def cards_html(results: Iterable[Any], note: str) -> str:
    html = render(
        "notebook.html", results=results, note=note, as_row=as_row, screenshot=_screenshot
    )
    return html.encode(errors="replace").decode()  # a file's name may hold a lone surrogate


def _screenshot(hit: Any) -> bytes:
    """A hit outlives its index, which may have been moved or deleted."""
    if index := getattr(hit, "_index", None):
        with contextlib.suppress(StoreError), Store.open(index) as store:
            return stored_screenshot(store.reader(), hit.id)
    return b""
