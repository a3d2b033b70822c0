"""Turns bytes into text as a browser does. Encodings go by their names in the Encoding Standard."""

import codecs
import contextlib
import re

from frostwork import encoding as whatwg

_UTF8 = "UTF-8"
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE | re.ASCII)


def decode_html(body: bytes, content_type: str = "", url: str | None = None) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    encoding = encoding_of(body, content_type, url)
    return whatwg.decode(body, encoding).removeprefix("\ufeff"), encoding


def decode_text(body: bytes) -> str:
    return decode_html(body)[0]


def text_codec(start: bytes) -> str:
    """The name of Python's codec for text that starts like this."""
    return str(whatwg.codec_name(encoding_of(start)))


def linked_encoding(body: bytes, content_type: str, page_encoding: str) -> str:
    """The encoding of a stylesheet or script, which falls back on that of its page."""
    rule = re.match(rb'@charset "([\w-]+)"', body)
    inherited = _UTF8 if page_encoding.startswith("UTF-16") else page_encoding
    return encoding_of(body, f"{content_type}; charset={rule[1].decode() if rule else inherited}")


def encoding_of(body: bytes, content_type: str = "", url: str | None = None) -> str:
    """By the byte order mark, the header, a `<meta>`, or else the bytes and the URL's domain.

    Only on UTF-8 do the bytes overrule a declaration: a page that a script saved keeps its `<meta>`
    in whatever encoding it was written.
    """
    label = _CHARSET.search(content_type)
    # One more byte, because frostwork panics on a body that ends in "<meta".
    encoding: str = whatwg.detect_encoding(body + b"_", label and label[1], url=url)
    if body.isascii() or encoding.startswith("UTF-16"):
        return encoding
    if _is_utf8(body):
        return _UTF8
    return whatwg.autodetect_encoding(body, url=url) if encoding == _UTF8 else encoding


def _is_utf8(body: bytes) -> bool:
    """A few stray bytes are allowed. Text in another encoding is mostly invalid as UTF-8."""
    with contextlib.suppress(UnicodeDecodeError):
        body.decode()
        return True
    text = codecs.utf_8_decode(body, "ignore")[0]
    past_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return past_ascii >= len(body) - len(text.encode())
