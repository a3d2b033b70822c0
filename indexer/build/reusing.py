"""A recrawl's unchanged pages take the render of the capture before them."""

import contextlib
from dataclasses import replace

from websim.core.boxes import BoxModel
from websim.core.capture import Capture, opened
from websim.core.packing import unpack
from websim.core.page import Page
from websim.core.settings import RenderSettings
from websim.indexer.rendering.inputs import Digests
from websim.indexer.store.store import Store


class Reuse:
    def __init__(self, settings: RenderSettings) -> None:
        self._digests = Digests(settings)

    def page_for(self, store: Store, capture: Capture) -> Page | None:
        """If its URL's latest capture has the same bytes, and so has all that it asked for."""
        if capture.live or capture.replaces:
            return None
        info = store.find(capture.url)
        if not (info and info.digest == capture.digest and info.is_rendered) or "cut" in info.flags:
            return None
        page = store.page(info.id)
        inputs = unpack(BoxModel, page.rendering.box_model).inputs
        with contextlib.suppress(Exception):  # the renderer says what is wrong with it
            if self._digests.are_equal(opened(capture), inputs):
                info = replace(info, captured_at=capture.captured_at, source=capture.source)
                return replace(
                    page,
                    info=replace(info, site=info.site if capture.site_is_guess else capture.site),
                )
        return None
