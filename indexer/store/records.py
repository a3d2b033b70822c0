"""Keys and values of the LMDB tables. docs/store-format.md gives the bytes."""

import json
import struct
import threading
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import xxhash
import zstandard
from numpy.typing import NDArray

from websim.core.blocks import BlockClass
from websim.core.errors import UsageError
from websim.core.packing import pack, unpack
from websim.core.page import Derived, Links, PageInfo, PagePart, Rendering, SearchText, TermCounts

_CLASSES = len(BlockClass)
_FEATURES_HEAD = struct.Struct("<IIdH")  # terms, look size, image share, bytes of the flags
# After the look: the page's two names, and the sizes of what follows them.
_FEATURES_REST = struct.Struct("<QQIIH")  # targets of links, meaning, bytes of kind and language
_JSON = json.JSONDecoder()


class _Codecs(threading.local):
    """A zstd context is costly to make, and not thread-safe."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_zstd = _Codecs()


@dataclass(slots=True)
class Features:
    """The part of Derived that scores and filters read."""

    terms: NDArray[np.uint64]
    counts: NDArray[np.uint16]
    look: NDArray[np.float16]
    image_share: float
    flags: tuple[str, ...]
    kind: str
    language: str
    links: Links
    meaning: NDArray[np.float16]


@dataclass(frozen=True)
class Details:
    """The rest of Derived, but for the parts."""

    model: str
    language: str
    canonical: str
    main_text: str
    words: Annotated[list[str], "words"]
    blocks: bytes
    design: int
    rank: int
    search_text: SearchText


@dataclass(frozen=True)
class _Searched:
    language: str
    search_text: SearchText


@dataclass(frozen=True)
class _Parts:
    parts: tuple[PagePart, ...]


def text_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def url_key(url: str) -> bytes:
    return xxhash.xxh3_128_digest(text_bytes(url))


def url_hash(url: str) -> int:
    return xxhash.xxh3_64_intdigest(text_bytes(url))


def site_hash(site: str) -> int:
    return xxhash.xxh3_64_intdigest(text_bytes(site.casefold()))


def tag_hash(name: str, value: str) -> int:
    """Of something that a filter can ask of a page: `kind`, `language` or `meta:KEY`."""
    return xxhash.xxh3_64_intdigest(text_bytes(f"{name}\0{value}"))


def capture_key(url: str, captured_at: int) -> bytes:
    return url_key(url) + time_key(captured_at)


def time_key(micros: int) -> bytes:
    """Sorts by time, also before 1970."""
    return (micros + (1 << 63)).to_bytes(8, "big")


serial_key, serial_of = struct.Struct(">Q").pack, int.from_bytes


def encode_json(value: Any) -> bytes:
    # The standard library, because orjson refuses the lone surrogates of odd file names.
    return json.dumps(value, separators=(",", ":")).encode()


def encode_info(info: PageInfo) -> bytes:
    return encode_json([getattr(info, name) for name in PageInfo.__dataclass_fields__])


def decode_info(stored: bytes) -> PageInfo:
    fields, _ = _JSON.raw_decode(stored.decode())
    url, at, title, site, source, digest, flags, missing, status, meta, gone_at = fields
    flags, meta = tuple(flags), tuple(map(tuple, meta))
    return PageInfo(url, at, title, site, source, digest, flags, missing, status, meta, gone_at)


def encode_features(derived: Derived) -> bytes:
    terms, counts, look = derived.counts.terms, derived.counts.counts, derived.look
    if counts.shape != (len(terms), _CLASSES) or (terms[1:] <= terms[:-1]).any():
        raise UsageError("give term counts as ascending terms, each with one count per class")
    if look.ndim != 1 or not np.isfinite(look).all():
        raise UsageError("give a look as one row of finite numbers")
    flags = " ".join(derived.flags).encode()
    links, meaning = derived.links, derived.meaning
    names = text_bytes(f"{derived.kind} {derived.language}")
    return b"".join(
        (
            _FEATURES_HEAD.pack(len(terms), len(look), derived.image_share, len(flags)),
            flags,
            terms.astype("<u8", copy=False).tobytes(),
            _zstd.compress(
                counts.astype("<u2", copy=False).T.tobytes()
                + look.astype("<f2", copy=False).tobytes()
                + _FEATURES_REST.pack(*links.names, len(links.targets), len(meaning), len(names))
                + links.targets.astype("<u8", copy=False).tobytes()
                + meaning.astype("<f2", copy=False).tobytes()
                + names
            ),
        )
    )


def decode_features(stored: bytes) -> Features:
    count, look_size, image_share, flag_bytes = _FEATURES_HEAD.unpack_from(stored)
    at = _FEATURES_HEAD.size + flag_bytes
    body = _zstd.decompress(stored[at + 8 * count :])
    rest = 2 * (count * _CLASSES + look_size)
    own, canonical, targets, size, name_bytes = _FEATURES_REST.unpack_from(body, rest)
    first = rest + _FEATURES_REST.size
    kind, _, language = body[-name_bytes:].decode(errors="surrogatepass").partition(" ")
    return Features(
        np.frombuffer(stored[at : at + 8 * count], "<u8"),
        np.ndarray((count, _CLASSES), "<u2", body, order="F"),
        np.frombuffer(body, "<f2", look_size, 2 * count * _CLASSES),
        image_share,
        tuple(stored[_FEATURES_HEAD.size : at].decode().split()),
        kind,
        language,
        Links((own, canonical), np.frombuffer(body[first : first + 8 * targets], "<u8")),
        np.frombuffer(body, "<f2", size, first + 8 * targets),
    )


def encode_details(derived: Derived, box_model: bytes) -> bytes:
    """Nearly all of it repeats the text of the box model, so it is compressed against that."""
    texts = derived.model, derived.language, derived.canonical, derived.main_text
    rest = derived.design, derived.rank, derived.search_text
    return pack(Details(*texts, derived.counts.words, derived.blocks, *rest), box_model)


def derived_of(features: Features, details: Details, parts: tuple[PagePart, ...]) -> Derived:
    return Derived(
        model=details.model,
        counts=TermCounts(features.terms, features.counts, details.words),
        look=features.look,
        main_text=details.main_text,
        language=details.language,
        blocks=details.blocks,
        image_share=features.image_share,
        flags=features.flags,
        kind=features.kind,
        canonical=details.canonical,
        links=features.links,
        meaning=features.meaning,
        parts=parts,
        design=details.design,
        rank=details.rank,
        search_text=details.search_text,
    )


def decode_search_text(stored: bytes, box_model: bytes) -> tuple[SearchText, str]:
    """With the page's language."""
    details = unpack(_Searched, stored, context=box_model)
    return details.search_text, details.language


def encode_parts(parts: tuple[PagePart, ...]) -> bytes:
    return pack(_Parts(parts))


def decode_part(stored: bytes, number: int) -> PagePart:
    return unpack(PagePart, stored, "parts", number)


def decode_parts(stored: bytes) -> tuple[PagePart, ...]:
    return unpack(_Parts, stored).parts


def encode_rendering(rendering: Rendering) -> bytes:
    links = _zstd.compress(encode_json(rendering.links))
    return len(links).to_bytes(4, "little") + links + rendering.box_model


def decode_box_model(stored: bytes) -> bytes:
    return stored[4 + int.from_bytes(stored[:4], "little") :]


def decode_rendering(stored: bytes, screenshot: bytes, phone: bytes = b"") -> Rendering:
    box_model = decode_box_model(stored)
    links = json.loads(_zstd.decompress(stored[4 : len(stored) - len(box_model)]))
    return Rendering(box_model, screenshot, tuple(links), phone)
