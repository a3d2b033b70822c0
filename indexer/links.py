"""A page's links as hashes, which are the same for the usual spellings of one address."""

import re
from collections.abc import Iterable

import numpy as np
import xxhash

from websim.core.page import Links

VERSION = 1

_START = re.compile(r"^https?://(?:www\.)?")
_END = re.compile(r"/(?:(?:index|default)\.(?:[sx]?html?|php|aspx?|jsp))?$", re.IGNORECASE)
_TRACKING = re.compile(r"utm_|(?:fb|g|ms)clid=")


def links_of(url: str, canonical: str, targets: Iterable[str]) -> Links:
    """Links from a page to itself are left out."""
    names = link_key(url), link_key(canonical or url)
    keys = {link_key(target) for target in targets}.difference(names)
    return Links(names, np.array(sorted(keys), np.uint64))


def link_key(url: str) -> int:
    """It leaves out the scheme, `www.`, a folder's slash or index file, and tracking parameters."""
    path, _, query = url.partition("#")[0].partition("?")
    plain = _END.sub("", _START.sub("", path))
    if query and (kept := [each for each in query.split("&") if not _TRACKING.match(each)]):
        plain += "?" + "&".join(kept)
    return xxhash.xxh3_64_intdigest(plain.encode(errors="surrogatepass"))
