"""Recall against speed, as an SVG picture."""

import math
from collections.abc import Iterator, Mapping, Sequence

from websim.reports.templates import render
from websim.search.engine.recall import RecallReport

Curve = Sequence[tuple[float, float, str]]  # recall, queries a second, the point's label

_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 540, 52, 384
_LEAST_MISSED = 5e-4  # where recall 1 lies on the axis, which is logarithmic in what is missed
_RECALL_TICKS = (0.0, 0.5, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 1.0)
_LABEL_DISTANCE = 14  # pixels; nearer labels would overlap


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

    def placed(curve: Curve) -> Iterator[tuple[float, float, str]]:
        labelled: list[tuple[float, float]] = []
        for recall, speed, label in curve:
            at = x(recall), y(speed)
            has_room = all(math.dist(at, other) > _LABEL_DISTANCE for other in labelled)
            if label and has_room:
                labelled.append(at)
            yield *at, label if has_room else ""

    speeds = [step * 10.0**power for power in range(slowest, fastest) for step in (1, 2, 5)]
    return render(
        "recall_chart.svg",
        title=title,
        k=k,
        plot=(_LEFT, _TOP, _RIGHT, _BOTTOM),
        x=x,
        y=y,
        recall_ticks=[tick for tick in _RECALL_TICKS if tick >= least],
        speed_ticks=[*speeds, 10.0**fastest],
        curves={name: list(placed(curve)) for name, curve in curves.items()},
    )
