"""Pictures inside HTML, so that a report or a notebook needs no other file."""

import base64

from websim.core.errors import UnknownPageError
from websim.indexer.store.store import Store


def image(picture: bytes, alt: str, format_: str = "jpeg") -> str:
    """`alt` is HTML."""
    return (
        f'<img alt="{alt}" src="data:image/{format_};base64,{base64.b64encode(picture).decode()}">'
    )


def stored_screenshot(store: Store, page_id: str) -> bytes:
    """Empty for an unrendered page, and for one that was removed meanwhile."""
    try:
        return store.screenshot(page_id)
    except UnknownPageError:
        return b""
