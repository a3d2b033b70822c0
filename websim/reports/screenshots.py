"""The screenshots that reports show."""

from websim.core.errors import UnknownPageError
from websim.indexer.store.store import Store


def stored_screenshot(store: Store, page_id: str) -> bytes:
    """Empty for an unrendered page, and for one that was removed meanwhile."""
    try:
        return store.screenshot(page_id)
    except UnknownPageError:
        return b""
