"""Reads sitemaps in the forms that their protocol allows: XML, plain text, RSS and Atom."""

import re
from collections.abc import Iterator

from websim.core.settings import MIB
from websim.indexer.sources import charsets
from websim.indexer.sources.links import attributes_of, join_url, unescape
from websim.indexer.sources.live.client import Answer

_SITEMAP_BYTES = 50 * MIB  # the protocol's own limit
# Not an XML parser, which entities can make explode. A tag comes with the text that follows it.
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)"
    r"|<(?P<name>/?[\w:.-]++)(?P<attributes>[^<>]*+)>"
    r"\s*+(?:<!\[CDATA\[(?P<literal>[^<]*?)\]\]>|(?P<text>[^<]*+))",
    re.DOTALL,
)
_OWN_PREFIX = re.compile(r"""xmlns:([\w.-]+)\s*=\s*["'][^"']*/schemas/sitemap/[\d.]+["']""")


def sitemap_entries(answer: Answer) -> Iterator[tuple[str, bool]]:
    """Each URL of a sitemap, and whether it names a further sitemap."""
    if answer.response.status != 200:
        return
    text = charsets.decode_text(answer.body(_SITEMAP_BYTES))
    if text.lstrip().startswith("<"):
        entries = _in_xml(text)
    else:
        entries = ((found[0], False) for found in re.finditer(r"https?://\S+", text))
    for name, is_sitemap in entries:
        if name and (url := join_url(answer.url, name)):
            yield url, is_sitemap


def _in_xml(text: str) -> Iterator[tuple[str, bool]]:
    is_index = in_entry = False
    link = permalink = ""
    prefixes: set[str] = set()
    for tag in _TAG.finditer(text):
        if not tag["name"]:
            continue
        prefix, _, name = tag["name"].lstrip("/").rpartition(":")
        # Those of the root's namespace count, and not an extension's, such as `image:loc`.
        prefixes = prefixes or {prefix, "", *_OWN_PREFIX.findall(tag["attributes"])}
        if prefix not in prefixes:
            continue
        name = f"/{name}" if tag["name"].startswith("/") else name
        if name in ("item", "entry"):
            in_entry, link, permalink = True, "", ""
        elif name in ("/item", "/entry"):
            in_entry = False
            yield link or permalink, False
        elif name == "sitemapindex":
            is_index = True
        elif name == "loc":
            yield _text_of(tag), is_index
        elif in_entry and name == "link":  # outside an entry, it names the feed's own site
            values = attributes_of(tag["attributes"])
            if values.get("rel", "alternate") == "alternate":
                link = link or values.get("href") or _text_of(tag)
        elif in_entry and name == "guid" and _text_of(tag).startswith("http"):
            is_address = attributes_of(tag["attributes"]).get("ispermalink") != "false"
            permalink = _text_of(tag) if is_address else ""


def _text_of(tag: re.Match[str]) -> str:
    return (tag["literal"] or unescape(tag["text"] or "")).strip()
