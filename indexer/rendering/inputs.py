"""One digest of a page and all that it asked for. Equal inputs need no second render."""

import threading
from collections import OrderedDict

import xxhash

from websim.core.boxes import Inputs
from websim.core.capture import Document, Request, Resource, Resources
from websim.core.settings import RenderSettings

Asked = tuple[str, str]  # a URL, and the browser's word for what it is

_REMEMBERED = 50_000  # resources, which the pages of a site share


class Watched:
    """Resources that note what is asked of them."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self.answers: dict[Asked, int] = {}
        self.used: set[Asked] = set()  # also what the browser had from an earlier page
        self.only_got = True

    @property
    def scope(self) -> str | None:
        return self._resources.scope

    def fetch(self, request: Request) -> Resource | None:
        resource = self._resources.fetch(request)
        self.only_got &= request.method == "GET"
        self.answers[request.url, request.kind] = _digest(resource)
        return resource


class Digests:
    """Thread-safe."""

    def __init__(self, settings: RenderSettings) -> None:
        self._settings = settings
        self._known: OrderedDict[tuple[str, Asked], int] = OrderedDict()
        self._lock = threading.Lock()

    def of_render(self, document: Document, watched: Watched) -> Inputs:
        if not watched.only_got:
            return Inputs()
        answers = dict(watched.answers)
        try:
            return self._inputs(document, sorted({*answers, *watched.used}), answers)
        except Exception:  # whatever is wrong with a resource, the page is rendered
            return Inputs()

    def are_equal(self, document: Document, earlier: Inputs) -> bool:
        asked = list(zip(earlier.url, earlier.kind, strict=True))
        return bool(earlier.digest) and self._inputs(document, asked, {}) == earlier

    def _inputs(self, document: Document, asked: list[Asked], answers: dict[Asked, int]) -> Inputs:
        found = [answers.get(each) or self._answer(document.resources, each) for each in asked]
        facts = self._settings, document.address, document.xhtml, document.flags, found
        digest = xxhash.xxh3_128(ascii(facts).encode())
        digest.update(document.html.encode(errors="replace"))
        return Inputs(digest.hexdigest(), [url for url, _ in asked], [kind for _, kind in asked])

    def _answer(self, resources: Resources, asked: Asked) -> int:
        key = resources.scope or "", asked
        if key[0] and (known := self._known.get(key)):
            return known
        found = _digest(resources.fetch(Request(asked[0], kind=asked[1])))
        with self._lock:
            self._known[key] = found
            if len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        return found


def _digest(resource: Resource | None) -> int:
    """Never 0."""
    if resource is None:
        return 1
    digest = xxhash.xxh3_64(resource.body)
    digest.update(ascii((resource.url, resource.content_type, resource.status)).encode())
    return digest.intdigest() | 2
