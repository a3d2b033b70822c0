"""Results in a notebook: cards with a picture and the evidence. Whatever a page says stays text."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from websim.core.errors import StoreError
from websim.core.rows import as_row
from websim.indexer.store.store import Store
from websim.reports.thumbnails import image, stored_screenshot

if TYPE_CHECKING:
    from websim.search.clones.verdicts import Verdict
    from websim.search.compare.comparing import Comparison
    from websim.search.similar.hits import Hit

MOST_CARDS = 24  # a notebook stores every picture that it shows
_MOST_SHARES = 6
_SETTINGS = ("text_power", "vis_power")
# Colours are left to the notebook's theme.
_STYLE = (
    "<style>.websim{display:flex;flex-wrap:wrap;gap:12px;font:13px/1.4 system-ui,sans-serif}"
    ".websim>div{box-sizing:border-box;width:250px;padding:10px;border:1px solid #8885;"
    "border-radius:8px;overflow-wrap:anywhere}.websim>.wide{width:774px;max-width:100%}"
    ".websim>div>img{display:block;width:100%;margin:0 0 8px;border:1px solid #8883}"
    ".websim small{display:block;margin-top:3px;font-size:12px;opacity:.75}</style>"
)


def hits_html(hits: Sequence[Hit]) -> str:
    cards = (
        _card(
            f"{hit.rank}. {hit.title}",
            [hit.url, hit.flags and " ".join(hit.flags)],
            hit,
            _shot(hit),
        )
        for hit in hits[:MOST_CARDS]
    )
    rest = len(hits) - MOST_CARDS
    return _shelf(cards, f"And {rest:,} more." if rest > 0 else "" if hits else "No hits.")


def comparison_html(comparison: Comparison, png: bytes) -> str:
    lines = [f"a: {comparison.a}", f"b: {comparison.b}"]
    picture = image(png, "Both pages, with matched boxes in one colour", "png")
    return _shelf([_card("Comparison", lines, comparison, picture, "wide")])


def verdicts_html(verdicts: Sequence[Verdict]) -> str:
    cards = []
    for verdict in verdicts[:MOST_CARDS]:
        png = verdict.png()
        picture = image(png, "The suspect beside the original", "png") if png else ""
        nearest = verdict.nearest and f"nearest: {verdict.nearest}"
        heading, lines = (
            f"{verdict.status}: {verdict.reason}",
            [verdict.url, verdict.detail, nearest],
        )
        cards.append(_card(heading, lines, verdict, picture, "wide" if png else ""))
    return _shelf(cards, "Iterate for the rest." * (len(verdicts) > MOST_CARDS))


def _shot(hit: Hit) -> str:
    """A hit outlives its index, which may have been moved or deleted."""
    if index := vars(hit)["index"]:
        with contextlib.suppress(StoreError), Store.open(Path(index)) as store:
            if jpeg := stored_screenshot(store, hit.id):
                return image(jpeg, "The first screen")
    return ""


def _card(heading: str, lines: list[Any], result: Any, picture: str, class_: str = "") -> str:
    row = as_row(result)
    numbers = {k: v for k, v in row.items() if isinstance(v, float) and k not in _SETTINGS}
    lines = [*lines, " · ".join(f"{name}\u00a0{value:.3f}" for name, value in numbers.items())]
    lines += [f"{name}: {_largest(row[name])}" for name in ("terms", "look") if row.get(name)]
    if row.get("weak"):
        lines.append("a weak hit")
    facts = "".join(f"<small>{escape(line)}</small>" for line in lines if line)
    return f'<div class="{class_}">{picture}<b><bdi>{escape(heading)}</bdi></b>{facts}</div>'


def _largest(shares: Mapping[str, float]) -> str:
    names = sorted(shares, key=shares.__getitem__, reverse=True)[:_MOST_SHARES]
    return ", ".join(f"{name}\u00a0{shares[name]:.2f}" for name in names)


def _shelf(cards: Iterable[str], note: str = "") -> str:
    """The two other classes keep MathJax from reading a page's dollar signs as formulas."""
    shelf = f'<div class="websim tex2jax_ignore mathjax_ignore">{"".join(cards)}</div>'
    html = _STYLE + shelf + f"<p>{note}</p>" * bool(note)
    return html.encode(errors="replace").decode()  # a file's name may hold a lone surrogate
