"""Whether a capture is new, the same as a stored one, or a further capture of its URL.

An archive's record has a time of its own. A file or a live page is the same if its HTML is, and so
is all that it used.
"""

import math
import time
from dataclasses import replace

import xxhash

from websim.core.boxes import BoxModel
from websim.core.capture import Capture, Stored, opened
from websim.core.errors import PageError
from websim.core.identity import without_route
from websim.core.packing import unpack
from websim.core.page import NO_OCR, Page, PageInfo, is_screenshot
from websim.core.settings import RenderSettings
from websim.indexer.derive import stored_blocks
from websim.indexer.rendering.inputs import Digests, RecordedResources, content_digest, inputs_of
from websim.indexer.rendering.rendered import resolve
from websim.indexer.sources import storage
from websim.indexer.sources.saved_pages import printable
from websim.indexer.store.reader import Reader


class Recaptures:
    def __init__(self, settings: RenderSettings, renders: bool, phone: bool) -> None:
        self._digests, self._renders, self._phone = Digests(settings), renders, phone
        self._reads: dict[str, float] = {}

    def placed(self, reader: Reader, capture: Capture) -> tuple[Capture, PageInfo | None]:
        """The capture as it is to be stored, and the stored one that has the same HTML.

        With such a one, it needs a render only if it comes back with `is_update` or `stored`.
        """
        if capture.is_known_by_bytes:
            latest = reader.find(capture.url)
            is_same = latest and latest.digest == capture.digest and latest.gone_at is None
            held = latest if is_same else None
        else:
            latest, held = None, reader.capture(capture.url, capture.captured_at, capture.digest)
        if held and not self._renders:
            if held.is_rendered or not _has_other_pictures(reader, capture, held):
                return capture, held
            held = None
        if held and (not held.is_rendered or _can_be_read_now(held)):
            # It keeps its id, even if its file was touched.
            return replace(capture, captured_at=held.captured_at, is_update=True), held
        if held and self._lacks_phone(reader, held):
            capture, held = replace(capture, is_update=True), None
        if held:
            if (stored := self._in_doubt(reader, capture, held)) is None:
                return capture, held
            capture = replace(capture, stored=stored)
        if capture.undated and capture.captured_at <= self._last_read(reader, capture.folder):
            capture = replace(capture, captured_at=time.time_ns() // 1000)  # it was not there then
        return (_after(latest, capture) if latest and latest.url == capture.url else capture), held

    def reused(self, reader: Reader, capture: Capture) -> Page | None:
        """The render of its URL's latest capture, if that had the same HTML and resources."""
        info = None if capture.live or capture.stored else reader.find(capture.url)
        if not (info and info.digest == capture.digest and info.is_rendered) or "cut" in info.flags:
            return None
        if _can_be_read_now(info):
            return None
        page = reader.page(info.id)
        if self._lacks_phone(reader, info) or not self._digests.are_equal(capture, inputs_of(page)):
            return None
        site = info.site if capture.site_is_guess else capture.site
        info = replace(info, captured_at=capture.captured_at, source=capture.source, site=site)
        return replace(page, info=replace(info, gone_at=None))

    def _lacks_phone(self, reader: Reader, info: PageInfo) -> bool:
        return self._phone and not (is_screenshot(info) or reader.phone(info.id))

    def _last_read(self, reader: Reader, folder: str) -> float:
        if folder not in self._reads:
            reads = reader.catalog.problems(storage.folder_url(folder)) if folder else ()
            self._reads[folder] = max((p.captured_at or 0 for p in reads), default=-math.inf)
        return self._reads[folder]

    def _in_doubt(self, reader: Reader, capture: Capture, held: PageInfo) -> Stored | None:
        """None if it is known without a render that the page has not changed."""
        if held.url != capture.url or capture.is_screenshot or not (capture.live or capture.folder):
            return None
        narrower = 0 if capture.live else len(printable(capture.folder)) - len(_folder_of(held))
        if narrower > 0:  # it would only lack what the wider source gave it
            return None
        page = reader.page(held.id)
        inputs = inputs_of(page)
        # A live page's requests depend on its scripts and cookies, so only a render can make them.
        if not capture.live and self._digests.are_equal(capture, inputs, any_settings=True):
            return None
        return Stored(held.captured_at, "" if narrower else content_digest(inputs), _drawing(page))


def is_unchanged(capture: Capture, page: Page) -> bool:
    """Where the inputs cannot be compared, what the two renders show decides."""
    if (stored := capture.stored) is None:
        return False
    if stored.inputs and (inputs := content_digest(inputs_of(page))):
        return inputs == stored.inputs
    return _drawing(page) == stored.drawing


def to_store(capture: Capture, page: Page, is_same: bool) -> Page | None:
    """With what only its capture knows. An unchanged page is stored only for its inputs."""
    info = replace(page.info, status=capture.status, meta=capture.meta)
    if capture.stored and is_same:
        if capture.stored.inputs or not content_digest(inputs_of(page)):
            return None
        info = replace(info, captured_at=capture.stored.captured_at)
    return replace(page, info=info)


def _can_be_read_now(info: PageInfo) -> bool:
    if NO_OCR not in info.flags:
        return False
    from websim.indexer.pixels import ocr

    return ocr.is_installed()


def _has_other_pictures(reader: Reader, capture: Capture, held: PageInfo) -> bool:
    """They are all that an unrendered file takes from its folder."""
    if printable(capture.folder) != _folder_of(held) or held.url != capture.url:
        return False
    undrawn = unpack(BoxModel, reader.box_model(held.id)).undrawn
    if not (read := [p for p in zip(undrawn.picture, undrawn.digest, strict=True) if all(p)]):
        return False
    try:
        document = opened(capture)
    except PageError:
        return True
    digest_at = RecordedResources(document.resources).picture_digest
    return any(digest_at(resolve(document.address, url) or "") != digest for url, digest in read)


def _after(latest: PageInfo, capture: Capture) -> Capture:
    """A file may come back with an old time. Its labels stay with it."""
    if capture.captured_at <= (last := latest.gone_at or latest.captured_at):
        capture = replace(capture, captured_at=max(time.time_ns() // 1000, last + 1))
    if capture.live:
        return capture
    return replace(capture, meta=(*latest.meta, *capture.meta), is_update=latest.gone_at is None)


def _folder_of(info: PageInfo) -> str:
    """The one that a stored file took its resources from."""
    is_file = storage.url_of(info.source) == without_route(info.url)
    return storage.parent_of(info.source) if is_file else info.source


def _drawing(page: Page) -> str:
    """Without the blocks' classes, which depend on the page's siblings."""
    blocks = stored_blocks(page.derived)
    shown = blocks.rect.tobytes() + "\0".join(blocks.text).encode(errors="surrogatepass")
    return xxhash.xxh3_128_hexdigest(page.rendering.screenshot + shown)
