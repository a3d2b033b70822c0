"""Recall against speed, as an SVG picture."""

import math
from collections.abc import Mapping, Sequence
from html import escape

from websim.search.engine.recall import RecallReport

Curve = Sequence[tuple[float, float, str]]  # recall, queries a second, the point's label

_WIDTH, _HEIGHT = 760, 440
_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 540, 52, 384
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b07c00", "#555555")  # colour-blind safe
_LEAST_MISSED = 5e-4  # where recall 1 lies on the axis, which is logarithmic in what is missed
_RECALL_TICKS = (0.0, 0.5, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 1.0)
_UPRIGHT = 'text-anchor="middle" transform="rotate(-90)"'


def recall_svg(report: RecallReport, k: int = 10) -> str:
    curves = {
        "websim, by effort": [
            (point.recall[k], point.queries_per_second, f"{point.effort:g}")
            for point in report.points
        ],
        "exact scan": [(1.0, report.exact.queries_per_second, "")],
    }
    return curves_svg(curves, f"{report.pages:,} pages, {report.queries:,} queries", k)


def curves_svg(curves: Mapping[str, Curve], title: str, k: int) -> str:
    points = [point for curve in curves.values() for point in curve]
    least = max(tick for tick in _RECALL_TICKS if tick <= min(0.9, *(p[0] for p in points)))
    slowest = math.floor(math.log10(min(p[1] for p in points)))
    fastest = math.floor(math.log10(max(p[1] for p in points))) + 1

    def x(recall: float) -> float:
        left, here, right = (math.log(1 - r + _LEAST_MISSED) for r in (least, recall, 1))
        return round(_LEFT + (_RIGHT - _LEFT) * (here - left) / (right - left), 1)

    def y(speed: float) -> float:
        share = (math.log10(speed) - slowest) / (fastest - slowest)
        return round(_BOTTOM - (_BOTTOM - _TOP) * share, 1)

    shapes = [
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="white"/>',
        _text(_LEFT, 28, title, 'font-size="15" font-weight="bold"'),
        _text((_LEFT + _RIGHT) / 2, _BOTTOM + 42, f"recall@{k}", 'text-anchor="middle"'),
        _text(-(_TOP + _BOTTOM) / 2, 18, "queries a second", _UPRIGHT),
    ]
    for tick in (tick for tick in _RECALL_TICKS if tick >= least):
        shapes.append(f'<path d="M{x(tick)} {_TOP}V{_BOTTOM}" stroke="#e2e2e2"/>')
        shapes.append(_text(x(tick), _BOTTOM + 18, f"{tick:g}", 'text-anchor="middle"'))
    speeds = [step * 10.0**power for power in range(slowest, fastest) for step in (1, 2, 5)]
    for speed in (*speeds, 10.0**fastest):
        shapes.append(f'<path d="M{_LEFT} {y(speed)}H{_RIGHT}" stroke="#e2e2e2"/>')
        shapes.append(_text(_LEFT - 8, y(speed) + 4, f"{speed:,g}", 'text-anchor="end"'))
    for number, (name, curve) in enumerate(curves.items()):
        colour = _COLOURS[number % len(_COLOURS)]
        line = " ".join(f"{x(recall)},{y(speed)}" for recall, speed, _ in curve)
        shapes.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        labelled: list[tuple[float, float]] = []
        for recall, speed, label in curve:
            at = x(recall), y(speed)
            shapes.append(f'<circle cx="{at[0]}" cy="{at[1]}" r="4" fill="{colour}"/>')
            if label and all(math.dist(at, other) > 14 for other in labelled):
                labelled.append(at)
                shapes.append(_text(at[0] + 7, at[1] - 5, label, f'fill="{colour}" font-size="11"'))
        row = _TOP + 8 + 22 * number
        shapes.append(f'<circle cx="{_RIGHT + 50}" cy="{row - 4}" r="5" fill="{colour}"/>')
        shapes.append(_text(_RIGHT + 62, row, name))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'font-family="sans-serif" font-size="12" fill="#222">\n'
        f"<title>Recall against speed: {escape(title)}</title>\n" + "\n".join(shapes) + "\n</svg>\n"
    )


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{escape(words)}</text>'
