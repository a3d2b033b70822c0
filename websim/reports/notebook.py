"""Results in a notebook: cards with a picture and the evidence. Whatever a page says stays text."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING, Any

from websim.core.errors import StoreError
from websim.core.rows import as_row
from websim.indexer.store.store import Store
from websim.reports.thumbnails import image, stored_screenshot

if TYPE_CHECKING:
    from websim.search.clones.verdicts import Verdict
    from websim.search.compare.comparing import Comparison
    from websim.search.similar.hits import Hit

_MOST_SHARES, _MOST_TEXT = 6, 200
_SETTINGS = ("text_power", "vis_power")
# Colours are left to the notebook's theme.
_STYLE = (
    "<style>.websim{display:flex;flex-wrap:wrap;gap:12px;font:13px/1.4 system-ui,sans-serif}"
    ".websim>div{box-sizing:border-box;width:250px;padding:10px;border:1px solid #8885;"
    "border-radius:8px;overflow-wrap:anywhere}.websim>.wide{width:774px;max-width:100%}"
    ".websim>div>img{display:block;width:100%;margin:0 0 8px;border:1px solid #8883}"
    ".websim small{display:block;margin-top:3px;font-size:12px;opacity:.75}</style>"
)


def cards_html(results: Iterable[Any], note: str) -> str:
    """The two other classes keep MathJax from reading a page's dollar signs as formulas."""
    makers: dict[str, Callable[[Any], str]] = {
        "Hit": _hit,
        "Comparison": _comparison,
        "Verdict": _verdict,
    }
    cards = "".join(makers[type(result).__name__](result) for result in results)
    html = f'{_STYLE}<div class="websim tex2jax_ignore mathjax_ignore">{cards or "None."}</div>'
    # A file's name may hold a lone surrogate.
    return (html + f"<p>{note}</p>" * bool(note)).encode(errors="replace").decode()


def _hit(hit: Hit) -> str:
    """A hit outlives its index, which may have been moved or deleted."""
    picture = ""
    if index := getattr(hit, "_index", None):
        with contextlib.suppress(StoreError), Store.open(index) as store:
            jpeg = stored_screenshot(store, hit.id)
            picture = image(jpeg, "The first screen") if jpeg else ""
    lines = [hit.url, " ".join(hit.flags), hit.selector, hit.text and hit.text[:_MOST_TEXT]]
    return _card(f"{hit.rank}. {hit.title}", lines, hit, picture)


def _comparison(comparison: Comparison) -> str:
    picture = image(comparison.png(), "Both pages, with matched boxes in one colour", "png")
    lines = [f"a: {comparison.a}", f"b: {comparison.b}"]
    return _card("Comparison", lines, comparison, picture, "wide")


def _verdict(verdict: Verdict) -> str:
    png = verdict.png()
    picture = image(png, "The suspect beside the original", "png") if png else ""
    lines = [verdict.url, verdict.detail, verdict.nearest and f"nearest: {verdict.nearest}"]
    return _card(f"{verdict.status}: {verdict.reason}", lines, verdict, picture, "wide" * bool(png))


def _card(heading: str, lines: list[Any], result: Any, picture: str, class_: str = "") -> str:
    row = as_row(result)
    numbers = {k: v for k, v in row.items() if isinstance(v, float) and k not in _SETTINGS}
    lines = [*lines, " · ".join(f"{name}\u00a0{value:.3f}" for name, value in numbers.items())]
    lines += [f"{name}: {_largest(row[name])}" for name in ("terms", "look") if row.get(name)]
    if row.get("weak"):
        lines.append("a weak hit")
    facts = "".join(f"<small>{escape(line)}</small>" for line in lines if line)
    if link := row.get("replay_url"):
        facts += f'<small><a href="{escape(link)}" target="_blank">Replay</a></small>'
    return f'<div class="{class_}">{picture}<b><bdi>{escape(heading)}</bdi></b>{facts}</div>'


def _largest(shares: Mapping[str, float]) -> str:
    names = sorted(shares, key=shares.__getitem__, reverse=True)[:_MOST_SHARES]
    return ", ".join(f"{name}\u00a0{shares[name]:.2f}" for name in names)
