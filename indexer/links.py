"""A page's links as hashes, which are the same for the usual spellings of one address."""

from collections.abc import Iterable
from urllib.parse import unquote

import numpy as np
import xxhash

from websim.core.addresses import address_of, without_index_file
from websim.core.identity import without_anchor
from websim.core.page import Links

VERSION = 3


def links_of(url: str, canonical: str, targets: Iterable[str]) -> Links:
    """Links from a page to itself are left out."""
    names = link_key(url), link_key(canonical or url)
    keys = {link_key(target) for target in targets}.difference(names)
    return Links(names, np.array(sorted(keys), np.uint64))


def link_key(url: str) -> int:
    address = address_of(without_anchor(url))
    if address.startswith("file:"):  # a link to a folder means its index file
        address = without_index_file(unquote(address, errors="surrogateescape"))
    return xxhash.xxh3_64_intdigest(address.encode(errors="surrogatepass"))
