import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import mean, median

import click

from benchmarks.build import oversized
from benchmarks.build.sides import Run, Side, measure, watch
from websim.core.settings import MIB

sources_argument = click.argument("sources", nargs=-1, required=True)


@click.group()
def main() -> None:
    """Benchmarks of `websim index`. Each prints a Markdown table."""


@main.command()
@sources_argument
@click.option("--pages", default=500, show_default=True, help="Sampled from the sources.")
@click.option("--rounds", default=3, show_default=True, help="The sides take turns.")
def rate(sources: tuple[str, ...], pages: int, rounds: int) -> None:
    """A whole build, against the same browser only loading, snapshotting and photographing."""
    sides: tuple[Side, Side] = ("bare", "build")
    ratios = []
    _print_header("Side")
    for turn in range(rounds):
        runs = {side: measure(side, sources, pages) for side in sides[:: -1 if turn % 2 else 1]}
        for side, run in runs.items():
            _print_run(side, run, run.seconds)
        ratios.append(_rate(runs["build"]) / _rate(runs["bare"]))
    print(
        f"\nThe build runs at {median(ratios):.2f} of the browser's rate "
        f"(median of {rounds}; {min(ratios):.2f} to {max(ratios):.2f})."
    )


@main.command()
@sources_argument
@click.option("--sizes", type=(int, int), default=(1000, 10_000), show_default=True)
def growth(sources: tuple[str, ...], sizes: tuple[int, int]) -> None:
    """Peak memory and time per page of a large build, against a small sample of the same pages.

    The small build runs before and after the large one, since a machine's speed drifts. Time counts
    from the first finished page, since start-up would weigh more on the small build.
    """

    def build(name: str, pages: int) -> Run:
        run = measure("build", sources, pages)
        _print_run(name, run, run.steady_seconds)
        return run

    _print_header("Build")
    few, many = sizes
    before, large, after = build("small", few), build("large", many), build("small", few)
    memory_ratio = large.peak_bytes / mean((before.peak_bytes, after.peak_bytes))
    time_ratio = _steady_pace(large) / mean((_steady_pace(before), _steady_pace(after)))
    print(
        f"\nAt {large.pages:,} pages against {before.pages:,}: "
        f"{memory_ratio:.2f} times the peak memory, {time_ratio:.2f} times the time per page."
    )


@main.command()
def limits() -> None:
    """An ordinary page and one synthetic input past a limit, against the page alone. Linux only."""
    print("| Input | The report says | Seconds | Times | Peak MiB | Times |")
    print("|---|---|--:|--:|--:|--:|")
    alone = None
    for name in (None, *oversized.INPUTS):
        said, seconds, peak = _capped_build(name)
        alone = alone or (seconds, peak)
        print(
            f"| {name or 'none'} | {said} | {seconds:.1f} | {seconds / alone[0]:.1f} "
            f"| {peak / MIB:,.0f} | {peak / alone[1]:.2f} |",
            flush=True,
        )


def _capped_build(name: str | None) -> tuple[str, float, int]:
    with tempfile.TemporaryDirectory() as pages, tempfile.TemporaryDirectory() as index:
        Path(pages, "ordinary.html").write_text(oversized.PAGE)
        if name:
            oversized.INPUTS[name][0](Path(pages, name))
        started = time.perf_counter()
        command = oversized.capped_build(Path(pages), Path(index))
        done = watch(command, stderr=subprocess.DEVNULL)
        seconds = time.perf_counter() - started
    if not done.output:
        raise click.ClickException(f"{name} stopped the build")
    said = oversized.findings(json.loads(done.output)[0], name) if name else ""
    return said, seconds, done.peak_bytes


def _steady_pace(run: Run) -> float:
    return run.steady_seconds / run.pages


def _rate(run: Run) -> float:
    return run.pages / run.seconds


def _print_header(name: str) -> None:
    print(f"| {name} | Pages | Pages a second | CPU ms a page | Peak MiB |\n|---|--:|--:|--:|--:|")


def _print_run(name: str, run: Run, seconds: float) -> None:
    print(
        f"| {name} | {run.pages:,} | {run.pages / seconds:.2f} "
        f"| {1000 * run.cpu_seconds / run.pages:.0f} | {run.peak_bytes / MIB:,.0f} |",
        flush=True,
    )


if __name__ == "__main__":
    main()
