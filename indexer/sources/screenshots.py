"""Pictures of pages: in memory, and as files."""

import re
import time
from dataclasses import dataclass

from websim.core.capture import Capture, Problem, ScreenshotOpener
from websim.core.errors import PageError
from websim.core.identity import digest_of, is_domain_name, page_url, site_of, to_micros
from websim.core.screenshot import Screenshot
from websim.core.settings import MIB
from websim.indexer.sources import bodies, content, storage
from websim.indexer.sources.saved_pages import path_within, top_folder
from websim.indexer.sources.storage import Entry

MOST_BYTES = 128 * MIB
_FORMATS = ("PNG", "JPEG", "WEBP")
# How tools write a URL as a file's name, with no slash and no colon.
_NAMED_BY_URL = re.compile(
    r"https?(?:---(?P<gowitness>.+)|__(?P<aquatone>[^_].*?)__(?:\d+__)?[0-9a-f]{16}"
    r"|[.-](?P<plain>.+))\.(?:png|jpe?g|webp)"
)
_IP_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_PORT = re.compile(r"(?:[.-]\d+)?[.-]?$")


def read_screenshot(shot: Screenshot, source: str = "memory") -> Capture | Problem:
    digest = digest_of(shot.picture)
    if shot != Screenshot(shot.picture):
        told = shot.url, shot.captured_at, shot.title, shot.width, shot.lines, shot.fields
        digest = digest_of(ascii((digest, *told)).encode())
    url = page_url(shot.url) if shot.url else f"screenshot:{digest[:16]}"
    captured_at = to_micros(shot.captured_at) if shot.captured_at else time.time_ns() // 1000
    try:
        checked(shot.picture)
    except PageError as error:
        return content.as_problem(error, url, source, captured_at, digest)
    site, undated = site_of(url) or url, shot.captured_at is None
    return Capture(url, captured_at, source, digest, _InMemory(shot), site, undated=undated)


def read_picture_file(entry: Entry, root: str, source: str) -> Capture | Problem:
    """It keeps the URL of its file. A name cannot give back the page's URL for certain."""
    url = storage.url_of(entry.location)
    return read_stored(_InFile(entry.location), url, entry.name, entry, root, source)


def read_stored(
    opener: ScreenshotOpener, url: str, name: str, entry: Entry, root: str, source: str
) -> Capture | Problem:
    """`entry` is the file that holds the picture."""
    try:
        digest = digest_of(opener.screenshot().picture)
    except PageError as error:
        return content.as_problem(error, url, source, entry.modified)
    site = _site_in(storage.name_of(name)) or top_folder(root, path_within(root, entry.location))
    return Capture(url, entry.modified, source, digest, opener, site, undated=True, folder=root)


def is_named_by_url(name: str) -> bool:
    """As gowitness, EyeWitness and aquatone name a screenshot, such as `https---a.org.jpeg`."""
    found = _NAMED_BY_URL.fullmatch(name)
    if found is None or not (rest := found["plain"]):
        return found is not None
    return any(_is_host(rest[: end.start()]) for end in re.finditer(r"[.-]|$", rest))


def _site_in(name: str) -> str | None:
    """Only if the name holds nothing but a host and a port. A path cannot be told from a host."""
    if (found := _NAMED_BY_URL.fullmatch(name)) is None:
        return None
    rest = found["gowitness"] or found["plain"] or found["aquatone"].replace("_", ".")
    host = next(filter(_is_host, (rest, _PORT.sub("", rest))), None)
    return host and site_of(f"http://{host}/")


def _is_host(name: str) -> bool:
    return _IP_ADDRESS.fullmatch(name) is not None or is_domain_name(name)


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise _too_large()


def checked(picture: bytes) -> bytes:
    """Raises PageError unless it begins as a PNG, JPEG or WebP does."""
    check_size(len(picture))
    if (found := content.picture_format(picture)) is None:
        is_page = content.looks_like_html(picture)
        fix = "name a page .html, or in Python wrap it in Html" if is_page else "save it as one"
        raise PageError("image", f"it is no PNG, JPEG or WebP; {fix}", skipped=True)
    if found not in _FORMATS:
        detail = f"the picture is in the {found} format; save it as PNG, JPEG or WebP"
        raise PageError("image", detail, skipped=True)
    return picture


def _too_large() -> PageError:
    return PageError("too_large", f"the picture has over {MOST_BYTES // MIB} MiB; crop it")


@dataclass(frozen=True)
class _InMemory:
    shot: Screenshot

    def screenshot(self) -> Screenshot:
        return self.shot


@dataclass(frozen=True)
class _InFile:
    location: str

    def screenshot(self) -> Screenshot:
        try:
            return Screenshot(checked(bodies.read_file(self.location, MOST_BYTES)))
        except PageError as error:
            raise _too_large() if error.reason == "too_large" else error from None
