"""Finds the files in a folder that hold pages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from websim.core.errors import PageError
from websim.indexer.sources import bodies, storage
from websim.indexer.sources.formats import (
    ARCHIVE_NAME,
    FEED_SUFFIXES,
    IMAGE_SUFFIXES,
    PAGE_SUFFIXES,
    Format,
    format_of,
    holds_picture,
    seems_archive,
    suffix_of,
)
from websim.indexer.sources.storage import Entry

# What browsers append to a page's name for the folder of its resources, in their languages.
_RESOURCE_FOLDER = re.compile(
    r"(.+)[_.-](?:files|dateien|fichiers|archivos|arquivos|ficheiros|bestanden|file|filer|pliki"
    r"|soubory|tiedostot|elemei|dosyalar|datoteke|fitxers|failid|fails|bylos|fajlovi|fitxategiak)",
    re.IGNORECASE,
)
_HTTRACK_CACHE = "hts-cache"
_NO_PAGES_INSIDE = (_HTTRACK_CACHE, "__MACOSX", "node_modules")
# Files that are not worth opening, and copies or sources of pages, which would pass for HTML.
_NEVER_PAGES = re.compile(
    r"css|m?js|map|json|cdxj?|ico|woff2?|[ot]tf|eot|mp[34]|webm"
    r"|txt|csv|md|rst|orig|bak|tmp|tmpl|tpl|j2|jinja2?|vue|svelte|download|cache|.*~"
)
_PACKED = re.compile(r".+\.(?:7z|rar|t[gbx]z2?|tar(?:\.\w+)?)", re.IGNORECASE | re.DOTALL)
_SAVED_SUFFIXES = (*PAGE_SUFFIXES, "mhtml", "mht", "har")
_MAX_DEPTH = 200


@dataclass(frozen=True)
class Found:
    entry: Entry
    format: Format | PageError  # an error if the entry cannot or may not be read

    @property
    def is_picture(self) -> bool:
        if isinstance(self.format, PageError):
            return not self.entry.is_folder and suffix_of(self.entry.name) in IMAGE_SUFFIXES
        return self.format in (Format.PICTURE, Format.PICTURES)


def walk(root: str, suspects: bool = False) -> Iterator[Found]:
    """Every page, picture, bundle, feed, archive and PDF under `root`, each once and in a stable
    order. A page's own folder of resources is left out.

    Among `suspects`, a picture is found under any name.
    """
    return _walk(root, root, 0, suspects)


def holds_saved_page(root: str) -> bool:
    return any(
        found.format is Format.PAGE or suffix_of(found.entry.name) in PAGE_SUFFIXES
        for found in walk(root)
    )


def _walk(root: str, folder: str, depth: int, suspects: bool) -> Iterator[Found]:
    try:
        if depth > _MAX_DEPTH:
            raise OSError(f"it lies more than {_MAX_DEPTH} folders deep")
        for entry in storage.list_folder(folder):
            if entry.name.startswith("."):
                continue
            if entry.is_link:
                yield from _link(root, entry)
            elif not entry.is_folder:
                yield from _file(entry, suspects)
            elif not _holds_resources(entry):
                yield from _walk(root, entry.location, depth + 1, suspects)
    except OSError as error:
        yield Found(Entry(folder, is_folder=True), bodies.unreadable(error))


def _link(root: str, link: Entry) -> Iterator[Found]:
    """A link within the source adds nothing, since the walk meets its target anyway."""
    is_named = suffix_of(link.name) in (*_SAVED_SUFFIXES, *IMAGE_SUFFIXES)
    is_named = is_named or ARCHIVE_NAME.fullmatch(link.name) is not None
    if storage.is_inside(link.location, root):
        if is_named and storage.entry_at(link.location) is None:
            yield Found(link, PageError("unreadable", "it is a link to a file that is not there"))
    elif is_named or _leads_to_archives(link, root):
        detail = "it is a link that leads outside the source; name its target too"
        yield Found(link, PageError("outside_source", detail, skipped=True))


def _leads_to_archives(link: Entry, root: str) -> bool:
    try:
        names = (entry.name for entry in storage.list_folder(link.location))
        return storage.real_location(link.location) != root and any(
            map(ARCHIVE_NAME.fullmatch, names)
        )
    except OSError:  # it is no folder
        return False


def _file(entry: Entry, suspects: bool) -> Iterator[Found]:
    is_named = ARCHIVE_NAME.fullmatch(entry.name) is not None
    suffix = suffix_of(entry.name)
    try:
        if suffix in IMAGE_SUFFIXES or (
            suspects and suffix != "ico" and holds_picture(entry.location)
        ):
            yield Found(entry, Format.PICTURE)
            return
        is_no_page = _NEVER_PAGES.fullmatch(suffix) and not is_named
        if is_no_page or _is_made_by_a_tool(entry):
            return
        found = format_of(entry.location)
        if found is Format.ZIP and not is_named:
            found = format_of_zip(entry)
        if found is Format.PICTURE and suffix in PAGE_SUFFIXES:
            found = Format.PAGE  # its reader reports that it is none
        if found is Format.FEED and suffix not in FEED_SUFFIXES:
            return  # a saved reply to a script
        if found not in (Format.TEXT, Format.BINARY):
            yield Found(entry, found)
        elif seems_archive(entry.location):
            detail = "it seems to be an archive, but not in a form that can be read; unpack it"
            yield Found(entry, PageError("unknown_format", detail))
        elif _may_pack_pages(entry, suspects):
            detail = "it is packed, and may hold saved pages; unpack it"
            yield Found(entry, PageError("packed", detail, skipped=True))
    except OSError as error:
        yield Found(entry, bodies.unreadable(error))


def format_of_zip(entry: Entry) -> Format:
    """By what it holds. BINARY if that is neither an archive nor a screenshot."""
    from websim.indexer.sources.zipped_screenshots import members_of
    from websim.indexer.sources.zips import holds_archive

    if holds_archive(entry):
        return Format.ZIP
    return Format.PICTURES if members_of(entry).screenshots else Format.BINARY


def _may_pack_pages(entry: Entry, suspects: bool) -> bool:
    if suffix_of(entry.name) != "zip":
        return _PACKED.fullmatch(entry.name) is not None
    from websim.indexer.sources.zips import member_names

    names = member_names(entry)
    sought = (*_SAVED_SUFFIXES, "php", "zip", *(IMAGE_SUFFIXES if suspects else ()))
    return names is None or any(suffix_of(storage.name_of(name)) in sought for name in names)


def _is_made_by_a_tool(entry: Entry) -> bool:
    """HTTrack's own table of contents, or a gzipped copy beside its original."""
    if entry.name == "index.html":
        return _has_sibling(entry, _HTTRACK_CACHE)
    return entry.name.endswith((".html.gz", ".htm.gz")) and _has_sibling(entry, entry.name[:-3])


def _holds_resources(folder: Entry) -> bool:
    if folder.name in _NO_PAGES_INSIDE:
        return True
    named = _RESOURCE_FOLDER.fullmatch(folder.name)
    endings = (".html", ".htm", ".xhtml", ".HTML", ".HTM", ".html.gz")
    return named is not None and any(_has_sibling(folder, named[1] + end) for end in endings)


def _has_sibling(entry: Entry, name: str) -> bool:
    return storage.entry_at(storage.child_of(storage.parent_of(entry.location), name)) is not None
