import json
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import click
import numpy as np

import websim
from benchmarks.server import witness
from benchmarks.server.clients import ask, served

_POWERS = ((1, 1), (1, 0), (0, 1))
_FIRST_PAGES = 12

clients_option = click.option("--clients", default=32, show_default=True)


@click.group()
def main() -> None:
    """Benchmarks of `websim serve`, on loopback. Each prints a Markdown table."""


@main.command()
@click.argument("path", metavar="INDEX", type=click.Path(exists=True, path_type=Path))
@click.option("--queries", default=600, show_default=True, help="For each side and round.")
@click.option("--rounds", default=5, show_default=True, help="The sides take turns.")
@clients_option
def rate(path: Path, queries: int, rounds: int, clients: int) -> None:
    """Queries a second over HTTP, beside a loop over the Python API, on an idle index."""
    with websim.Index.open(path) as index, served(path) as (port, server):
        questions = [{"page": page.id} for page in index.sample(queries, seed=0)]
        count = len(questions)
        table = []
        for _ in range(1 + rounds):  # the first warms both sides
            start, cpu = time.perf_counter(), time.process_time()
            hits = [index.similar(question["page"]) for question in questions]
            python = count / (time.perf_counter() - start), (time.process_time() - cpu) / count
            start, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
            exchanges = ask(port, questions, clients, lambda asked: asked < count)
            http = (
                count / (time.perf_counter() - start),
                (sum(server.cpu_times()[:2]) - cpu) / count,
            )
            for each in exchanges:
                expected = [hit.id for hit in hits[each.question]]
                if each.status != 200 or [row["id"] for row in json.loads(each.body)] != expected:
                    raise SystemExit(f"the sides differ on {questions[each.question]}")
            table.append((*python, *http))
        print(f"{len(index):,} pages, {count} queries, {clients} clients; medians of {rounds}\n")
    python_rate, python_cpu, http_rate, http_cpu = np.array(table[1:]).T
    print("| Side | Queries a second | CPU ms a query |\n|---|--:|--:|")
    print(f"| Python API | {median(python_rate):.0f} | {1000 * median(python_cpu):.2f} |")
    print(f"| HTTP API | {median(http_rate):.0f} | {1000 * median(http_cpu):.2f} |")
    for name, ratios in (("clock", http_rate / python_rate), ("CPU", python_cpu / http_cpu)):
        print(
            f"\nBy {name} time HTTP runs at {median(ratios):.2f} of the Python API's rate "
            f"({min(ratios):.2f} to {max(ratios):.2f})."
        )


@main.command("during-build")
@click.argument("sources", nargs=-1, required=True)
@click.option("--pages", default=200, show_default=True, help="Sampled from the sources.")
@clients_option
def during_build(sources: tuple[str, ...], pages: int, clients: int) -> None:
    """Ask without pause while another process indexes SOURCES, and check every answer."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "index")
        with websim.Index.open(path, create=True) as index:
            index.add(*sources, sample=min(_FIRST_PAGES, pages // 2))
            questions = [
                {"page": page.id, "text_power": text_power, "vis_power": vis_power}
                for page in index.export()
                for text_power, vis_power in _POWERS
            ]
        spawn = multiprocessing.get_context("spawn")
        with served(path) as (port, _), ProcessPoolExecutor(1, spawn) as builder:
            building = builder.submit(witness.build, path, sources, pages, questions)
            exchanges = ask(port, questions, clients, lambda _: not building.done())
            added, states = building.result()
    answered = [each for each in exchanges if each.status == 200]
    errors = len(exchanges) - len(answered)
    wrong = sum(not witness.is_right(each, states) for each in answered)
    waits = np.percentile([1000 * (each.answered - each.sent) for each in exchanges], [50, 99])
    print("| Clients | Pages added | States | Requests | Errors | Wrong | p50 ms | p99 ms |")
    print("|--:" * 8 + "|")
    figures = (clients, added, len(states), len(exchanges), errors, wrong, *waits)
    print("| " + " | ".join(f"{figure:,.0f}" for figure in figures) + " |")
    if errors or wrong:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
