"""Where the pages of a rebuilt site went.

    python -m benchmarks.redirects fit|held-out --sources SOURCES --debian DEBIAN --data DATA \\
        --cache CACHE
    python -m benchmarks.redirects labelled OLD NEW LABELS
    python -m benchmarks.redirects scale INDEX PAGES [--moved N]

`fit` writes the shipped model, from synthetic moves of real sites. `held-out` judges each family
of those sites by a model that was fitted on the others. `labelled` takes two folders, and a CSV
file of old paths and their successors. `scale` gives the pages of an index other URLs.
"""

import argparse
import csv
import json
import resource
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from benchmarks.redirects.fitting import Case, fit
from benchmarks.redirects.measuring import (
    accuracy_table,
    nearest_neighbours,
    reliability_table,
    results_of,
)
from benchmarks.redirects.moves import moves_of
from benchmarks.redirects.sites import sites
from websim.indexer.store.shard import Shard
from websim.indexer.store.store import read_at
from websim.search.answers import OK, Answer
from websim.search.sides import Answered, paired
from websim.search.successors.deciding import SURE, successions
from websim.search.successors.model import WEIGHTS
from websim.two_sources import TwoSources

_MOVES_OF_PAIR, _MOVES_OF_OTHER = 110, 70
_TINY = 10  # old pages


def _cases(options: argparse.Namespace) -> list[Case]:
    return [
        Case.of(move)
        for site in sites(options.sources, options.debian, options.data, options.cache)
        for move in moves_of(site, range(_MOVES_OF_PAIR if site.is_real_pair else _MOVES_OF_OTHER))
    ]


def write_model(options: argparse.Namespace) -> None:
    WEIGHTS.write_text(json.dumps(fit(_cases(options))).replace("], ", "],\n") + "\n")


def held_out(options: argparse.Namespace) -> None:
    cases, groups = _cases(options), defaultdict(list)
    for family in sorted({case.move.site.family for case in cases}):
        model = fit([case for case in cases if case.move.site.family != family])
        for case in (case for case in cases if case.move.site.family == family):
            move, results = case.move, results_of(case, model)
            origin = "real pairs" if move.site.is_real_pair else "single versions"
            is_tiny = len(move.sides.old.pages) <= _TINY
            for name in ("all", origin, move.kind, *["tiny"] * is_tiny, f"site: {family}"):
                groups[name] += results
    print(f"{len(cases):,} moves", accuracy_table(dict(sorted(groups.items()))), sep="\n\n")
    print("\nWith a target:\n", reliability_table(groups["all"], lambda r: r.has_target), sep="\n")
    print("\nWith none:\n", reliability_table(groups["all"], lambda r: ~r.has_target), sep="\n")


def labelled(options: argparse.Namespace) -> None:
    with options.labels.open(encoding="utf-8") as lines:
        right = {old: set(new.split("|")) - {""} for old, new, *_ in list(csv.reader(lines))[1:]}
    sources = TwoSources(options.old, options.new, {"render": options.render})
    with sources.reader() as reader:
        sides = sources.sides
        found = successions(reader, sides, None)
        peer = nearest_neighbours(lambda p: Shard.features(*reader.locate(p.id)), sides, [*right])
    ours = {old: found[old].to if old in found else sides.new.root + old for old in right}
    sure = {
        old: to for old, to in ours.items() if old not in found or found[old].confidence >= SURE
    }
    peers = {old: url for old, (url, _) in zip(right, peer, strict=True)}
    moved = sum(map(bool, right.values()))
    for name, answers in (("websim", ours), ("websim, sure", sure), ("TF-IDF", peers)):
        given = {old: sides.new.address(to) for old, to in answers.items() if to}
        hits = sum(to in right[old] for old, to in given.items())
        false = sum(not right[old] for old in given)
        print(
            f"{name}: {hits} of {moved} successors, {len(given) - hits - false} wrong ones, "
            f"and a target for {false} of the {len(right) - moved} without"
        )


def scale(options: argparse.Namespace) -> None:
    """The new side has the very same pages, so this measures the cost and not the accuracy."""
    with read_at(options.index) as reader:
        old = sorted(reader.infos(), key=lambda page: page.id)[: options.pages]
        new = list(old)
        for number, page in enumerate(old[: options.moved]):
            new[number] = replace(page, url=f"https://new.invalid/?p={number}")
            vars(new[number])["id"] = page.id
        sides = paired(*(Answered("", [[Answer(p.url, 0, OK, p)] for p in s]) for s in (old, new)))
        start = time.process_time()
        found = successions(reader, sides, None)
        seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(old):,} pages, {len(found):,} lacking")
    print(f"{seconds:.1f} CPU seconds, {peak:,.0f} MB at the peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, run in (("fit", write_model), ("held-out", held_out)):
        (command := commands.add_parser(name)).set_defaults(run=run)
        for folder in ("sources", "debian", "data", "cache"):
            command.add_argument(f"--{folder}", type=Path, required=True)
    (command := commands.add_parser("labelled")).set_defaults(run=labelled)
    for name in ("old", "new", "labels"):
        command.add_argument(name, type=Path)
    command.add_argument("--render", action="store_true")
    (command := commands.add_parser("scale")).set_defaults(run=scale)
    command.add_argument("index", type=Path)
    command.add_argument("pages", type=int)
    command.add_argument("--moved", type=int)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
