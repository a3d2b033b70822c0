"""Tells what a file is, by its first bytes and then by its name."""

import re
from enum import Enum, auto

from websim.indexer.sources import bodies, content, storage


class Format(Enum):
    PAGE = auto()
    ARCHIVE = auto()  # WARC or ARC
    ZIP = auto()  # WACZ
    MHTML = auto()
    HAR = auto()
    DOCUMENT = auto()  # a PDF or an image
    TEXT = auto()
    BINARY = auto()


PAGE_SUFFIXES = ("html", "htm", "xhtml", "xht", "shtml")
_BY_SUFFIX = dict.fromkeys(PAGE_SUFFIXES, Format.PAGE) | {
    "warc": Format.ARCHIVE,
    "wacz": Format.ZIP,
    "mhtml": Format.MHTML,
    "mht": Format.MHTML,
    "har": Format.HAR,
    "pdf": Format.DOCUMENT,
}
_MHTML = re.compile(rb"^content-type:\s*multipart/related", re.IGNORECASE | re.MULTILINE)
_HAR = re.compile(rb'\s*\{\s*"log"\s*:\s*\{')
_SCRIPT_SUFFIXES = ("php", "asp", "aspx", "jsp", "cgi", "cfm")
_IMAGE_SUFFIXES = ("png", "jpg", "jpeg", "gif", "webp", "avif", "svg")


def suffix_of(name: str) -> str:
    """The last suffix in lower case, without `.gz` or the query string that wget keeps."""
    stem, dot, suffix = name.partition("?")[0].lower().removesuffix(".gz").rpartition(".")
    return suffix if dot and stem else ""


def format_of(location: str) -> Format:
    with storage.open_file(location) as file:
        start = bodies.unpack_start(file.read(content.SNIFF_BYTES), content.SNIFF_BYTES)
    text, suffix = content.ascii_start(start), suffix_of(storage.name_of(location))
    if text.lstrip().startswith((b"WARC/", b"filedesc://")):
        return Format.ARCHIVE
    if start.startswith(b"PK\x03\x04"):
        return Format.ZIP
    if content.looks_like_html(start):
        return Format.PAGE
    if re.match(rb"\s*[\w-]+:", text) and _MHTML.search(text) and suffix != "eml":
        return Format.MHTML
    if _HAR.match(text) and (b'"entries"' in text or b'"creator"' in text):
        return Format.HAR
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix in _SCRIPT_SUFFIXES and b"<html" in text.lower() and b"<?php" not in text:
        return Format.PAGE  # the server printed a warning before the page
    if suffix == "arc" and location.lower().endswith(".gz"):
        return Format.ARCHIVE
    if start.startswith(b"%PDF-") or suffix in _IMAGE_SUFFIXES:
        return Format.DOCUMENT
    return Format.BINARY if content.is_binary(start) else Format.TEXT
