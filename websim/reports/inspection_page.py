"""An inspection as one HTML page, with no script and nothing to load."""

from __future__ import annotations

import base64
from collections import Counter
from collections.abc import Iterator, Mapping
from html import escape
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

import numpy as np

from websim.core.blocks import BlockClass
from websim.core.boxes import BoxModel

if TYPE_CHECKING:
    from websim.search.inspection.inspecting import Block, Inspection

_MAX_RUNS = 20_000  # of text below the first screen; a browser labours over many more
_MARGIN = 24


def inspection_page(inspection: Inspection, model: BoxModel) -> str:
    template = files("websim.reports").joinpath("inspection_page.html").read_text(encoding="utf-8")
    counts = Counter(block.block_class for block in inspection.blocks)
    facts = [
        inspection.site,
        f"{inspection.captured_at:%Y-%m-%d %H:%M} UTC",
        inspection.language,
        inspection.kind,
    ]
    jpeg = inspection.screenshot()
    bottom = max((block.y + block.height + _MARGIN for block in inspection.blocks), default=0)
    return Template(template).substitute(
        title=escape(inspection.title or "Untitled page"),
        url=escape(inspection.url),
        facts=escape(" · ".join(filter(None, [*facts, *inspection.flags]))),
        legend="".join(
            f'<label class="{kind.key}"><input type="checkbox" id="show-{kind.key}" checked> '
            f"{_spoken(kind.key)} <b>{counts[kind.key]}</b></label>"
            for kind in BlockClass
        ),
        width=model.width,
        screen_height=model.height,
        page_height=max(model.height, bottom),
        screenshot=_screenshot(jpeg, model) if jpeg else "",
        lower_text="".join(_lower_text(model, model.height if jpeg else 0)),
        outlines="".join(map(_outline, inspection.blocks)),
        terms=" ".join(
            f"<span>{escape(word)} <small>{weight:.2f}</small></span>"
            for word, weight in inspection.terms.items()
        ),
        attributes=_table(inspection.attributes)
        + (
            _table({m.url: f"missing {m.kind}" for m in inspection.missing})
            if inspection.missing
            else ""
        ),
        blocks="".join(map(_card, inspection.blocks)),
    )


def _screenshot(jpeg: bytes, model: BoxModel) -> str:
    data = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return f'<image width="{model.width}" height="{model.height}" href="{data}"/>'


def _lower_text(model: BoxModel, top: int) -> Iterator[str]:
    """Below the screenshot, which ends at `top`, the text is drawn in its place."""
    runs = model.runs
    for run in np.flatnonzero(runs.rect[:, 1] >= top)[:_MAX_RUNS]:
        x, y, width, height = runs.rect[run]
        yield (
            f'<text x="{x:.0f}" y="{y + height / 2:.0f}" font-size="{runs.font_size[run]:.0f}" '
            f'font-weight="{runs.font_weight[run]}" textLength="{width:.0f}" '
            f'lengthAdjust="spacingAndGlyphs">{escape(runs.text[run])}</text>'
        )


def _outline(block: Block) -> str:
    return (
        f'<a href="#block-{block.number}" class="{block.block_class}">'
        f'<rect id="outline-{block.number}" x="{block.x}" y="{block.y}" width="{block.width}" '
        f'height="{block.height}"/><title>{block.number}: {_spoken(block.block_class)}</title></a>'
    )


def _card(block: Block) -> str:
    return (
        f'<li id="block-{block.number}" class="{block.block_class}">'
        f'<a href="#outline-{block.number}">{block.number} · {_spoken(block.block_class)}</a> '
        f"<small>{block.confidence:.0%} sure · {block.width} × {block.height} "
        f'at {block.x}, {block.y}</small><p dir="auto">{escape(block.text)}</p>'
        f"<details><summary>Attributes</summary>{_table(block.attributes)}</details></li>"
    )


def _table(attributes: Mapping[str, float | str]) -> str:
    cells = (
        (name, value if isinstance(value, str) else f"{value:.5g}")
        for name, value in attributes.items()
    )
    rows = (f"<dt>{escape(_spoken(name))}</dt><dd>{escape(value)}</dd>" for name, value in cells)
    return f"<dl>{''.join(rows)}</dl>"


def _spoken(name: str) -> str:
    return name.replace("_", " ")
