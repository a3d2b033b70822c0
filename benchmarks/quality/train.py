"""Trains the shipped block classifier on the training families of the public sets.

python -m benchmarks.quality.train --data DATA --debian DEBIAN --cache CACHE
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.corpora import Cache
from benchmarks.quality.labelled import documentation_pages, labelled_pages
from websim.indexer.classifier.model import SHIPPED, shipped
from websim.indexer.classifier.training import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--debian", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="made by benchmarks.corpora")
    output = Path(__file__).parents[2] / "indexer" / "classifier" / SHIPPED
    parser.add_argument("--output", type=Path, default=output)
    options = parser.parse_args()
    cache = Cache(options.cache)
    examples = [page.example for page in labelled_pages(cache, options.data, "train")]
    examples += documentation_pages(cache, options.debian)
    print(f"{len(examples)} pages of {len({e.family for e in examples})} families", file=sys.stderr)
    classifier = train(examples, lambda step: print(step, file=sys.stderr))
    # The look's weights and the thresholds of `match` were fitted with this forest.
    options.output.write_bytes(replace(classifier, seen=shipped().seen).to_bytes())


if __name__ == "__main__":
    main()
