"""Decides whether a page is rendered with its scripts."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from websim.core.boxes import BoxModel
from websim.core.capture import Capture, Document, Request
from websim.core.errors import PageError
from websim.core.identity import route_of, site_of
from websim.indexer.rendering import verdicts
from websim.indexer.rendering.rendered import Rendered, resolve

NEEDS_RENDERING = "needs_rendering"  # the reason of a page whose markup lacks its content

_MAY_RUN = re.compile(r"<script|\sonload=", re.IGNORECASE)
_RUNS = re.compile(r"|module|.*(java|ecma)script", re.IGNORECASE)  # a script's `type`
_MOST_CHECKED = 12  # of the page's scripts, and of its stylesheets
_FEW_FOREIGN = 3  # so many scripts of other sites are counters and adverts, not the page's own
_BROKEN = 0.5  # a page that loses this share of its text to its scripts


@dataclass(frozen=True)
class _Scripts:
    present: bool = False
    available: bool = False  # the source has what they need
    written_chars: int = 0  # of text in the markup, hidden or not


async def choose_scripts(
    capture: Capture,
    document: Document,
    setting: bool | None,
    render: Callable[[bool], Awaitable[Rendered]],
) -> Rendered:
    """Without a `setting`, scripts run if the source has them or the page needs them, unless they
    break it."""
    if setting is False:
        await asyncio.to_thread(check_shows_without_scripts, document, "--no-scripts")
        return await render(False)
    if setting or capture.live:
        return await render(True)
    scripts, plain = await asyncio.to_thread(_scripts_of, document), None
    if route_of(document.address) and scripts.available:
        return await render(True)  # it may rightly hide most of the markup: the other routes
    if route_of(document.address) and scripts.present and capture.status:
        # The markup is the server's. That of a feed or a saved page may hold the route's view.
        raise _route_not_shown("the archive lacks them; save it again without --no-render")
    if not scripts.available:
        plain = await render(False)
        if not (scripts.present and verdicts.needs_scripts(plain.model, document.html)):
            return plain
    try:
        scripted = await render(True)
    except PageError as error:
        if error.reason == "unreadable":
            raise
        plain = plain or await render(False)
        if verdicts.is_shell(plain.model):
            raise
        return plain
    lost_text = scripted.model.runs.chars.sum() < _BROKEN * scripts.written_chars
    if not (plain or scripted.moved_to or lost_text or verdicts.non_content(scripted.model)):
        return scripted
    plain = plain or await render(False)
    # A script that leads away from a full page is a paywall's or a language switch's.
    left = scripted.moved_to and not plain.moved_to and not verdicts.is_thin(plain.model)
    return plain if left or _is_broken(scripted.model, plain.model) else scripted


def check_shows_without_scripts(document: Document, option: str) -> None:
    """Raises PageError for a route that only scripts can show, so that the start page is not
    stored in its place. `option` is what switched them off."""
    if route_of(document.address) and _parse_if_scripted(document.html):
        raise _route_not_shown(f"{option} runs none; index it without that option")


def _route_not_shown(why: str) -> PageError:
    return PageError(NEEDS_RENDERING, f"a route is shown by its scripts, and {why}", skipped=True)


def _parse_if_scripted(html: str) -> tuple[LexborHTMLParser, list[LexborNode]] | None:
    """The tree and its scripts. None if nothing in it would run."""
    if not _MAY_RUN.search(html):
        return None
    tree = LexborHTMLParser(html)
    tags = [s for s in tree.css("script") if _RUNS.fullmatch((s.attrs.get("type") or "").strip())]
    return (tree, tags) if tags or tree.css_first("body[onload]") is not None else None


def _scripts_of(document: Document) -> _Scripts:
    """Scripts of the page's own site have to be there. Those of others seldom make content."""
    if not (parsed := _parse_if_scripted(document.html)):
        return _Scripts()
    tree, tags = parsed
    base = tree.css_first("base[href]")
    base_url = _web_url(document.address, base.attrs.get("href")) if base else None
    address = base_url or document.address

    def share_available(urls: list[str]) -> float:
        found = [document.resources.fetch(Request(url)) for url in urls[:_MOST_CHECKED]]
        return sum(each is not None for each in found) / len(found) if found else 1.0

    urls = [url for tag in tags if (url := _web_url(address, tag.attrs.get("src")))]
    site = site_of(address)
    if own := [url for url in urls if site_of(url) == site]:
        available = share_available(own) >= 0.5
    elif share_available(urls) >= 0.5:
        available = True
    else:
        links = (link.attrs.get("href") for link in tree.css("link[rel~=stylesheet]"))
        sheets = [url for href in links if (url := _web_url(address, href))]
        available = len(urls) <= _FEW_FOREIGN and share_available(sheets) >= 0.5
    if not available:
        return _Scripts(present=True)
    tree.strip_tags(["script", "style", "template", "noscript", "svg", "select"])
    return _Scripts(True, True, len(" ".join(tree.body.text().split())) if tree.body else 0)


def _is_broken(scripted: BoxModel, plain: BoxModel) -> bool:
    if verdicts.non_content(plain):
        return False
    if verdicts.non_content(scripted):
        return True
    lost_text = scripted.runs.chars.sum() < _BROKEN * plain.runs.chars.sum()
    gained_a_form = scripted.has_password and not plain.has_password
    return bool(lost_text) and not (gained_a_form or verdicts.asks_for_scripts(plain))


def _web_url(base: str, reference: str | None) -> str | None:
    url = reference and resolve(base, reference)
    return url if url and url.startswith("http") else None
