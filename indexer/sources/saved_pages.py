"""The files of a source, and a page saved as one, with its resources in the folders around it."""

import mimetypes
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote_to_bytes, urlsplit

from websim.core.capture import Capture, Document, Problem, Request, Resource
from websim.core.errors import PageError
from websim.core.identity import digest_of, is_domain_name, site_of
from websim.core.logins import without_logins
from websim.core.settings import Limits
from websim.indexer.sources import bodies, charsets, content, storage
from websim.indexer.sources.formats import IMAGE_SUFFIXES, Format, suffix_of
from websim.indexer.sources.storage import Entry

# Python's own table, not the machine's. A server's script may have given anything.
_TYPES = mimetypes.MimeTypes().types_map[True] | {".php": ""}
# Mirroring tools rewrite the links in a stylesheet, after which it fails its page's checksum.
_INTEGRITY = re.compile(r"(<link\s[^<>]{0,2000}?)(?<=\s)(?=integrity=)", re.IGNORECASE)
_HOST_NAME = re.compile(r"((?:[a-z0-9-]+\.)+[a-z]{2,})(?:[:_+]\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    """A file that was named, or found in a folder that was."""

    entry: Entry
    format: Format | PageError  # an error if the entry cannot or may not be read
    root: str  # the folder that it may draw on
    named: str  # the location of what was named: itself, or the root
    pipe: str = ""  # the name of the pipe that it was copied from
    route: str = ""  # of the `file:` URL that named it

    @property
    def url(self) -> str:
        return storage.url_of(self.entry.location)

    @property
    def source(self) -> str:
        return printable(self.pipe or self.named)

    @property
    def path(self) -> str:
        return path_within(self.root, self.entry.location)

    @property
    def is_picture(self) -> bool:
        if isinstance(self.format, PageError):
            return not self.entry.is_folder and suffix_of(self.entry.name) in IMAGE_SUFFIXES
        return self.format in (Format.PICTURE, Format.PICTURES)

    def problem(self, error: PageError) -> Problem:
        return content.as_problem(error, self.url, self.source, self.entry.modified)


def read_saved_page(
    entry: Entry, root: str, source: str, limits: Limits, reading: str
) -> Capture | Problem:
    url, path = storage.url_of(entry.location), path_within(root, entry.location)
    try:
        body = bodies.read_file(entry.location, limits.page_bytes)
        content.check_page(body)
    except PageError as error:
        return content.as_problem(error, url, source, entry.modified)
    opener, site = FileOpener(root, path, limits, reading), top_folder(root, path)
    capture = Capture(url, entry.modified, source, digest_of(body), opener, site)
    return replace(capture, site_is_guess=True, undated=True, folder=root)


def path_within(root: str, location: str) -> str:
    return location[len(root) :].lstrip("/")


def top_folder(root: str, path: str) -> str:
    """The site of a file: that of a host that a folder is named after, else its top folder."""
    folders, root_name = path.split("/")[:-1], storage.name_of(root)
    for name in (*folders[:1], root_name, *folders[1:]):
        host = _HOST_NAME.fullmatch(name)
        if host and is_domain_name(host[1]) and (site := site_of(f"http://{host[1]}/")):
            return site
    return printable(folders[0] if folders else root_name) or "files"


def printable(name: str) -> str:
    """A file's name or URL that can be stored and shown: in UTF-8, and without a login."""
    return without_logins(os.fsencode(name).decode(errors="replace"))


def media_by_name(path: str, body: bytes) -> str:
    """The media type of a resource that came without one. Empty if its name does not tell."""
    media = _TYPES.get(f".{suffix_of(storage.name_of(path))}", "")
    if media == "text/html" and not content.looks_like_html(body):
        return "text/html" if b"</" in body else ""  # wget -E names CSS so
    return media


def made_up_origin(name: str) -> str:
    return f"http://{digest_of(os.fsencode(name))[:16]}.invalid"


@dataclass(frozen=True)
class FileOpener:
    root: str
    path: str
    limits: Limits
    reading: str  # files change between readings, so no cache may outlast one

    def open(self) -> Document:
        body = bodies.read_file(storage.child_of(self.root, self.path), self.limits.page_bytes)
        site = top_folder(self.root, self.path)
        html, encoding = charsets.decode_html(body, url=f"http://{site}/")
        html = _INTEGRITY.sub(r"\1data-", html)
        address = f"{made_up_origin(self.root)}/{quote(os.fsencode(self.path))}"
        folder = self.path.rpartition("/")[0]
        resources = FolderResources(self.root, folder, encoding, self.limits, self.reading)
        is_xml = suffix_of(self.path) in ("xhtml", "xht") or body.startswith(b"<?xml")
        media = "application/xhtml+xml" if is_xml else "text/html"
        return content.as_document(html, media, address, resources)


@dataclass(frozen=True)
class FolderResources:
    root: str
    folder: str  # of the page, within the root
    page_encoding: str
    limits: Limits
    reading: str

    @property
    def scope(self) -> str:
        # `/css/a.css` may be a different file for a page in another folder.
        return ascii((self.reading, self.root, self.folder, self.page_encoding))

    def fetch(self, request: Request) -> Resource | None:
        try:
            if (location := self.location_of(request.url)) is None:
                return None
            body = bodies.read_file(location, self.limits.resource_bytes)
        except (PageError, OSError, ValueError):
            return None
        media = media_by_name(location, body)
        return content.as_resource(request.url, media, body, self.page_encoding)

    def location_of(self, url: str) -> str | None:
        """The file that answers a request. Raises OSError or ValueError."""
        for location in self._candidates(url):
            entry = storage.entry_at(location)
            if entry and not entry.is_folder and storage.is_inside(location, self.root):
                return location
        return None

    def _candidates(self, url: str) -> Iterator[str]:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            return
        names = _saved_names(parts.path.lstrip("/"), parts.query)
        for base in self._bases(parts.scheme, parts.netloc):
            for name in names:
                if ".." not in name.split("/"):
                    yield storage.child_of(base, name)

    def _bases(self, scheme: str, host: str) -> list[str]:
        """The folders that may stand for the top of a host, the outermost first."""
        ancestors = [self.root]
        for step in filter(None, self.folder.split("/")):
            ancestors.append(storage.child_of(ancestors[-1], step))
        if f"{scheme}://{host}" == made_up_origin(self.root):
            return ancestors
        if not host.strip("."):
            return []
        other = host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"
        hosts = dict.fromkeys([host, host.replace(":", "_"), host.replace(":", "+"), other])
        bases = [storage.child_of(ancestor, name) for ancestor in ancestors for name in hosts]
        own = [self.root] if storage.name_of(self.root) in hosts else []
        return own + [base for base in bases if storage.entry_at(base)]


def _saved_names(path: str, query: str) -> list[str]:
    """The names under which wget, HTTrack and browsers save a URL, the most exact first."""
    if not path or path.endswith("/"):
        path += "index.html"
    plain = os.fsdecode(unquote_to_bytes(path))
    names = []
    if query:
        saved = os.fsdecode(unquote_to_bytes(query)).replace("/", "%2F")
        for name in (f"{plain}?{saved}", f"{plain}?{query}", f"{plain}@{saved}"):
            names += [name, f"{name}.css", f"{name}.html"]
    names += [plain, path, f"{plain}.gz"]
    if "." not in plain.rpartition("/")[2]:
        names += [f"{plain}.css", f"{plain}.html", f"{plain}/index.html"]
    return list(dict.fromkeys(names))
