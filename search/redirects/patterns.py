"""Regular expressions for a request as it was sent.

The path that a server has decoded would not do. It changes as the server looks for an index file
or an error page, and a rule that matched it then would loop.
"""

import functools
import re
from collections.abc import Iterable

from websim.search.redirects.locations import Request, host_of
from websim.search.redirects.planning import Rule

_CHARACTER = re.compile(r"%[0-9A-Fa-f]{2}|.")
_NEEDS_NO_ESCAPE = re.compile(r"[\w/=&%:,-]", re.ASCII)
_UNRESERVED = re.compile(r"[\w.-]", re.ASCII)
_IN_PATH, _IN_QUERY = "/?#%", "&=+#%"  # these mean something else when they are encoded


def pattern_of(rule: Rule, end: str) -> str:
    """`end` matches what follows the URL."""
    each = [pieces_of(request) for request in rule.requests]
    start = _common(each)
    rests = "|".join("".join(pieces[len(start) :]) for pieces in each)
    ending = rf"(?:\?|{end})" if rule.any_query else end
    return "".join(start) + (f"(?:{rests})" if rests else "") + ending


def host_pattern(origin: str) -> str:
    host = host_of(origin)
    return rf"(?:www\.)?{''.join(map(literal, host))}(?::\d+)?"


def start_pattern(each: list[list[str]]) -> str:
    """Matches how all these begin. Of sorted groups of them, few match any one request."""
    start = _common(each)
    following = sorted({"".join(pieces[len(start) : len(start) + 1]) for pieces in each})
    return "".join(start) + (f"(?:{'|'.join(following)})" if all(following) else "")


def pieces_of(request: Request) -> list[str]:
    """A pattern for each character, which matches it both raw and encoded."""
    return list(map(_piece, _characters(request)))


def spellings_of(request: Request) -> Iterable[str]:
    """The usual ones of those that its pattern matches."""
    characters = _characters(request)
    raw, encoded = ("".join(forms[place] for forms in characters) for place in (0, -1))
    lower = (re.sub("%[0-9A-F]{2}", lambda x: x[0].lower(), each) for each in (raw, encoded))
    return dict.fromkeys([str(request), raw, encoded, *lower])


@functools.cache
def literal(character: str) -> str:
    """With no sign that a configuration file gives a meaning to."""
    if _NEEDS_NO_ESCAPE.fullmatch(character):
        return character
    return "\\" + character if character in ".?+*()[]" else rf"\x{ord(character):02x}"


def _characters(request: Request) -> list[tuple[str, ...]]:
    found = [_forms(each, _IN_PATH) for each in _CHARACTER.findall(request.path)]
    if request.query:
        found += [("?",), *(_forms(each, _IN_QUERY) for each in _CHARACTER.findall(request.query))]
    return found


@functools.cache
def _forms(written: str, delimiters: str) -> tuple[str, ...]:
    character = chr(int(written[1:], 16)) if len(written) > 1 else written
    if character in delimiters or not " " < character < "\x7f" or _UNRESERVED.fullmatch(written):
        return (written.upper() if len(written) > 1 else written,)
    return character, f"%{ord(character):02X}"


@functools.cache
def _piece(forms: tuple[str, ...]) -> str:
    options = [
        re.sub("[A-F]", lambda x: f"[{x[0]}{x[0].lower()}]", form) if form[1:] else literal(form)
        for form in forms
    ]
    return f"(?:{'|'.join(options)})" if options[1:] else options[0]


def _common(each: list[list[str]]) -> list[str]:
    first, last = min(each), max(each)
    differing = (place for place, piece in enumerate(first) if piece != last[place])
    return first[: next(differing, len(first))]
