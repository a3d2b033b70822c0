"""Prints the tables of docs/measurements.md. Pages that the cache lacks are rendered first.

python -m benchmarks.quality --data DATA --debian DEBIAN --cache CACHE
"""

import argparse
from pathlib import Path

from benchmarks import corpora
from benchmarks.quality import (
    appearance,
    blocks,
    by_kind,
    chance,
    kinds,
    links,
    looks,
    meaning,
    own_content,
    parts,
    poured,
    teasers,
    topics,
)
from benchmarks.quality.report import Inputs, table
from websim.core.settings import Limits
from websim.indexer.rendering.renderer import Renderer

PARTS = {
    "blocks": ("Block classes", blocks.block_classes),
    "text": ("", lambda inputs: (blocks.main_text(inputs), "")),
    "content": ("The content areas of manuals", own_content.content_areas),
    "topics": ("The paper's Table 1: text alone", topics.same_topic),
    "looks": ("The paper's Table 2: look alone", looks.same_site),
    "poured": ("The paper's Table 3: the product", poured.same_topic_and_site),
    "appearance": ("Looks alike", appearance.looks_alike),
    "teasers": ("Unrelated articles of one site", teasers.unrelated_articles),
    "chance": ("Weak hits", chance.weak_hits),
    "links": ("Links", links.same_type),
    "parts": ("Parts", parts.forms_and_cards),
    "kinds": ("Kinds of page", kinds.page_kinds),
    "auto": ("M and N by kind", by_kind.mixed_sets),
    "meaning": ("Meaning", meaning.translations_and_topics),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "debian", "cache"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    cache = corpora.Cache(options.cache)
    rows, details = [], []
    with Renderer(limits=Limits(seconds=300)) as renderer:
        for name in corpora.LABELLED:
            corpora.render_labelled(cache, renderer, options.data, name)
        for site in corpora.HELD_OUT_SITES:
            corpora.render_site(cache, renderer, options.debian, site, corpora.SAMPLE)
        for title, run in map(PARTS.__getitem__, options.only):
            found, detail = run(Inputs(options.data, options.debian, cache, renderer))
            rows += found
            details += [f"### {title}\n\n{detail}"] if detail else []
    print(
        table(["Measure", "Pages", "Method", "Result", "websim's lead"], rows), *details, sep="\n\n"
    )


if __name__ == "__main__":
    main()
