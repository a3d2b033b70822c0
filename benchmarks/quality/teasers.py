"""Whether teasers make unrelated articles of one site alike."""

from itertools import combinations

import numpy as np

from benchmarks.corpora import labels
from benchmarks.quality import peers
from benchmarks.quality.report import Inputs, similarities, table

_UNRELATED = 0.05  # the TF-IDF cosine of the gold texts


def unrelated_articles(inputs: Inputs) -> tuple[list[list[object]], str]:
    rows = labels(inputs.data, "news-2023")
    text, _ = similarities([inputs.cache.page("news-2023", row["id"]) for row in rows])
    gold = peers.tfidf_similarities([row["text"] or "" for row in rows])
    pairs = [
        (a, b)
        for a, b in combinations(range(len(rows)), 2)
        if rows[a]["site"] == rows[b]["site"] and gold[a, b] < _UNRELATED
    ]
    lines = []
    for name, splits in (("All", ("train", "test")), ("Held-out sites", ("test",))):
        sims = np.array([text[a, b] for a, b in pairs if rows[a]["split"] in splits])
        lines.append(
            [name, len(sims), (sims > 0.15).sum(), (sims > 0.3).sum(), f"{sims.max():.2f}"]
        )
    header = ["Pairs of `news-2023`", "Count", "Text_Sim above 0.15", "Above 0.3", "Highest"]
    return [], table(header, lines)
