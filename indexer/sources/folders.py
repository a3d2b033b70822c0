"""Finds the files in a folder that hold pages."""

import re
from collections.abc import Iterator

from websim.core.errors import PageError
from websim.indexer.sources import bodies, formats, screenshots, storage, zips
from websim.indexer.sources.formats import (
    ARCHIVE_NAME,
    IMAGE_SUFFIXES,
    PAGE_SUFFIXES,
    Format,
    suffix_of,
)
from websim.indexer.sources.saved_pages import File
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


def walk(root: str, suspects: bool = False) -> Iterator[File]:
    """Every page, picture, bundle, feed, archive and PDF under `root`, each once and in a stable
    order. A page's own folder of resources is left out.

    Among `suspects`, a picture is found under any name.
    """

    def files_in(folder: str, depth: int) -> Iterator[File]:
        try:
            if depth > _MAX_DEPTH:
                raise OSError(f"it lies more than {_MAX_DEPTH} folders deep")
            for entry in storage.list_folder(folder):
                if entry.name.startswith("."):
                    continue
                if entry.is_link or not entry.is_folder:
                    if found := _link(entry, root) if entry.is_link else _file(entry, suspects):
                        yield File(entry, found, root, root)
                elif not _holds_resources(entry):
                    yield from files_in(entry.location, depth + 1)
        except OSError as error:
            yield File(Entry(folder, is_folder=True), bodies.unreadable(error), root, root)

    return files_in(root, 0)


def holds_saved_page(root: str) -> bool:
    return any(
        file.format is Format.PAGE or suffix_of(file.entry.name) in PAGE_SUFFIXES
        for file in walk(root)
    )


def _link(link: Entry, root: str) -> PageError | None:
    """A link within the source adds nothing, since the walk meets its target anyway."""
    suffix = suffix_of(link.name)
    is_named = suffix in (*_SAVED_SUFFIXES, *IMAGE_SUFFIXES) or ARCHIVE_NAME.fullmatch(link.name)
    if storage.is_inside(link.location, root):
        if is_named and storage.entry_at(link.location) is None:
            return PageError("unreadable", "it is a link to a file that is not there")
    elif is_named or _leads_to_archives(link, root):
        detail = "it is a link that leads outside the source; name its target too"
        return PageError("outside_source", detail, skipped=True)
    return None


def _leads_to_archives(link: Entry, root: str) -> bool:
    try:
        found = (ARCHIVE_NAME.fullmatch(entry.name) for entry in storage.list_folder(link.location))
        return storage.real_location(link.location) != root and any(found)
    except OSError:  # it is no folder
        return False


def _file(entry: Entry, suspects: bool) -> Format | PageError | None:
    """None for a file that holds no page, and is not worth a word."""
    is_named, suffix = ARCHIVE_NAME.fullmatch(entry.name), suffix_of(entry.name)
    try:
        may_be_disguised = suspects and suffix != "ico"
        if suffix in IMAGE_SUFFIXES or (may_be_disguised and formats.holds_picture(entry.location)):
            return Format.PICTURE
        if (_NEVER_PAGES.fullmatch(suffix) and not is_named) or _is_made_by_a_tool(entry):
            return None
        found = formats.format_of(entry.location)
        if found is Format.ZIP and not is_named:
            found = format_of_zip(entry)
        if found is Format.PICTURE and suffix in PAGE_SUFFIXES:
            return Format.PAGE  # its reader reports that it is none
        if found is Format.FEED and suffix not in formats.FEED_SUFFIXES:
            return None  # a saved reply to a script
        if found not in (Format.TEXT, Format.BINARY):
            return found
        if formats.seems_archive(entry.location):
            detail = "it seems to be an archive, but not in a form that can be read; unpack it"
            return PageError("unknown_format", detail)
        if _may_pack_pages(entry, suspects):
            detail = "it is packed, and may hold saved pages; unpack it"
            return PageError("packed", detail, skipped=True)
    except OSError as error:
        return bodies.unreadable(error)
    return None


def format_of_zip(entry: Entry) -> Format:
    """By what it holds. BINARY if that is neither an archive nor a screenshot."""
    if zips.holds_archive(entry):
        return Format.ZIP
    return Format.PICTURES if screenshots.zipped(entry)[0] else Format.BINARY


def _may_pack_pages(entry: Entry, suspects: bool) -> bool:
    if suffix_of(entry.name) != "zip":
        return _PACKED.fullmatch(entry.name) is not None
    names = zips.member_names(entry)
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
