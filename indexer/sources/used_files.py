"""The files of a folder that a saved page uses."""

import contextlib
import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from websim.core.boxes import Inputs
from websim.core.capture import Capture, Request, opened
from websim.core.errors import PageError
from websim.indexer.sources import storage
from websim.indexer.sources.links import imports_of, join_url, links_of
from websim.indexer.sources.saved_pages import FolderResources

_CSS_URL = re.compile(r"""(?:url|image-set)\(\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s)]++))""", re.I)
_NAMES_A_FILE = re.compile(r"src|srcset|href|poster|background|content|data|data-.*|xlink:href")
_MOST_STYLESHEETS = 200


def used_files(capture: Capture, inputs: Inputs) -> set[str]:
    """Those that it asked for in the browser, and those that its markup and stylesheets hold ready,
    such as icons and pictures for other screens. A link to a file is no use of it."""
    try:
        document = opened(capture)
    except PageError:
        return set()
    resources, address = document.resources, document.address
    if not isinstance(resources, FolderResources):
        return set()
    urls = {*inputs.url, *_in_css(document.html, address), *_in_markup(document.html, address)}
    sheets = links_of(document.html, address).stylesheets
    sheets += [
        url for url, kind in zip(inputs.url, inputs.kind, strict=True) if kind == "Stylesheet"
    ]
    for count, url in enumerate(sheets):
        if count < _MOST_STYLESHEETS and (sheet := resources.fetch(Request(url))):
            urls.update(_in_css(sheet.body.decode(errors="replace"), url))
            sheets += [more for more in imports_of(sheet.body, url) if more not in sheets]
    used = set()
    for url in urls:
        with contextlib.suppress(OSError, ValueError):
            if location := resources.location_of(url):
                used.add(storage.real_location(location))
    return used


def _in_css(text: str, base: str) -> Iterator[str]:
    return filter(None, (join_url(base, "".join(found)) for found in _CSS_URL.findall(text)))


def _in_markup(html: str, base: str) -> Iterator[str]:
    for node in LexborHTMLParser(html).css("*:not(a):not(area)"):
        for name, value in node.attributes.items():
            if value and "." in value and _NAMES_A_FILE.fullmatch(name):
                names = re.split(r"[\s,]+", value) if name.endswith("srcset") else [value]
                yield from filter(None, (join_url(base, each) for each in names))
