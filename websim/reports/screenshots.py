"""The screenshots that reports show."""

from websim.core.errors import UnknownPageError
from websim.indexer.store.reader import Reader


def stored_screenshot(reader: Reader, page_id: str) -> bytes:
    """Empty for an unrendered page, and for one that was removed meanwhile."""
    try:
        return reader.screenshot(page_id)
    except UnknownPageError:
        return b""
