"""Whether a saved page's scripts are worth running, and whether they broke it."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from websim.core.boxes import BoxModel
from websim.core.capture import Document, Request
from websim.core.errors import PageError
from websim.core.identity import site_of
from websim.indexer.rendering import verdicts
from websim.indexer.rendering.rendered import resolve

_MAY_RUN = re.compile(r"<script|\sonload=", re.IGNORECASE)
_RUNS = re.compile(r"|module|.*(java|ecma)script", re.IGNORECASE)
_MOST_ASKED = 12  # of the page's scripts, and of its stylesheets
_FEW_FOREIGN = 3  # so many scripts of other sites are counters and adverts, not the page's own
_BROKEN = 0.5  # a page that loses this share of its text to its scripts


@dataclass(frozen=True)
class Scripts:
    present: bool = False
    held: bool = False  # the source has what they need
    written_chars: int = 0  # of text in the markup, hidden or not


def scripts_of(document: Document) -> Scripts:
    """Scripts of the page's own site have to be there. Those of others seldom make content."""
    if not _MAY_RUN.search(document.html):
        return Scripts()
    tree = LexborHTMLParser(document.html)
    tags = [s for s in tree.css("script") if _RUNS.fullmatch((s.attrs.get("type") or "").strip())]
    if not tags and tree.css_first("body[onload]") is None:
        return Scripts()
    base = tree.css_first("base[href]")
    address = (
        _joined(document.address, base.attrs.get("href") if base else None) or document.address
    )

    def share_held(urls: list[str]) -> float:
        found = [document.resources.fetch(Request(url)) for url in urls[:_MOST_ASKED]]
        return sum(each is not None for each in found) / len(found) if found else 1.0

    urls = [url for tag in tags if (url := _joined(address, tag.attrs.get("src")))]
    site = site_of(address)
    if own := [url for url in urls if site_of(url) == site]:
        held = share_held(own) >= 0.5
    elif share_held(urls) >= 0.5:
        held = True
    else:
        links = (link.attrs.get("href") for link in tree.css("link[rel~=stylesheet]"))
        sheets = [url for href in links if (url := _joined(address, href))]
        held = len(urls) <= _FEW_FOREIGN and share_held(sheets) >= 0.5
    if not held:
        return Scripts(present=True)
    tree.strip_tags(["script", "style", "template", "noscript", "svg", "select"])
    return Scripts(True, True, len(" ".join(tree.body.text().split())) if tree.body else 0)


def may_be_broken(scripted: BoxModel, scripts: Scripts) -> bool:
    return not _is_content(scripted) or _chars(scripted) < _BROKEN * scripts.written_chars


def is_broken(scripted: BoxModel, plain: BoxModel) -> bool:
    if not _is_content(plain):
        return False
    asks_for_them = verdicts.asks_for_scripts(plain)
    lost_text = _chars(scripted) < _BROKEN * _chars(plain) and not asks_for_them
    gained_a_form = verdicts.has_password(scripted) and not verdicts.has_password(plain)
    return not _is_content(scripted) or (lost_text and not gained_a_form)


def _is_content(model: BoxModel) -> bool:
    try:
        verdicts.refuse_non_content(model)
    except PageError:
        return False
    return True


def _chars(model: BoxModel) -> int:
    return sum(map(len, model.runs.text))


def _joined(base: str, reference: str | None) -> str | None:
    url = reference and resolve(base, reference)
    return url if url and url.startswith("http") else None
