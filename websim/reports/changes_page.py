"""The changes between two crawls as one HTML page, with no script and nothing to load."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from html import escape
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

from websim.core.identity import from_micros
from websim.indexer.store.store import Store
from websim.reports.thumbnails import image, stored_screenshot

if TYPE_CHECKING:
    from websim.search.changes.changes import Changes, PageChange
    from websim.search.changes.difference import Difference

# Together these keep the file under about 40 MB.
_MOST_CARDS, _MOST_LISTED, _MOST_SITES, _MOST_CHARACTERS = 50, 2000, 100, 30_000
_CONTEXT = 160  # characters around a change
_ORDER = ("rewritten", "edited", "redesigned", "moved", "gone", "added", "unchanged")
_TAGS = {"same": "span", "removed": "del", "added": "ins"}


def changes_page(
    changes: Changes, period: str, store: Store, difference: Callable[[PageChange], Difference]
) -> str:
    template = files("websim.reports").joinpath("changes_page.html").read_text(encoding="utf-8")
    is_single = len(changes) == 1
    sections, contents = [], []
    for kind in _ORDER:
        if rows := [row for row in changes if row.change == kind]:
            shown = [row for row in rows if is_single or _is_news(row)][:_MOST_CARDS]
            cards = "".join(_card(row, store, difference(row), is_single) for row in shown)
            count = f'<b class="{kind}">{kind}</b> {len(rows):,}'
            contents.append(f'<a href="#{kind}">{count}</a>')
            rest = _listed([row for row in rows if row not in shown])
            sections.append(cards if is_single else f'<h2 id="{kind}">{count}</h2>{cards}{rest}')
    overview = f"<section><nav>{''.join(contents)}</nav>{_sites(changes)}</section>"
    return Template(template).substitute(
        name=escape(store.path.name),
        period=escape(period),
        overview="" if is_single else overview,
        sections="".join(sections),
    )


def _is_news(row: PageChange) -> bool:
    return row.change != "unchanged" and (row.change, row.reason) != ("gone", "not_crawled")


def _sites(changes: Changes) -> str:
    sites = list(changes.by_site().items())
    if not sites:
        return "<p>No URL has a page at either time.</p>"
    head = "".join(
        f"<th>{name.replace('not_crawled', 'gone, not crawled')}" for name in sites[0][1]
    )
    rows = "".join(
        f"<tr><th>{escape(site)}" + "".join(f"<td>{count or ''}" for count in counts.values())
        for site, counts in sites[:_MOST_SITES]
    )
    table = f'<div class="wide"><table><tr><th>site{head}{rows}</table></div>'
    return table + _more(len(sites) - _MOST_SITES)


def _card(row: PageChange, store: Store, difference: Difference, is_whole: bool) -> str:
    facts = [row.explanation()]
    if row.text_sim is not None:
        facts.append(f"Text_Sim {row.text_sim:.2f}")
    if row.vis_sim is not None:
        facts.append(f"Vis_Sim {row.vis_sim:.2f}")
    figures = "".join(
        _figure(store, name, id_)
        for name, id_ in (("Before", row.before), ("After", row.after))
        if id_
    )
    words = "".join(_words(row, difference, is_whole))
    return (
        f'<section><h3><b class="{row.change}">{row.change}</b> <bdi>{escape(row.title)}</bdi></h3>'
        f'<p class="url">{escape(row.url)}</p>'
        f'<p class="facts">{escape(" · ".join(filter(None, facts)))}</p>'
        f'<div class="screens">{figures}</div><div class="words" dir="auto">{words}</div></section>'
    )


def _figure(store: Store, name: str, page_id: str) -> str:
    jpeg = stored_screenshot(store, page_id)
    picture = image(jpeg, f"{name}: the first screen") if jpeg else "<p>No screenshot</p>"
    moment = from_micros(store.get(page_id).captured_at)
    return f"<figure><figcaption>{name}: {moment:%Y-%m-%d %H:%M} UTC</figcaption>{picture}</figure>"


def _words(row: PageChange, difference: Difference, is_whole: bool) -> Iterator[str]:
    """Among many, a page that came or went shows only how it begins."""
    passages = difference.passages if is_whole else difference.abridged(_CONTEXT)
    room = _MOST_CHARACTERS if row.before and row.after else 3 * _CONTEXT
    for passage in passages:
        text, tag = passage.text, _TAGS[passage.kind]
        if not is_whole and len(text) > room:
            yield f"<{tag}>{escape(text[:room])}</{tag}> …"
            return
        room -= len(text)
        yield f"<{tag}>{escape(text)}</{tag}>"


def _listed(rows: list[PageChange]) -> str:
    items = "".join(
        f"<li>{escape(row.url)} <small>{escape(row.explanation())}</small>"
        for row in rows[:_MOST_LISTED]
    )
    more = _more(len(rows) - _MOST_LISTED)
    summary = f"<summary>{len(rows):,} listed by URL</summary>"
    return f"<section><details>{summary}<ul>{items}</ul>{more}</details></section>" * bool(rows)


def _more(count: int) -> str:
    return f'<p class="facts">And {count:,} more, which --format csv lists.</p>' * (count > 0)
