"""Tells pages from other content, and prepares both for the browser."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import replace

from websim.core.capture import Document, Problem, Resource, Resources
from websim.core.errors import PageError
from websim.indexer.sources import charsets
from websim.indexer.sources.links import redirect_target

HTML_TYPES = ("text/html", "application/xhtml+xml")
VAGUE_TYPES = ("", "application/octet-stream", "unknown/unknown", "application/unknown", "*/*")
SNIFF_BYTES = 4096
GONE = (404, 410)

_PROLOGUE = re.compile(rb"(?:\s++|<\?xml[^>]*+>|<!--.*?-->)*+", re.DOTALL)
_FIRST_TAG = re.compile(
    rb"<(?:!doctype\s+html|html|head|body|title|meta|link|script|style|frameset|iframe|h[1-6]"
    rb"|div|table|center|font|form|main|article|section|header|nav|base|br|[abp])[\s>/]",
    re.IGNORECASE,
)
_PICTURE = re.compile(
    rb"(?P<PNG>\x89PNG)|(?P<JPEG>\xff\xd8\xff)|(?P<WEBP>RIFF....WEBP)|(?P<GIF>GIF8[79]a)"
    rb"|(?P<BMP>BM....\0{4})|(?P<TIFF>II\*\0|MM\0\*)"
    rb"|....ftyp(?:(?P<AVIF>avi[fs])|(?P<HEIC>hei[cx]|mif1))",
    re.DOTALL,
)
# JSON, with the guards that servers put before it; a call, as in JSONP; a statement.
_CODE = re.compile(
    rb"""(?:\xef\xbb\xbf|\s++|/\*.*?\*/|//[^\n]*+\n|[;!(]|\)\]\}',?)*+"""
    rb"""(?:[\[\s]*+\{\s*+(?:["'}]|\w++\s*+:)|(?:\[\s*+)++(?:["\]]|-?[\d.]++\s*+(?:,|\]\s*+\Z))"""
    rb"""|[\w$.\[\]'"]++(?:\s*+&&\s*+[\w$.]++)*+(?:\(|\s++\(\s*+[{\["'])"""
    rb"""|[\w$.\[\]'"]++\s*+=\s*+[{\["']|(?:var|let|const)\s++[\w$]++\s*+[=;,]"""
    rb"""|try\s*+\{|(?:if|for|while|function\s*+[\w$]*+)\s*+\(|typeof\s++[\w$.]++\s*+[=!]=)""",
    re.DOTALL,
)
_XML_DATA = re.compile(rb"\s*+<\?xml")
_HTML_ELEMENT = re.compile(rb"<(?:\w+:)?(?:html|head|body|div|p|a|table)[\s>]", re.IGNORECASE)
_BYTE_RANGE = re.compile(r"bytes[ =]0-(\d{1,15})/(\d{1,15})")
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\f\r\x1b\0"))
_XML_ENCODING = re.compile(r"""\A\s*(<\?xml[^>]{0,100}?)\s+encoding\s*=\s*["'][^"']*["']""")
_SELF_CLOSED = re.compile(r"<(?:script|title|div|a|span|iframe|textarea|style)\b[^<>]*/>")


def media_type(content_type: str) -> str:
    return re.split(r"[;,\s]", content_type.strip().lower(), maxsplit=1)[0]


def ascii_start(body: bytes) -> bytes:
    """The first bytes in a form where ASCII is ASCII, whatever the Unicode form."""
    start = body[:SNIFF_BYTES]
    has_mark = start.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return charsets.decode_text(start).encode() if has_mark else start


def looks_like_html(body: bytes) -> bool:
    start = ascii_start(body)
    prologue = _PROLOGUE.match(start)
    return _FIRST_TAG.match(start, prologue.end() if prologue else 0) is not None


def picture_format(body: bytes) -> str | None:
    found = _PICTURE.match(body)
    return found.lastgroup if found else None


def is_binary(body: bytes) -> bool:
    start = ascii_start(body)
    controls = len(start) - len(start.translate(None, _CONTROLS))
    return controls > 0.02 * len(start) + 1 or start.count(0) > 0.3 * len(start)


def is_data(body: bytes) -> bool:
    """Whether it is JSON, JSONP, a script or XML, which servers often label as HTML."""
    start = ascii_start(body)
    if _XML_DATA.match(start):
        return not looks_like_html(body) and not _HTML_ELEMENT.search(start + body[: 1 << 16])
    return _CODE.match(start) is not None and not body.rstrip(b"\0 \t\r\n").endswith(b">")


def is_partial(status: int, content_range: str) -> bool:
    """Whether a response says that it holds only some of the body."""
    if status != 206:
        return False
    found = _BYTE_RANGE.match(content_range.lower())
    return found is None or int(found[1]) + 1 < int(found[2])


class StatusError(PageError):
    """A URL answered with an error or a redirect. `as_problem` keeps which."""

    status: int | None = None
    target: str | None = None

    def answered(self, status: int, target: str | None = None) -> "StatusError":
        self.status, self.target = status, target
        return self


def check_status(status: int) -> None:
    """Raises a PageError for a response that holds no content."""
    if not 200 <= status < 300 or status in (204, 205):
        detail = f"the server answered with status {status}"
        raise StatusError("http_error", detail, skipped=True).answered(status)


def check_page(body: bytes, content_type: str = "text/html") -> None:
    """Raises a PageError that names what the content is, unless it is a page."""
    media = media_type(content_type)
    if body.startswith(b"%PDF-"):
        raise refusal_of("application/pdf")
    if picture_format(body):
        raise refusal_of("image/*")
    if media not in HTML_TYPES and not (media in VAGUE_TYPES and looks_like_html(body)):
        raise refusal_of(media)
    if not body or body.isspace():
        raise PageError("blank", "it is empty", skipped=True)
    if is_binary(body) and not looks_like_html(body):
        raise PageError("not_html", "it is binary data, not a web page", skipped=True)
    if is_data(body):
        raise PageError("not_html", "it is JSON, XML or a script, not a web page", skipped=True)


def refusal_of(media: str) -> PageError:
    if media == "application/pdf":
        return PageError("pdf", "it is a PDF, not a web page", skipped=True)
    if media.startswith("image/"):
        return PageError("image", "it is an image, not a web page", skipped=True)
    return PageError("not_html", f"it is {media or 'of no known type'}, not HTML", skipped=True)


def as_problem(
    error: PageError, url: str, source: str, captured_at: int | None = None, digest: str = ""
) -> Problem:
    problem = Problem(url, source, error.reason, error.detail, error.skipped, captured_at, digest)
    if isinstance(error, StatusError):
        return replace(problem, status=error.status, target=error.target)
    return problem


def as_history(
    url: str, source: str, time: int, status: int, location: str | None
) -> Problem | None:
    """That a URL redirected elsewhere or was gone at some time. None for any other response."""
    target = (redirect_target(url, location) or location) if location else None
    if target and target != url:
        reason, detail = "redirected", f"it redirects to {target[:200]}"
    elif not target and status in GONE:
        reason, detail = "http_error", f"the server answered with status {status}"
    else:
        return None
    return Problem(url, source, reason, detail, True, time, "", status, target, history_only=True)


def as_document(
    html: str,
    content_type: str,
    address: str,
    resources: Resources,
    headers: Iterable[tuple[str, str]] = (),
    is_truncated: bool = False,
) -> Document:
    xhtml = media_type(content_type) == "application/xhtml+xml" and _needs_xml_parser(html)
    flags = ("truncated",) if is_truncated else ()
    cookies = tuple((address, value) for name, value in headers if name == "set-cookie")
    return Document(
        _XML_ENCODING.sub(r"\1", html, count=1), address, resources, xhtml, flags, cookies
    )


def as_resource(url: str, content_type: str, body: bytes, page_encoding: str) -> Resource:
    """Names the charset of text, which would else be taken for UTF-8 as its page now is."""
    media = media_type(content_type)
    if media in VAGUE_TYPES or media == "text/plain":
        media = _guessed_type(url, body) or media
    if media in HTML_TYPES:
        html, _ = charsets.decode_html(body, content_type, url)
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
