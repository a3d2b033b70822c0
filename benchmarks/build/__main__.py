from statistics import median

import click

from benchmarks.build.sides import Run, Side, measure

_MIB = 1 << 20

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

    Time counts from the first finished page, since start-up would weigh more on the small build.
    """
    _print_header("Build")
    small, large = (measure("build", sources, size) for size in sizes)
    for name, run in (("small", small), ("large", large)):
        _print_run(name, run, run.steady_seconds)
    time_ratio = (large.steady_seconds / large.pages) / (small.steady_seconds / small.pages)
    print(
        f"\nAt {large.pages:,} pages against {small.pages:,}: "
        f"{large.peak_bytes / small.peak_bytes:.2f} times the peak memory, "
        f"{time_ratio:.2f} times the time per page."
    )


def _rate(run: Run) -> float:
    return run.pages / run.seconds


def _print_header(name: str) -> None:
    print(f"| {name} | Pages | Pages a second | CPU ms a page | Peak MiB |\n|---|--:|--:|--:|--:|")


def _print_run(name: str, run: Run, seconds: float) -> None:
    print(
        f"| {name} | {run.pages:,} | {run.pages / seconds:.2f} "
        f"| {1000 * run.cpu_seconds / run.pages:.0f} | {run.peak_bytes / _MIB:,.0f} |",
        flush=True,
    )


if __name__ == "__main__":
    main()
