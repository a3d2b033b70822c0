"""Same topic by text alone: the paper's Table 1."""

import numpy as np

from benchmarks.corpora import html_of, labels
from benchmarks.quality import peers
from benchmarks.quality.measures import r_precision
from benchmarks.quality.report import Inputs, contest, similarities, table
from websim.core.settings import Scoring

_SET = "topics-2017"


def same_topic(inputs: Inputs) -> tuple[list[list[object]], str]:
    rows = labels(inputs.data, _SET)
    topics = np.array([row["topic"] for row in rows])
    pages = [inputs.cache.page(_SET, row["id"]) for row in rows]
    htmls = [html_of(inputs.data / _SET / row["file"]) for row in rows]
    articles = list(map(peers.trafilatura_text, htmls))
    ours = similarities(pages)[0]
    plain = similarities(pages, Scoring(coefficients=(1.0,) * 6))[0]
    others = {
        "all text, TF-IDF": peers.tfidf_similarities(
            [peers.resiliparse_text(h, False) for h in htmls]
        ),
        "trafilatura, TF-IDF": peers.tfidf_similarities(articles),
        "resiliparse, TF-IDF": peers.tfidf_similarities(list(map(peers.resiliparse_text, htmls))),
        "trafilatura, all-MiniLM-L6-v2": peers.embedding_similarities(articles),
    }
    main = contest(
        f"Same topic, `{_SET}`, precision at 9",
        r_precision(ours, topics),
        {name: r_precision(matrix, topics) for name, matrix in others.items()},
    )
    lines = [
        [topic, *(f"{r_precision(m, topics, topics == topic).value:.1%}" for m in (ours, plain))]
        for topic in dict.fromkeys(topics.tolist())
    ]
    lines.append(["all", *(f"{r_precision(m, topics).value:.1%}" for m in (ours, plain))])
    return main, table(["Cluster", "MTF-IDF", "TF-IDF"], lines)
