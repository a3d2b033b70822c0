"""Which pages of a build get a phone's layout. It costs time and space, and few are protected."""

from dataclasses import replace

from websim.core.capture import Capture
from websim.indexer.store.reader import Reader

FIRST_PAGES = 100  # an index of pages to protect seldom has more


class Phones:
    def __init__(self, reader: Reader, for_all: bool) -> None:
        self._for_all = for_all
        self._room = FIRST_PAGES - (0 if reader.is_unrendered else reader.page_count)
        self._counted: set[str] = set()

    def given(self, reader: Reader, capture: Capture) -> Capture:
        """A page that had a phone's layout also gets one when it changes."""
        if capture.is_screenshot:
            return capture
        latest = reader.find(capture.url)
        if not (latest and latest.is_rendered) and len(self._counted) < self._room:
            self._counted.add(capture.url)
        had_one = latest and reader.phone(latest.id)
        always = self._for_all or had_one or capture.url in self._counted
        return replace(capture, phone="always" if always else "if_imitable")

    def failed(self, capture: Capture) -> None:
        self._counted.discard(capture.url)
