"""Tells what a file is, by its first bytes and then by its name."""

import re
from enum import Enum, auto

from websim.core.settings import MIB
from websim.indexer.sources import bodies, content, storage


class Format(Enum):
    PAGE = auto()
    ARCHIVE = auto()  # WARC or ARC
    ZIP = auto()  # WACZ
    MHTML = auto()
    HAR = auto()
    FEED = auto()  # pages as the rows of JSON Lines or Parquet
    DOCUMENT = auto()  # a PDF
    PICTURE = auto()
    PICTURES = auto()  # a zip file of screenshots
    TEXT = auto()
    BINARY = auto()


ARCHIVES = (Format.ARCHIVE, Format.ZIP)
BUNDLES = (Format.MHTML, Format.HAR)
PAGE_SUFFIXES = ("html", "htm", "xhtml", "xht", "shtml")
_BY_SUFFIX = dict.fromkeys(PAGE_SUFFIXES, Format.PAGE) | {
    "warc": Format.ARCHIVE,
    "wacz": Format.ZIP,
    "mhtml": Format.MHTML,
    "mht": Format.MHTML,
    "har": Format.HAR,
    "pdf": Format.DOCUMENT,
}
# Also with what packers, downloads and running crawlers append.
ARCHIVE_NAME = re.compile(
    r".+\.(?:w?arc|wacz)(?:\.(?:gz|zstd?|bz2|xz|lz4|br|7z|zip|tar|open|part|partial|tmp|invalid"
    r"|(?:cr)?download|bak|orig|\d+))*",
    re.IGNORECASE | re.DOTALL,
)
_ZSTD_BLOCK = 1 << 17  # nothing comes out of less than a whole one
_MHTML = re.compile(rb"^content-type:\s*multipart/related", re.IGNORECASE | re.MULTILINE)
_HAR = re.compile(rb'\s*\{\s*"log"\s*:\s*\{')
FEED_SUFFIXES = ("jsonl", "ndjson", "jl", "parquet")
PARQUET_MAGIC = b"PAR1"
_HTML_KEY = re.compile(rb'[{,]\s*"\s*html\s*"\s*:', re.IGNORECASE)
_SCRIPT_SUFFIXES = ("php", "asp", "aspx", "jsp", "cgi", "cfm")
IMAGE_SUFFIXES = ("png", "jpg", "jpeg", "gif", "webp", "avif", "svg", "bmp", "tif", "tiff", "heic")


def suffix_of(name: str) -> str:
    """The last suffix in lower case, without `.gz`, `.zst` or the query string that wget keeps."""
    stem, dot, suffix = re.sub(r"\.(gz|zst)$", "", name.partition("?")[0].lower()).rpartition(".")
    return suffix if dot and stem else ""


def _start_of(location: str, size: int = content.SNIFF_BYTES) -> bytes:
    with storage.open_file(location) as file:
        stored = file.read(size)
        if stored.startswith(bodies.ZSTD_MAGIC):
            stored += file.read(_ZSTD_BLOCK)
    return bodies.unpack_start(stored, size)


def seems_archive(location: str) -> bool:
    """For a file of no known format: its name says WARC, or it is a tar file with one in front."""
    name = storage.name_of(location)
    if ARCHIVE_NAME.fullmatch(name):
        return True
    is_tar = suffix_of(name) in ("tar", "tgz")
    return is_tar and re.search(rb"\.(w?arc|wacz)[.\0]", _start_of(location)) is not None


def holds_picture(location: str) -> bool:
    return content.picture_format(_start_of(location)) is not None


def _has_html_key(location: str) -> bool:
    """Long fields may come before it. Without its NULs, UTF-16 spells the key as ASCII does."""
    return _HTML_KEY.search(_start_of(location, MIB).replace(b"\0", b"")) is not None


def format_of(location: str) -> Format:
    suffix = suffix_of(storage.name_of(location))
    try:
        start = _start_of(location)
    except ConnectionError:  # its reader tries again, and reports it without ending the build
        if suffix in _BY_SUFFIX:
            return _BY_SUFFIX[suffix]
        raise
    text = content.ascii_start(start)
    if text.lstrip().startswith((b"WARC/", b"filedesc://", bodies.ZSTD_DICTIONARY_MAGIC)):
        return Format.ARCHIVE
    if start.startswith(b"PK\x03\x04"):
        return Format.ZIP
    if content.picture_format(start):
        return Format.PICTURE
    if content.looks_like_html(start):
        return Format.PAGE
    if re.match(rb"\s*[\w-]+:", text) and _MHTML.search(text) and suffix != "eml":
        return Format.MHTML
    if _HAR.match(text) and (b'"entries"' in text or b'"creator"' in text):
        return Format.HAR
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    is_json = suffix in FEED_SUFFIXES or re.match(rb"\s*(\[\s*)?\{", text)
    if start.startswith(PARQUET_MAGIC) or (is_json and _has_html_key(location)):
        return Format.FEED
    if suffix in _SCRIPT_SUFFIXES and b"<html" in text.lower() and b"<?php" not in text:
        return Format.PAGE  # the server printed a warning before the page
    if suffix == "arc" and location.lower().endswith(".gz"):
        return Format.ARCHIVE
    if start.startswith(b"%PDF-"):
        return Format.DOCUMENT
    if suffix in IMAGE_SUFFIXES:
        return Format.PICTURE
    return Format.BINARY if content.is_binary(start) else Format.TEXT
