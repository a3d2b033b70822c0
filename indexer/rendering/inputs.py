"""One digest of a page and all that it asked for. Equal inputs need no second render."""

import threading
from collections import OrderedDict

import xxhash

from websim.core.boxes import Inputs
from websim.core.capture import Capture, Document, Request, Resource, Resources, opened
from websim.core.packing import unpack
from websim.core.page import Page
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
        self._settings = xxhash.xxh3_64_hexdigest(ascii(settings).encode())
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

    def are_equal(self, capture: Capture, earlier: Inputs, any_settings: bool = False) -> bool:
        """Whether the capture's source gives the same answers to the `earlier` requests."""
        if not content_digest(earlier):
            return False
        asked = list(zip(earlier.url, earlier.kind, strict=True))
        try:
            now = self._inputs(opened(capture), asked, {})
        except Exception:  # the renderer says what is wrong with it
            return False
        return content_digest(now) == content_digest(earlier) if any_settings else now == earlier

    def _inputs(self, document: Document, asked: list[Asked], answers: dict[Asked, int]) -> Inputs:
        """Queries do not count, since counters and cache busters ask with a new one each time."""
        found = {
            (each[0].partition("?")[0], answers.get(each) or self._answer(document.resources, each))
            for each in asked
        }
        facts = document.address, document.xhtml, document.flags, sorted(found)
        digest = xxhash.xxh3_128(ascii(facts).encode())
        digest.update(document.html.encode(errors="replace"))
        urls, kinds = [url for url, _ in asked], [kind for _, kind in asked]
        return Inputs(f"{digest.hexdigest()} {self._settings}", urls, kinds)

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


def inputs_of(page: Page) -> Inputs:
    try:
        return unpack(Inputs, page.rendering.box_model, "inputs")
    except KeyError:  # format 1 has none
        return Inputs()


def content_digest(inputs: Inputs) -> str:
    """Without the part for the render settings. Empty if the inputs cannot be compared."""
    return inputs.digest.rpartition(" ")[0]


def _digest(resource: Resource | None) -> int:
    """Never 0."""
    if resource is None:
        return 1
    digest = xxhash.xxh3_64(resource.body)
    digest.update(
        ascii((resource.url.partition("?")[0], resource.content_type, resource.status)).encode()
    )
    return digest.intdigest() | 2
