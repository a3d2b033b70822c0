"""The results as Markdown tables and SVG curves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from benchmarks.speed.truth import BOTH, LOOK, TASKS, TEXT, K, Task
from websim.reports.recall_chart import curves_svg

Results = Mapping[str, Any]  # by step
WANTED_RECALL = 0.995
_RIVALS = (
    (BOTH, "websim without the text index"),
    (BOTH, "websim without the look index"),
    (BOTH, "exact scan"),
    (BOTH, "pruned exact scan"),
    (BOTH, "FAISS HNSW"),
    (BOTH, "LanceDB"),
    (TEXT, "exact scan"),
    (TEXT, "bm25s"),
    (LOOK, "exact scan"),
)


def tables(results: Results) -> str:
    races = {_title(name, race): race for name, race in _races(results).items()}

    def by_corpus(heading: str, rows: Iterable[Sequence[str]]) -> str:
        return _table([heading, *races], rows)

    def default(race: Any, task: Task) -> Any:
        return race["points"][str(task)][0]

    recall = [
        [str(task), *(f"{default(race, task)['recall']:.3f}" for race in races.values())]
        for task in TASKS
    ]
    times = [
        [
            str(task),
            *("{p50_ms:.1f} / {p99_ms:.1f}".format(**default(r, task)) for r in races.values()),
        ]
        for task in TASKS
    ]
    speed = []
    for task in (BOTH, TEXT, LOOK):
        ours = (f"**{default(race, task)['per_second']:,.0f}**" for race in races.values())
        speed.append([f"{task} **websim**", *ours])
        if task == BOTH:
            least = (_least_effort(race["points"][str(task)]) for race in races.values())
            speed.append([f"{task} websim, least effort for {WANTED_RECALL}", *least])
        for name in (name for other, name in _RIVALS if other == task):
            cells = (_rival(race["points"][str(task)], name) for race in races.values())
            speed.append([f"{task} {name}", *cells])
    facts = [
        [label, *(style.format(race[key]) for race in races.values())]
        for label, key, style in (
            ("Content terms", "terms", "{:,}"),
            ("Terms of a page", "terms_per_page", "{:.0f}"),
            ("Largest site", "largest_site", "{:,}"),
            ("Disk bytes a page", "bytes_per_page", "{:,.0f}"),
        )
    ]
    for task, label in ((TEXT, "Text_Sim"), (LOOK, "Vis_Sim"), (BOTH, "score")):
        quartiles = (race["tenth_neighbour"][str(task)] for race in races.values())
        cells = ("{1:.2f} ({0:.2f} to {2:.2f})".format(*each) for each in quartiles)
        facts.append([f"Tenth neighbour's {label}", *cells])
    return "\n\n".join(
        (
            by_corpus(f"Recall@{K} at (M,N)", recall),
            by_corpus("Queries a second", speed),
            by_corpus("p50 / p99 in ms", times),
            _table(["Search", f"Recall@{K}", "ms", "ms with `--exact`"], _further(results)),
            _table(["Measure", "Figures", "Ratio"], _scaling(results)),
            by_corpus("Corpus", facts),
        )
    )


def charts(results: Results) -> dict[str, str]:
    pictures = {}
    for name, race in _races(results).items():
        curves = defaultdict(list)
        for point in sorted(race["points"][str(BOTH)], key=lambda point: point["setting"] or 0):
            label = f"{point['setting']:g}" if point["setting"] else ""
            curves[point["engine"]].append((point["recall"], point["per_second"], label))
        ordered = {"websim": curves.pop("websim"), **curves}
        pictures[name] = curves_svg(ordered, f"{_title(name, race)}, M = N = 1, one core", K)
    return pictures


def _races(results: Results) -> dict[str, Any]:
    return {s.removeprefix("race-"): race for s, race in results.items() if s.startswith("race-")}


def _title(name: str, race: Any) -> str:
    return f"{race['pages']:,} {'synthetic' if name.isdigit() else name}"


def _rate(per_second: float) -> str:
    return f"{per_second:,.{int(per_second < 20)}f}"


def _least_effort(points: Sequence[Any]) -> str:
    good = [p for p in points if p["engine"] == "websim" and p["recall"] >= WANTED_RECALL]
    if not good:
        return "none"
    return "{per_second:,.0f} at {setting:g}".format(**min(good, key=lambda p: p["setting"]))


def _rival(points: Sequence[Any], name: str) -> str:
    """Its fastest setting that reaches the wanted recall, and how many times faster websim is."""
    own = [point for point in points if point["engine"] == name]
    if not own:
        return "not run"
    good = [point for point in own if point["recall"] >= WANTED_RECALL]
    best = max(good or own, key=lambda point: point["per_second" if good else "recall"])
    figures = f"{_rate(best['per_second'])} ({points[0]['per_second'] / best['per_second']:.1f}×)"
    return figures if good else f"{figures} at recall {best['recall']:.3f}"


def _further(results: Results) -> Iterator[list[str]]:
    for step in ("links", "meaning", "parts", "filters"):
        for label, (recall, *seconds) in results.get(step, {}).items():
            yield [label, f"{recall:.3f}", *(f"{1000 * taken:,.1f}" for taken in seconds)]


def _scaling(results: Results) -> Iterator[list[str]]:
    for step, label in (
        ("growth", "A query"),
        ("cold", "`websim similar` in a new process"),
        ("adding", "Storing and sealing 100 more pages"),
    ):
        if step in results:
            figures = [
                f"{1000 * taken:,.1f} ms at {int(n):,}" for n, taken in results[step].items()
            ]
            small, large = results[step].values()
            yield [label, ", ".join(figures), f"{large / small:.2f}"]
    for size, taken in results.get("memory", {}).items():
        yield ["Private memory", f"{taken / 2**20:,.0f} MiB at {int(size):,}", ""]
    for step in ("threads", "segments", "all", "cluster", "crowds", "captures"):
        for label, (first, second) in results.get(step, {}).items():
            figures = f"{1000 * first:,.1f} and {1000 * second:,.1f} ms"
            yield [label, figures, f"{second / first:.2f}"]


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
