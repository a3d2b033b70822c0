"""The results as Markdown tables and SVG curves."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from benchmarks.speed.engines import EFFORTS
from benchmarks.speed.truth import BOTH, LOOK, TASKS, TEXT, K, Task
from websim.reports.recall_chart import curves_svg

Results = Mapping[str, Any]  # by step
WANTED_RECALL = 0.995
_RIVALS = ("exact scan", "pruned exact scan", "FAISS HNSW", "LanceDB", "bm25s")


def tables(results: Results) -> str:
    races = {_title(name, race): race for name, race in _races(results).items()}

    def row(label: str, task: Task, cell: Callable[[Any], str], key: str = "points") -> list[str]:
        own = (race[key].get(str(task)) for race in races.values())
        return [f"{task} {label}".strip(), *(cell(each) if each else "" for each in own)]

    tasks = [*TASKS, Task(1, 0, True)]
    recall = [row("", task, lambda points: f"{points[0]['recall']:.3f}") for task in tasks]
    times = [
        row("", task, lambda points: "{p50_ms:.2f} / {p99_ms:.2f}".format(**points[0]))
        for task in tasks
    ]
    speed = []
    for task in (BOTH, TEXT, LOOK):
        for place, effort in enumerate(EFFORTS):
            speed.append(row(f"**websim**, effort {effort:g}", task, partial(_own, place)))
        rivals = (row(name, task, partial(_rival, name)) for name in _RIVALS)
        speed += [cells for cells in rivals if any(cells[1:])]
    facts = [
        [label, *(style.format(race[key]) for race in races.values())]
        for label, key, style in (
            ("Content terms", "terms", "{:,}"),
            ("Terms of a page", "terms_per_page", "{:.0f}"),
            ("Largest site", "largest_site", "{:,}"),
            ("Disk bytes a page", "bytes_per_page", "{:,.0f}"),
        )
    ]
    for task in (TEXT, LOOK, BOTH):
        quartiles = "{0[1]:.2f} ({0[0]:.2f} to {0[2]:.2f})".format
        facts.append(row("tenth neighbour's score", task, quartiles, "tenth_neighbour"))
    return "\n\n".join(
        (
            _table([f"Recall@{K} at (M,N)", *races], recall),
            _table(["Queries a second", *races], speed),
            _table(["p50 / p99 in ms", *races], times),
            _table(["Search", f"Recall@{K}", "ms", "ms with `--exact`"], _further(results)),
            _table(["Measure", "Figures", "Ratio"], _scaling(results)),
            _table(["Corpus", *races], facts),
        )
    )


def charts(results: Results) -> dict[str, str]:
    pictures = {}
    for name, race in _races(results).items():
        curves = defaultdict(list)
        task = BOTH if str(BOTH) in race["points"] else TEXT
        for point in sorted(race["points"][str(task)], key=lambda point: point["setting"] or 0):
            label = f"{point['setting']:g}" if point["setting"] else ""
            curves[point["engine"]].append((point["recall"], point["per_second"], label))
        ordered = {"websim": curves.pop("websim"), **curves}
        pictures[name] = curves_svg(ordered, f"{_title(name, race)}, (M,N) = {task}, one core", K)
    return pictures


def _races(results: Results) -> dict[str, Any]:
    return {s.removeprefix("race-"): race for s, race in results.items() if s.startswith("race-")}


def _title(name: str, race: Any) -> str:
    return f"{race['pages']:,} {'synthetic' if name.isdigit() else name}"


def _rate(per_second: float) -> str:
    return f"{per_second:,.{int(per_second < 20)}f}"


def _own(place: int, points: Sequence[Any]) -> str:
    return "{per_second:,.0f} at recall {recall:.3f}".format(**points[place])


def _rival(name: str, points: Sequence[Any]) -> str:
    """Its fastest setting that reaches the wanted recall, and how many times faster websim is."""
    own = [point for point in points if point["engine"] == name]
    if not own:
        return ""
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
    for step in ("threads", "segments", "batches", "all", "cluster", "crowds", "captures"):
        for label, (first, second) in results.get(step, {}).items():
            figures = f"{1000 * first:,.2f} and {1000 * second:,.2f} ms"
            yield [label, figures, f"{second / first:.2f}"]


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
