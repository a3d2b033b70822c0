"""Finds the recorded request that stands for one that a page makes when it is replayed.

Scripts put the time, random numbers and session names into requests, so the two are seldom
equal. A match may differ in those, but never in what says which content is wanted: no answer is
better than that of another article.

A request is compared by its key: its method, its URL and the fields of its body, in one spelling.
"""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, unquote_plus, unquote_to_bytes

import orjson
import xxhash

_LONGEST_VALUE = 100  # a longer field of a body is compared by its hash
_MOST_FIELDS = 200
_CALL_WITHIN = 512  # bytes of a JSONP reply
_SHARED_PER_DIFFERENCE = 3  # how many equal fields outweigh one that differs for no known cause
_STATIC = re.compile(r".*\.(?:css|m?js|png|jpe?g|gif|webp|avif|svg|woff2?|[ot]tf)")
_CALLBACK = r"\w*callback|jsonp\w*|_?cb"
_VOLATILE_NAME = re.compile(
    rf"_+|_dc|_rsc|_?(?:rand\w*|rnd|ts|timestamp|nonce|nocache)|\w*bust\w*|utm_\w+|{_CALLBACK}"
    r"|_?[cx]srf\w*|(?:\w*sess|session|request|req|client|visitor|device|trace|correlation)[_-]?id"
    r"|(?:screen|viewport)\w*|w|h|width|height|dpr|tz|timezone"
)
_VOLATILE_VALUE = re.compile(  # a time in seconds, finer or as ISO 8601, or Math.random()
    r"1\d{9}(?:\d{3}){0,2}(?:\.\d+)?|\d{4}-\d\d-\d\dt\d\d:\d\d:\d\d\.\d+z|\d*\.\d{9,}(?:e-\d+)?",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\d{4,}|(?=[a-z]*\d)[a-z\d]{5,}|[a-f\d]{8}(?:-[a-f\d]{4,12}){4}", re.I)
_SELECTS_CONTENT = re.compile(
    r"\w*(?:ids?|slug|sku|url|path|page|name|query|hash|cursor|offset|type|date|year|number|code)"
    r"|[pqs]|article|story|post|item|product|topic|thread|category|section|tag|doc|file|search"
    r"|action|op|method|start|skip|before|after|from|to|since|until|lang|locale|body"
)
_FORM_FIELD = re.compile(rb'; name="([^"\r\n]*)"(?:[^\r\n]*\r\n){1,4}?\r\n(.*)\r\n', re.DOTALL)
_Field = tuple[str, str]


def request_key(url: str, method: str = "GET", body: bytes = b"") -> str:
    """Equal for requests that servers mostly treat alike, and that crawlers often record once.

    Percent escapes are undone, since wget escapes characters that browsers leave alone.
    """
    address = re.sub(r"^https?://(?:[^/@]*@)?(?:www\.)?", "", url).lower()
    path, _, query = address.partition("?")
    fields = [*_form_fields(query), *_body_fields(body)]
    written = sorted(f"{_escaped(name)}={_escaped(value)}" for name, value in fields)
    return f"{method} {_escaped(unquote_to_bytes(path).decode('latin-1'))}?{'&'.join(written)}"


def is_static(url: str) -> bool:
    """Whether it names a stylesheet, script, picture or font, whose query only defeats caches."""
    return _STATIC.fullmatch(url.partition("?")[0]) is not None


def without_fields(key: str) -> str:
    """The start that all keys for one method and path share."""
    return key[: key.index("?") + 1]


def stable_key(key: str) -> str:
    """The key without the fields that plainly change from one visit to the next."""
    kept = (f"{name}={value}" for name, value in _fields(key) if not _is_volatile(name, value))
    return without_fields(key) + "&".join(kept)


def distance(asked: str, recorded: str) -> tuple[int, int] | None:
    """How many stable fields, and how many fields in all, differ. None if they are no match."""
    start = without_fields(asked)
    if not recorded.startswith(start):
        return None
    ours, theirs = set(_fields(asked)), set(_fields(recorded))
    stable = {field for field in ours ^ theirs if not _is_volatile(*field)}
    names = {name for name, _ in stable}
    found = len(names), len({name for name, _ in ours ^ theirs})
    if not stable or is_static(start):
        return found
    if not start.startswith("GET ") and not theirs:  # browsers do not log every body
        return found
    if any(_SELECTS_CONTENT.fullmatch(_last_word(name)) for name in names):
        return None
    on_both_sides = {name for name, _ in ours} & {name for name, _ in theirs}
    unexplained = {n for n, value in stable if not (n in on_both_sides and _TOKEN.fullmatch(value))}
    return found if len(ours & theirs) >= _SHARED_PER_DIFFERENCE * len(unexplained) else None


def with_callback(body: bytes, recorded_url: str, asked_url: str) -> bytes:
    """A JSONP reply that calls the function that the page names on this visit."""
    if recorded_url == asked_url:
        return body
    asked, start = dict(parse_qsl(asked_url.partition("?")[2])), body[:_CALL_WITHIN]
    for name, old in parse_qsl(recorded_url.partition("?")[2]):
        new, word = asked.get(name, old), rb"(?<![\w$])%s(?![\w$])" % re.escape(old.encode())
        if new != old and re.fullmatch(r"[\w$.]+", new) and re.search(word + rb"\s*\(", start):
            return re.sub(word, new.encode(), start) + body[_CALL_WITHIN:]
    return body


def _fields(key: str) -> Iterator[_Field]:
    for field in filter(None, key.partition("?")[2].split("&")):
        name, _, value = field.partition("=")
        yield name, value


def _is_volatile(name: str, value: str) -> bool:
    word = _last_word(name)
    if _VOLATILE_NAME.fullmatch(word):
        return True
    return bool(_VOLATILE_VALUE.fullmatch(value)) and not _SELECTS_CONTENT.fullmatch(word)


def _last_word(name: str) -> str:
    """`id` for `variables.id` and for `ids[0]`."""
    return re.sub(r"[\d.\[\]]+$", "", name[-100:].lower()).rpartition(".")[2].rpartition("[")[2]


def _escaped(text: str) -> str:
    return re.sub(r"[%&=?\0]", lambda found: f"%{ord(found[0]):02x}", text)


def _form_fields(query: str) -> Iterator[_Field]:
    for field in filter(None, query.split("&")):
        name, equals, value = (unquote_plus(each, "latin-1") for each in field.partition("="))
        yield (name, value) if equals else ("", name)


def _body_fields(body: bytes) -> list[_Field]:
    """A body is known by its content: scripts often send JSON as plain text or as a form."""
    if not body:
        return []
    try:
        fields = list(_json_fields(orjson.loads(body), ""))
    except (orjson.JSONDecodeError, RecursionError):
        if body.startswith(b"--"):
            parts = (_FORM_FIELD.search(part[:4096]) for part in body.split(body.split()[0]))
            fields = [(p[1].decode("latin-1"), p[2].decode("latin-1")) for p in parts if p]
        elif re.match(rb"[\w%.\[\]-]+=", body):
            fields = list(_form_fields(body.decode("latin-1")))
        else:
            fields = []
    if not fields or len(fields) > _MOST_FIELDS:
        fields = [("body", body.decode("latin-1"))]
    return [(_short(name), _short(value)) for name, value in fields]


def _json_fields(value: object, name: str) -> Iterator[_Field]:
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _json_fields(inner, _short(f"{name}.{step}"))
    else:
        yield name, " ".join(str(value).split())


def _short(text: str) -> str:
    if len(text) <= _LONGEST_VALUE:
        return text
    return f"#{xxhash.xxh3_64_hexdigest(text.encode())}{text[-20:]}"
