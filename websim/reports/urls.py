"""URLs as people read them."""

import re
from urllib.parse import quote, unquote_to_bytes

_HOST_OR_ESCAPES = re.compile(r"://[^/?#\s]*|((?:%[89a-f][0-9a-f])+)", re.IGNORECASE)


def readable_url(text: str) -> str:
    """A URL, or text that holds some, with the escapes of letters beyond ASCII decoded.

    A host stays as it is, since one may be spelt to look like another. So do control characters,
    the marks that turn text around, and bytes that are not UTF-8.
    """
    return _HOST_OR_ESCAPES.sub(lambda found: _decoded(found[1]) if found[1] else found[0], text)


def _decoded(escapes: str) -> str:
    letters = unquote_to_bytes(escapes).decode(errors="surrogateescape")
    return "".join(
        letter if letter.isprintable() else quote(letter, errors="surrogateescape")
        for letter in letters
    )
