"""python -m benchmarks.clones --data DATA --debian DEBIAN --cache CACHE --clones CLONES

CLONES is a second cache, which the synthetic clones are rendered into once.
"""

import argparse
import io
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import imagehash
import numpy as np
from html_similarity.style_similarity import get_classes, jaccard_similarity
from PIL import Image

from benchmarks.clones.disguises import HELD_OUT
from benchmarks.clones.pages import Real, Trial, clone_capture, render_clones, trials
from benchmarks.corpora import Cache
from websim.core.capture import Capture
from websim.core.page import Page
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.search.clones.likeness import THRESHOLD
from websim.search.clones.watchlist import Watchlist

FALSE_ALARMS = 0.001
METHODS = ("websim", "pHash", "html-similarity")
INNOCENT = "innocent"


@dataclass(frozen=True)
class Outcome:
    kind: str
    url: str
    scores: tuple[float, ...]  # of each method's best protected page
    right: tuple[bool, ...]  # whether that page is the original


class Judges:
    def __init__(self, protected: list[tuple[Page, Capture]], store: Store) -> None:
        with Writer(store) as writer:
            writer.add([page for page, _ in protected])
        self.seconds = 0.0
        self._urls = [page.info.url for page, _ in protected]
        self._watchlist = Watchlist(store.reader(), store)
        self._hashes = np.array([_phash(page) for page, _ in protected])
        self._classes = [_classes(capture) for _, capture in protected]

    def judge(self, kind: str, page: Page, capture: Capture, original: str | None) -> Outcome:
        start = time.process_time()
        finding = self._watchlist.likeliest(page)
        self.seconds += time.process_time() - start
        classes = _classes(capture)
        by_hash = (self._hashes == _phash(page)).mean(axis=1)
        # Two pages with no class at all would count as equal.
        by_class = [jaccard_similarity(classes, theirs) * bool(classes) for theirs in self._classes]
        picks = [
            finding.original.page.info.url,
            *(self._urls[np.argmax(s)] for s in (by_hash, by_class)),
        ]
        scores = finding.signs.likeness, max(by_hash), max(by_class)
        return Outcome(kind, page.info.url, scores, tuple(url == original for url in picks))


def _phash(page: Page) -> np.ndarray:
    return imagehash.phash(Image.open(io.BytesIO(page.rendering.screenshot))).hash.ravel()


def _classes(capture: Capture) -> set[str]:
    return get_classes(capture.opener.open().html)


def outcomes(trial: Trial, options: argparse.Namespace, folder: Path) -> Iterator[Outcome]:
    cache, clones = Cache(options.cache), Cache(options.clones)
    places = options.data, options.debian
    render_clones(trial, cache, clones, *places)

    def real(page: Real) -> tuple[Page, Capture]:
        return cache.page(page.corpus, page.key), page.capture(*places)

    with Store.open(folder / "index", create=True) as store:
        judges = Judges([real(page) for page in trial.protected], store)
        for kind, page in trial.clones():
            if (clone := clones.page(kind, page.key)) is None:
                yield Outcome(kind, page.key, (0.0,) * len(METHODS), (False,) * len(METHODS))
                continue
            original = cache.rendering(page.corpus, page.key)[0].url
            yield judges.judge(kind, clone, clone_capture(kind, page, cache, *places), original)
        for page in trial.innocent:
            yield judges.judge(INNOCENT, *real(page), None)
    count = len(trial.innocent) + len(list(trial.clones()))
    print(f"websim took {1000 * judges.seconds / count:.0f} ms of CPU for each rendered suspect")


def report(found: list[Outcome]) -> None:
    """Each peer gets the threshold that is best for it on these very pages."""
    kinds = np.array([outcome.kind for outcome in found])
    scores, right = np.array([o.scores for o in found]), np.array([o.right for o in found])
    innocent = np.sort(scores[kinds == INNOCENT], axis=0)
    thresholds = np.nextafter(innocent[-int(FALSE_ALARMS * len(innocent)) - 1], 2)
    thresholds[0] = THRESHOLD
    alarms = scores >= thresholds

    def row(name: str, chosen: np.ndarray, counted: np.ndarray) -> None:
        shares = " | ".join(f"{share:.2%}" for share in counted[chosen].mean(axis=0))
        print(f"| {name} | {chosen.sum():,} | {shares} |")

    print(f"| | Pages | {' | '.join(METHODS)} |\n" + "|---" * 5 + "|")
    for kind in dict.fromkeys(kinds[kinds != INNOCENT]):
        row(kind + " (held out)" * (kind in HELD_OUT), kinds == kind, alarms & right)
    row("All clones", kinds != INNOCENT, alarms & right)
    row("False alarms", kinds == INNOCENT, alarms)
    print("thresholds:", thresholds.round(3), "likeliest innocents:", innocent[-5:, 0].round(2))
    for outcome, alarm in zip(found, alarms[:, 0], strict=True):
        if (alarm and outcome.kind == INNOCENT) or not (
            outcome.kind == INNOCENT or (alarm and outcome.right[0])
        ):
            print(f"wrong: {outcome.kind} {outcome.url} {outcome.scores[0]:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("--data", "--debian", "--cache", "--clones"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--trial", choices=("held out", "tuning"), default="held out")
    options = parser.parse_args()
    trial = trials(Cache(options.cache), options.data, options.debian)[options.trial]
    print(f"{len(trial.protected)} pages are protected", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        report(list(outcomes(trial, options, Path(folder))))


if __name__ == "__main__":
    main()
