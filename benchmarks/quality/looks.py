"""Same site by look alone, before and after the markup is rewritten: the paper's Table 2."""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.corpora import (
    HELD_OUT_SITES,
    SAMPLE,
    labelled_capture,
    labels,
    saved_capture,
    site_files,
)
from benchmarks.quality import peers
from benchmarks.quality.measures import Rows, r_precision
from benchmarks.quality.report import Inputs, contest, similarities, table
from benchmarks.rewriting import rewritten
from websim.core.capture import Capture
from websim.core.page import Page
from websim.search.engine.presets import named_preset

_NEWS = "news-2023"


@dataclass(frozen=True)
class Member:
    corpus: str
    key: str
    group: str
    held_out: bool
    read: Callable[[], Capture]


def documentation(inputs: Inputs, sites: Iterable[str]) -> list[Member]:
    root = inputs.debian / "usr" / "share"
    return [
        Member(site, key, site, site in HELD_OUT_SITES, partial(saved_capture, root, key, site))
        for site in sites
        for key in site_files(inputs.debian, site)[:SAMPLE]
    ]


def styled_news(inputs: Inputs) -> list[Member]:
    read = partial(labelled_capture, inputs.data, _NEWS)
    return [
        Member(_NEWS, row["id"], row["family"], row["split"] == "test", partial(read, row))
        for row in labels(inputs.data, _NEWS)
        if row["likely_styled"]
    ]


def pages_of(inputs: Inputs, members: list[Member]) -> list[Page | None]:
    return [inputs.cache.page(member.corpus, member.key) for member in members]


def _rewritten(member: Member) -> Capture:
    return rewritten(member.read(), zlib.crc32(member.key.encode()))


def _classes(captures: Iterable[Capture]) -> Rows:
    return peers.class_similarities([capture.opener.open().html for capture in captures])


def same_site(inputs: Inputs) -> tuple[list[list[object]], str]:
    rows, lines, same_pictures = [], [], 0
    sets = {
        "documentation sites": documentation(inputs, HELD_OUT_SITES),
        f"styled `{_NEWS}`": styled_news(inputs),
    }
    for name, members in sets.items():
        groups = np.array([member.group for member in members])
        asks = np.array([member.held_out for member in members])
        pages = pages_of(inputs, members)
        reads = {member.key: partial(_rewritten, member) for member in members}
        inputs.cache.render(inputs.renderer, "rewritten", reads)
        twins = [inputs.cache.page("rewritten", member.key) for member in members]
        same_pictures += sum(
            bool(a and b and a.rendering.screenshot == b.rendering.screenshot)
            for a, b in zip(pages, twins, strict=True)
        )
        look, paper = similarities(pages)[1], similarities(pages, named_preset("paper"))[1]
        pictures = [page.rendering.screenshot if page else peers.BLANK for page in pages]
        score = partial(r_precision, groups=groups, queries=asks)
        rows += contest(
            f"Same site by look, {name}, R-precision",
            score(look),
            {
                "websim, the paper's attributes": score(paper),
                "pHash": score(peers.phash_similarities(pictures)),
                "html-similarity": score(_classes(member.read() for member in members)),
            },
        )
        rows += contest(
            "The same with tags and classes rewritten",
            score(similarities(twins)[1]),
            {
                "websim, not rewritten": score(look),
                "html-similarity": score(_classes(map(_rewritten, members))),
            },
        )
        if asks.all():
            lines += [
                [
                    site,
                    *(f"{r_precision(m, groups, groups == site).value:.1%}" for m in (look, paper)),
                ]
                for site in dict.fromkeys(groups.tolist())
            ]
            whole = np.array(["/search/" not in member.key for member in members])
            kept = r_precision(look[np.ix_(whole, whole)], groups[whole])
            rows += contest("Not rewritten, without the fragments of search boxes", kept, {})
        else:
            sites = [page.info.site if page else None for page in pages]
            rows += contest("Not rewritten, grouped by site", r_precision(look, sites, asks), {})
            rows += contest("Not rewritten, training families too", r_precision(look, groups), {})
    total = sum(map(len, sets.values()))
    note = f"Rewriting left {same_pictures} of {total} screenshots the same to the byte."
    return rows, table(
        ["Cluster", "websim's look", "The paper's attributes"], lines
    ) + f"\n\n{note}"
