"""Tells pages from other content, and prepares both for the browser."""

import re

import xxhash

from websim.core.capture import Document, Problem, Resource, Resources
from websim.core.errors import PageError
from websim.indexer.sources import charsets

HTML_TYPES = ("text/html", "application/xhtml+xml")
VAGUE_TYPES = ("", "application/octet-stream", "unknown/unknown", "application/unknown", "*/*")
SNIFF_BYTES = 4096

_PROLOGUE = re.compile(rb"(?:\s++|<\?xml[^>]*+>|<!--.*?-->)*+", re.DOTALL)
_FIRST_TAG = re.compile(
    rb"<(?:!doctype\s+html|html|head|body|title|meta|link|script|style|frameset|iframe|h[1-6]"
    rb"|div|table|center|font|form|main|article|section|header|nav|base|br|[abp])[\s>/]",
    re.IGNORECASE,
)
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftypavif", re.DOTALL)
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\f\r\x1b\0"))
_XML_ENCODING = re.compile(r"""\A\s*(<\?xml[^>]{0,100}?)\s+encoding\s*=\s*["'][^"']*["']""")
_SELF_CLOSED = re.compile(r"<(?:script|title|div|a|span|iframe|textarea|style)\b[^<>]*/>")


def media_type(content_type: str) -> str:
    return re.split(r"[;,\s]", content_type.strip().lower(), maxsplit=1)[0]


def digest_of(body: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(body)


def ascii_start(body: bytes) -> bytes:
    """The first bytes in a form where ASCII is ASCII, whatever the Unicode form."""
    start = body[:SNIFF_BYTES]
    if form := charsets.unicode_form(start):
        return start.decode(form, "replace").removeprefix("\ufeff").encode()
    return start


def looks_like_html(body: bytes) -> bool:
    start = ascii_start(body)
    prologue = _PROLOGUE.match(start)
    return _FIRST_TAG.match(start, prologue.end() if prologue else 0) is not None


def is_binary(body: bytes) -> bool:
    start = ascii_start(body)
    controls = len(start) - len(start.translate(None, _CONTROLS))
    return controls > 0.02 * len(start) + 1 or start.count(0) > 0.3 * len(start)


def check_status(status: int) -> None:
    """Raises a PageError for a response that holds no content."""
    if not 200 <= status < 300 or status in (204, 205):
        raise PageError("http_error", f"the server answered with status {status}", skipped=True)


def check_page(body: bytes, content_type: str = "text/html") -> None:
    """Raises a PageError that names what the content is, unless it is a page."""
    media = media_type(content_type)
    if body.startswith(b"%PDF-"):
        raise refusal_of("application/pdf")
    if _IMAGE.match(body):
        raise refusal_of("image/*")
    if media not in HTML_TYPES and not (media in VAGUE_TYPES and looks_like_html(body)):
        raise refusal_of(media)
    if not body or body.isspace():
        raise PageError("blank", "it is empty", skipped=True)
    if is_binary(body) and not looks_like_html(body):
        raise PageError("not_html", "it is binary data, not a web page", skipped=True)


def refusal_of(media: str) -> PageError:
    if media == "application/pdf":
        return PageError("pdf", "it is a PDF, not a web page", skipped=True)
    if media.startswith("image/"):
        return PageError("image", "it is an image, not a web page", skipped=True)
    return PageError("not_html", f"it is {media or 'of no known type'}, not HTML", skipped=True)


def as_problem(
    error: PageError, url: str, source: str, captured_at: int | None = None, digest: str = ""
) -> Problem:
    return Problem(url, source, error.reason, error.detail, error.skipped, captured_at, digest)


def as_document(html: str, content_type: str, address: str, resources: Resources) -> Document:
    xhtml = media_type(content_type) == "application/xhtml+xml" and _needs_xml_parser(html)
    return Document(_XML_ENCODING.sub(r"\1", html, count=1), address, resources, xhtml)


def as_resource(url: str, content_type: str, body: bytes, page_encoding: str) -> Resource:
    """Names the charset of text, which would else be taken for UTF-8 as its page now is."""
    media = media_type(content_type)
    if media in VAGUE_TYPES or media == "text/plain":
        media = _guessed_type(url, body) or media
    if media in HTML_TYPES:
        html, _ = charsets.decode_html(body, content_type)
        return Resource(url, "text/html; charset=utf-8", html.encode(errors="replace"))
    if media == "text/css" or media.endswith("javascript"):
        # The bytes stay as they are, or an `integrity` attribute would reject them.
        encoding = charsets.linked_encoding(body, content_type, page_encoding)
        return Resource(url, f"{media}; charset={encoding}", body)
    return Resource(url, media if media.isascii() and media.isprintable() else "", body)


def _guessed_type(url: str, body: bytes) -> str | None:
    """Browsers sniff images and fonts, but drop a stylesheet that has another type."""
    if is_binary(body):
        return None
    if looks_like_html(body):
        return "text/html"
    if b"<svg" in body[:256] and body.lstrip().startswith(b"<"):
        return "image/svg+xml"
    return "text/javascript" if re.search(r"\.m?js\b", url) else "text/css"


def _needs_xml_parser(html: str) -> bool:
    """One slip makes the XML parser show an error, so it gets only pages that HTML would garble."""
    if not _SELF_CLOSED.search(html) or "http://www.w3.org/1999/xhtml" not in html[:SNIFF_BYTES]:
        return False
    from xml.parsers import expat

    try:
        expat.ParserCreate().Parse(html.encode(errors="replace"), True)
    except (expat.ExpatError, ValueError, LookupError):
        return False
    return True
