"""Finds a page's encoding: the HTML standard's sniffing, checked against the bytes themselves."""

import codecs
import re
from collections.abc import Iterator

import webencodings

_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
_WESTERN = "windows-1252"  # also what `iso-8859-1` and `ascii` mean on the web
# Browsers decode these with a superset of the Python codec of the same name.
_WIDER_CODECS = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}
_WIDER_CODECS |= {"euc-jp": "euc_jis_2004", "iso-2022-jp": "iso2022_jp_ext"}
_DETECTED_NAMES = {"cp932": "shift_jis", "cp949": "euc-kr", "cp874": "windows-874"}
_DETECTED_NAMES |= {"euc_jis_2004": "euc-jp", "shift_jis_2004": "shift_jis", "big5hkscs": "big5"}

_PRESCAN_BYTES = 1 << 18  # the standard stops at 1,024, but browsers honour a later declaration
_MARKUP = re.compile(rb"<!(?=--)|<(meta)(?=[\s/])|</?[a-z][^\s>]*|<[!/?]", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    rb"""[\s/]*+([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|([^\s>]*+)))?"""
)
_CHARSET = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""", re.IGNORECASE)
_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,100}encoding\s*=\s*["']([\w.:-]+)""")
_CSS_DECLARATION = re.compile(rb"""@charset ["']([\w.:-]+)""")
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_SAMPLE_BYTES = 8192
# Both were set on paragraphs of the Debian Handbook in 13 languages, saved in legacy encodings.
_CLEAR_GUESS = 0.15  # chardet's confidence
_LEAST_EVIDENCE = 10  # bytes past ASCII that it takes to overrule a declaration


def decode_html(body: bytes, content_type: str = "") -> tuple[str, str]:
    """The page's text, and the name of the encoding that it was in."""
    encoding = _html_encoding(body, content_type)
    return _decode(body, encoding).removeprefix("\ufeff"), encoding


def decode_text(body: bytes) -> str:
    """Plain text, which declares nothing."""
    return body.decode(text_codec(body), "replace").removeprefix("\ufeff")


def text_codec(start: bytes) -> str:
    """The name of Python's codec for plain text that starts like this."""
    encoding = unicode_form(start) or _best_fit(start, [_WESTERN] if not start.isascii() else [])
    return _codec(encoding)


def linked_encoding(body: bytes, content_type: str, page_encoding: str) -> str:
    """The encoding of a stylesheet or script, which falls back on that of its page."""
    rule = _CSS_DECLARATION.match(body)
    declared = [_charset_in(content_type), rule and _named(rule[1].decode()), page_encoding]
    usable = [name for name in declared if name and not name.startswith("utf-16")]
    return unicode_form(body) or _best_fit(body, usable)


def unicode_form(body: bytes) -> str | None:
    """The encoding that a byte order mark, or the NULs of UTF-16 without one, give away."""
    for mark, encoding in _BOMS.items():
        if body.startswith(mark):
            return encoding
    even, odd = body[0:16:2], body[1:16:2]
    if len(odd) == 8:
        if not any(odd) and all(even):
            return "utf-16le"
        if not any(even) and all(odd):
            return "utf-16be"
    return None


def declared_encoding(body: bytes) -> str | None:
    """What the first usable `<meta>` or the XML declaration says, by the standard's prescan."""
    head, at = body[:_PRESCAN_BYTES], 0
    while markup := _MARKUP.search(head, at):
        at = markup.end()
        if markup[0] in (b"<!", b"</", b"<?"):
            closer = b"-->" if head.startswith(b"<!--", markup.start()) else b">"
            if (at := head.find(closer, at)) < 0:
                break
            continue
        attributes: dict[bytes, bytes] = {}
        while found := _ATTRIBUTE.match(head, at):
            attributes.setdefault(found[1].lower(), found[2] or found[3] or found[4] or b"")
            at = found.end()
        if markup[1] and at < len(head) and (encoding := _meta_encoding(attributes)):
            return "utf-8" if encoding.startswith("utf-16") else encoding
    xml = _XML_DECLARATION.match(head)
    encoding = _named(xml[1].decode()) if xml else None
    return "utf-8" if encoding and encoding.startswith("utf-16") else encoding


def _meta_encoding(attributes: dict[bytes, bytes]) -> str | None:
    if b"charset" in attributes:
        return _named(attributes[b"charset"].decode("latin-1"))
    if attributes.get(b"http-equiv", b"").lower() == b"content-type":
        return _charset_in(attributes.get(b"content", b"").decode("latin-1"))
    return None


def _charset_in(content_type: str) -> str | None:
    found = _CHARSET.search(content_type)
    return _named(found[1] or found[2] or found[3] or "") if found else None


def _named(label: str) -> str | None:
    encoding = webencodings.lookup(label) if label.isascii() else None
    if encoding is None or encoding.name in ("replacement", "hz-gb-2312", "iso-2022-kr"):
        return None
    return _WESTERN if encoding.name == "x-user-defined" else str(encoding.name)


def _html_encoding(body: bytes, content_type: str) -> str:
    if form := unicode_form(body):
        return form
    if b"\x1b$" in body and body.isascii():
        return "iso-2022-jp"
    if not body.isascii() and _is_utf8(body):
        return "utf-8"
    header = _charset_in(content_type)
    if header and header.startswith("utf-16") and b"\0" in body[:1024]:
        return header
    declared = [header, declared_encoding(body)]
    if header == _WESTERN:  # many servers send this for every page
        declared.reverse()
    return _best_fit(body, [name for name in declared if name and not name.startswith("utf-16")])


def _best_fit(body: bytes, declared: list[str]) -> str:
    """The first declared encoding that the bytes bear out, else a detected one."""
    if body.isascii():
        return declared[0] if declared else "utf-8"
    if _is_utf8(body):  # text in another encoding is almost never valid UTF-8
        return "utf-8"
    sample = b" ".join(_passages(body))
    guesses = _guesses(sample)
    for encoding in declared:
        if encoding != "utf-8" and _fits(sample, encoding, guesses):
            return encoding
    if guesses and (guesses[0][1] >= _CLEAR_GUESS or _has_foreign_words(sample)):
        return guesses[0][0]
    return _WESTERN  # a stray © or é tells a detector nothing


def _is_utf8(body: bytes) -> bool:
    """True also for UTF-8 with a few stray bytes, or cut within a character."""
    text, _ = codecs.utf_8_decode(body, "replace", False)
    wrong = text.count("\ufffd") - body.count("\ufffd".encode())
    if wrong == 0:
        return not text.isascii()
    return len(text) - len(text.encode("ascii", "ignore")) >= 3 * wrong


def _passages(body: bytes) -> Iterator[bytes]:
    """The text around the first bytes past ASCII, since markup would drown it for a detector."""
    end = taken = 0
    while taken < _SAMPLE_BYTES and (run := _HIGH_RUN.search(body, end)):
        floor = max(end, run.start() - 200)
        start = max(floor, body.rfind(b">", floor, run.start()) + 1)
        stop = body.find(b"<", run.start(), start + _SAMPLE_BYTES)
        end = stop if stop >= 0 else start + _SAMPLE_BYTES
        taken += end - start
        yield body[start:end]


def _has_foreign_words(sample: bytes) -> bool:
    """Latin scripts have an accent here and there, and other scripts whole words past ASCII."""
    runs = _HIGH_RUN.findall(sample)
    return sum(len(set(run)) > 2 for run in runs) >= 0.2 * len(runs)


def _fits(sample: bytes, encoding: str, guesses: list[tuple[str, float]]) -> bool:
    """False if the text is invalid in the encoding, or reads far better in another."""
    text, past_ascii = _decode(sample, encoding), sum(map(len, _HIGH_RUN.findall(sample)))
    if text.count("\ufffd") > 0.02 * past_ascii + (past_ascii > 20):
        return False
    if past_ascii < _LEAST_EVIDENCE or not guesses or guesses[0][1] < _CLEAR_GUESS:
        return True
    rivals = (name for name, score in guesses if score >= 0.5 * guesses[0][1])
    return any(_decode(sample, name) == text for name in rivals)


def _guesses(sample: bytes) -> list[tuple[str, float]]:
    import chardet  # slow to import, and most pages are UTF-8

    if _has_foreign_words(sample):  # English among them would speak for a Western encoding
        sample = b" ".join(word for word in sample.split() if not word.isascii())
    guesses = []
    for guess in chardet.detect_all(sample, ignore_threshold=True):
        label = (guess["encoding"] or "").lower()
        name = _named(_DETECTED_NAMES.get(label, label))
        if name and not name.startswith("utf-"):
            guesses.append((name, guess["confidence"]))
    return guesses


def _codec(encoding: str) -> str:
    return _WIDER_CODECS.get(encoding) or str(webencodings.lookup(encoding).codec_info.name)


def _decode(body: bytes, encoding: str) -> str:
    return body.decode(_codec(encoding), "replace")
