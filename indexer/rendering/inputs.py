"""One digest of a page and all that it asked for. Equal inputs need no second render."""

import threading
from collections.abc import Iterable

import cachetools
import xxhash

from websim.core.boxes import Inputs
from websim.core.capture import Capture, Document, Request, Resource, Resources, opened
from websim.core.identity import digest_of
from websim.core.packing import unpack
from websim.core.page import Page
from websim.core.settings import RenderSettings

Key = tuple[str, str]  # of a request: its URL, and the browser's resource type

_CACHE_SIZE = 50_000  # resources, which the pages of a site share


class RecordedResources:
    """Resources that keep the digest of each response."""

    def __init__(self, resources: Resources) -> None:
        self.unrecorded, self.scope = resources, resources.scope
        self.digests: dict[Key, int | None] = {}
        self.only_get = True
        self._pictures: dict[str, str] = {}

    def fetch(self, request: Request) -> Resource | None:
        if request.kind == "Image":
            self._pictures.setdefault(request.url, "")  # it may never come
        resource = self.unrecorded.fetch(request)
        self.only_get &= request.method == "GET"
        self.digests[request.url, request.kind] = _digest(resource)
        if request.kind == "Image":
            self._pictures[request.url] = _body_digest(resource)
        return resource

    def picture_digest(self, url: str) -> str:
        """Of its bytes, or empty if there are none."""
        if url in self._pictures:
            return self._pictures[url]
        return (_cached_digest if self.scope else _picture_digest)(self.unrecorded, url)

    def add_cached(self, keys: Iterable[Key]) -> None:
        """What the browser took from its cache was not fetched, so it has no digest yet."""
        for key in keys:
            self.digests.setdefault(key, None)


def _picture_digest(resources: Resources, url: str) -> str:
    try:
        return _body_digest(resources.fetch(Request(url, kind="Image")))
    except Exception:  # whatever is wrong with one picture, the page goes without
        return ""


_cached_digest = cachetools.cached(
    cachetools.LRUCache(_CACHE_SIZE), lambda source, url: (source.scope, url), threading.Lock()
)(_picture_digest)


def _body_digest(resource: Resource | None) -> str:
    return digest_of(resource.body)[:16] if resource and resource.status < 400 else ""


class Digests:
    """Thread-safe."""

    def __init__(self, settings: RenderSettings) -> None:
        self._settings = xxhash.xxh3_64_hexdigest(ascii(settings).encode())
        self._cache: dict[tuple[str, Key], int] = {}

    def of_render(self, document: Document, recorded: RecordedResources) -> Inputs:
        if not recorded.only_get:
            return Inputs()
        try:
            return self._inputs(document, recorded.digests.copy())
        except Exception:  # whatever is wrong with a resource, the page is rendered
            return Inputs()

    def are_equal(self, capture: Capture, earlier: Inputs, any_settings: bool = False) -> bool:
        """Whether the capture's source gives the same responses to the `earlier` requests."""
        if not content_digest(earlier):
            return False
        keys = zip(earlier.url, earlier.kind, strict=True)
        try:
            now = self._inputs(opened(capture), dict.fromkeys(keys))
        except Exception:  # the renderer says what is wrong with it
            return False
        return content_digest(now) == content_digest(earlier) if any_settings else now == earlier

    def _inputs(self, document: Document, digests: dict[Key, int | None]) -> Inputs:
        """Query strings do not count, since counters and cache busters change them each time."""
        keys = sorted(digests)
        found = {
            (key[0].partition("?")[0], digests[key] or self._fetch_digest(document.resources, key))
            for key in keys
        }
        facts = document.address, document.xhtml, document.flags, sorted(found)
        digest = xxhash.xxh3_128(ascii(facts).encode())
        digest.update(document.html.encode(errors="replace"))
        urls, kinds = [url for url, _ in keys], [kind for _, kind in keys]
        return Inputs(f"{digest.hexdigest()} {self._settings}", urls, kinds)

    def _fetch_digest(self, resources: Resources, key: Key) -> int:
        scope = resources.scope or ""
        if scope and (cached := self._cache.get((scope, key))):
            return cached
        if len(self._cache) >= _CACHE_SIZE:
            self._cache.clear()
        found = self._cache[scope, key] = _digest(resources.fetch(Request(key[0], kind=key[1])))
        return found


def inputs_of(page: Page) -> Inputs:
    return unpack(Inputs, page.rendering.box_model, "inputs")


def content_digest(inputs: Inputs) -> str:
    """Without the part for the render settings. Empty if the inputs cannot be compared."""
    return inputs.digest.rpartition(" ")[0]


def _digest(resource: Resource | None) -> int:
    """Never 0."""
    if resource is None:
        return 1
    facts = resource.url.partition("?")[0], resource.content_type, resource.status
    digest = xxhash.xxh3_64(resource.body)
    digest.update(ascii(facts).encode())
    return digest.intdigest() | 2
