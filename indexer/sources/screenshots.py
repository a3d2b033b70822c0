"""Pictures of pages: in memory, as files, and in zip files."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from websim.core.capture import Capture, Problem
from websim.core.errors import PageError
from websim.core.identity import digest_of, is_domain_name, page_url, site_of, to_micros
from websim.core.screenshot import Screenshot
from websim.core.settings import MIB
from websim.indexer.sources import bodies, content, storage, zips
from websim.indexer.sources.formats import IMAGE_SUFFIXES, PAGE_SUFFIXES, suffix_of
from websim.indexer.sources.saved_pages import File, top_folder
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
_OF_A_DOCUMENT = {"[Content_Types].xml", "mimetype"}  # Office, OpenDocument and EPUB


def read_screenshot(shot: Screenshot, source: str) -> Capture | Problem:
    digest = digest_of(shot.picture)
    if shot != Screenshot(shot.picture):
        told = shot.url, shot.captured_at, shot.title, shot.width, shot.lines, shot.fields
        digest = digest_of(ascii((digest, *told)).encode())
    url = page_url(shot.url) if shot.url else f"screenshot:{digest[:16]}"
    captured_at = to_micros(shot.captured_at) if shot.captured_at else time.time_ns() // 1000
    try:
        _check(shot.picture)
    except PageError as error:
        return content.as_problem(error, url, source, captured_at, digest)
    site, undated = site_of(url) or url, shot.captured_at is None
    return Capture(url, captured_at, source, digest, _InMemory(shot), site, undated=undated)


def read_picture(file: File, member: str = "") -> Capture | Problem:
    """It keeps the URL of its file, since a name cannot give back the page's URL for certain.

    The `member` of a zip file is the route of that URL, so that the rest still names a file.
    """
    opener, modified = _InFile(file.entry, member), file.entry.modified
    url = f"{file.url}#/{quote(member)}" if member else file.url
    try:
        digest = digest_of(opener.screenshot().picture)
    except PageError as error:
        return content.as_problem(error, url, file.source, modified)
    site = _site_in(storage.name_of(member) or file.entry.name) or top_folder(file.root, file.path)
    return Capture(url, modified, file.source, digest, opener, site, undated=True, folder=file.root)


def read_zipped(file: File) -> Iterator[Capture | Problem]:
    try:
        members, resources, has_pages = zipped(file.entry)
    except OSError as error:
        yield file.problem(bodies.unreadable(error))
        return
    yield from (read_picture(file, member) for member in members)
    if has_pages:
        others = f" and {resources:,} other picture(s)" * bool(resources)
        detail = f"besides its screenshots it holds saved pages{others}; unpack it to read those"
        yield file.problem(PageError("packed", detail, skipped=True))


def zipped(entry: Entry) -> tuple[list[str], int, bool]:
    """The screenshots in a zip file, which are chosen as those in a folder are. Also how many
    other pictures it has, and whether it has saved pages."""
    names = (zips.member_names(entry) or []) if suffix_of(entry.name) in ("zip", "") else []
    names = names if _OF_A_DOCUMENT.isdisjoint(names) else []
    suffixes = {
        name: suffix_of(storage.name_of(name))
        for name in sorted(names)
        if not storage.name_of(name).startswith(".")
    }
    chosen = pictures = [name for name in suffixes if suffixes[name] in IMAGE_SUFFIXES]
    if is_site := not {*PAGE_SUFFIXES, "php"}.isdisjoint(suffixes.values()):
        chosen = [name for name in pictures if is_named_by_url(storage.name_of(name))]
    has_pages = is_site or not {"mhtml", "mht", "har", "zip"}.isdisjoint(suffixes.values())
    return chosen, len(pictures) - len(chosen), has_pages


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


def _check(picture: bytes) -> None:
    """Raises PageError unless it begins as a PNG, JPEG or WebP does."""
    if len(picture) > MOST_BYTES:
        raise _too_large()
    if (found := content.picture_format(picture)) is None:
        is_page = content.looks_like_html(picture)
        fix = "name a page .html, or in Python wrap it in Html" if is_page else "save it as one"
        raise PageError("image", f"it is no PNG, JPEG or WebP; {fix}", skipped=True)
    if found not in _FORMATS:
        detail = f"the picture is in the {found} format; save it as PNG, JPEG or WebP"
        raise PageError("image", detail, skipped=True)


def _too_large() -> PageError:
    return PageError("too_large", f"the picture has over {MOST_BYTES // MIB} MiB; crop it")


@dataclass(frozen=True)
class _InMemory:
    shot: Screenshot

    def screenshot(self) -> Screenshot:
        return self.shot


@dataclass(frozen=True)
class _InFile:
    entry: Entry
    member: str  # of a zip file

    def screenshot(self) -> Screenshot:
        location = self.entry.location
        try:
            picture = self._unzipped() if self.member else bodies.read_file(location, MOST_BYTES)
        except PageError as error:
            raise _too_large() if error.reason == "too_large" else error from None
        _check(picture)
        return Screenshot(picture)

    def _unzipped(self) -> bytes:
        try:
            with zips.open_zip(self.entry.location, 0, self.entry.size) as bundle:
                member = bundle.getinfo(self.member)
                if zips.refusal_of(member):
                    detail = "it is encrypted, or packed by an unusual method; unpack it"
                    raise PageError("packed", detail, skipped=True)
                bodies.check_size(member.file_size, MOST_BYTES)
                with bundle.open(member) as file:
                    return file.read(member.file_size)
        except OSError as error:
            raise bodies.unreadable(error) from error
        except (*zips.ZIP_ERRORS, KeyError) as error:
            raise PageError("unreadable", f"the zip file is damaged there ({error})") from error
