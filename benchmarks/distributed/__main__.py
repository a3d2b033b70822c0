import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

import websim
from benchmarks.corpora import HELD_OUT_SITES, LABELLED, Cache
from benchmarks.distributed.builds import SHARDS, Turn, agreement, take_turn
from benchmarks.distributed.loopback import LoopbackCluster
from benchmarks.distributed.meter import Meter
from benchmarks.distributed.recall import K, recalls, split, stored

WORKERS = 2
_PARTS = ("command", "scheduler", "workers", "rest")
_HEAD = f"| Round | Side | Pages | Failed | Pages a second | {' | '.join(_PARTS)} |\n|---|---|"
_HEAD += "--:|" * (3 + len(_PARTS))
_PATIENT = {"DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "1 day"}  # workers are paused in turns
_CORPORA = {"mixed web": LABELLED, "documentation": tuple(HELD_OUT_SITES)}


@click.group()
def main() -> None:
    """Benchmarks on a Dask scheduler and two workers, which start here on loopback."""


@main.command()
@click.argument("sources", nargs=-1, required=True)
@click.option("--pages", default=1000, show_default=True, help="Sampled from the sources.")
@click.option("--rounds", default=2, show_default=True, help="The sides take turns.")
@click.option("--local", is_flag=True, help="Use `--scheduler local`, started anew in each round.")
@click.option("--kill/--no-kill", default=True, help="Kill a worker during the last round.")
def build(sources: tuple[str, ...], pages: int, rounds: int, local: bool, kill: bool) -> None:
    """A sharded build on Dask, against a plain build in one process: rates, cost and scores."""
    with _cluster(0 if local else WORKERS) as (folder, cluster):
        sides = {"plain": None, "dask": "local" if local else cluster.address}
        turns: dict[str, list[Turn]] = {side: [] for side in sides}
        print(_HEAD)
        for number in range(1, rounds + 1):
            for side in list(sides)[:: 1 if number % 2 else -1]:
                kills = kill and not local and side == "dask" and number == rounds
                turn = take_turn(
                    cluster,
                    folder / side,
                    sources,
                    pages * number // rounds,
                    sides[side],
                    pages // rounds // 2 if kills else None,
                )
                turns[side].append(turn)
                _print_turns(f"{number}{', a worker killed' * kills}", side, [turn])
        rates = {side: _print_turns("all", side, turns[side]) for side in sides}
        print("\nThe last columns are CPU ms a page, and peak MiB in brackets.")
        cpu = {side: sum(turn.meter.cpu_seconds.total() for turn in turns[side]) for side in sides}
        print(
            f"Dask builds at {rates['dask'] / rates['plain']:.2f} of the plain rate by the clock, "
            f"which needs an idle machine, and at {cpu['plain'] / cpu['dask']:.2f} by CPU time."
        )
        print(agreement(folder / "plain", folder / "dask", sides["dask"]))


@main.command()
@click.argument("sources", nargs=-1, required=True)
@click.option("--shards", default=16, show_default=True)
def command(sources: tuple[str, ...], shards: int) -> None:
    """What a page costs the command and the scheduler, of which a cluster has only one.

    Nothing is rendered, since that is the workers' cost alone and many more pages fit in a run.
    """
    print(_HEAD)
    with (
        _cluster(WORKERS) as (folder, cluster),
        Meter(cluster) as meter,
        websim.Index.open(folder / "index", create=True, shards=shards) as index,
    ):
        report = index.add(*sources, render=False, scheduler=cluster.address)
    _print_turns("1", "dask", [Turn(report.added, sum(report.failed.values()), meter)])


@main.command()
@click.argument("indexes", nargs=-1, type=Path)
@click.option("--cache", type=Path, help="Real pages, from `python -m benchmarks.corpora`.")
@click.option("--queries", default=200, show_default=True)
def recall(indexes: tuple[Path, ...], cache: Path | None, queries: int) -> None:
    """Recall over four shards on workers, against the exact scan of a plain index."""
    print(f"| Corpus | Pages | kB a page | M, N | Recall@{K} over {SHARDS} shards |")
    print("|---|--:|--:|---|--:|")
    with _cluster(WORKERS) as (folder, cluster):
        plain_indexes = list(indexes)
        for name, corpora in _CORPORA.items() if cache else ():
            plain_indexes.append(stored(Cache(cache).pages(corpora, any_model=True), folder / name))
        for number, plain in enumerate(plain_indexes):
            sharded = split(plain, folder / f"sharded-{number}")
            with websim.Index.open(sharded) as index:
                size = f"{len(index):,} | {index.info().disk_bytes / len(index) / 1000:.0f}"
            for (m, n), share in recalls(plain, sharded, cluster.address, queries):
                print(f"| {plain.name} | {size} | {m}, {n} | {share:.4f} |", flush=True)


@contextlib.contextmanager
def _cluster(workers: int) -> Iterator[tuple[Path, LoopbackCluster]]:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        LoopbackCluster(Path(folder), _PATIENT) as cluster,
    ):
        cluster.start_workers(workers)
        yield Path(folder), cluster


def _print_turns(name: str, side: str, turns: Sequence[Turn]) -> float:
    pages, failed = sum(turn.pages for turn in turns), sum(turn.failed for turn in turns)
    rate = pages / sum(turn.meter.seconds for turn in turns)
    costs = [
        f"{1000 * sum(turn.meter.cpu_seconds[part] for turn in turns) / pages:.2f} "
        f"({max(turn.meter.peak_bytes[part] for turn in turns) >> 20:,})"
        for part in _PARTS
    ]
    print(
        f"| {name} | {side} | {pages:,} | {failed} | {rate:.2f} | {' | '.join(costs)} |", flush=True
    )
    return rate


if __name__ == "__main__":
    main()
