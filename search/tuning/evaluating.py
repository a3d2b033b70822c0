"""`bench recall --labels`: how well the hits meet a user's judgments."""

import os
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from websim.core.arguments import Name, Progress
from websim.indexer.store.reader import Reader
from websim.search.engine.exponents import Exponents
from websim.search.engine.search import search
from websim.search.tuning.labels import Labels, judgments_of


@dataclass(frozen=True)
class Evaluation:
    """Means at k over the labelled pages that have a similar page. Unjudged hits count as wrong."""

    queries: int
    k: int
    precision: float
    recall: float
    ndcg: float


def evaluate(
    reader: Reader,
    labels: Labels,
    exponents: Exponents,
    run: Name | None,
    qrels: Name | None,
    progress: Progress | None,
) -> Evaluation:
    judgments = judgments_of(reader, labels)
    queries = judgments.queries()
    if qrels is not None:  # under the ids that the run file uses, for trec_eval
        with Path(qrels).open("w", encoding="ascii") as file:
            for query in queries:
                for page, grade in judgments.grades[query].items():
                    if page != query:
                        file.write(f"{query} 0 {page} {grade:g}\n")

    measures = []
    with Path(run or os.devnull).open("w", encoding="ascii") as file:
        for done, query in enumerate(queries, 1):
            options = exponents.for_page(reader.get(query))
            hits = search(reader, query, options).hits
            measures.append(judgments.measure(query, [hit.info.id for hit in hits], options.k))
            for rank, hit in enumerate(hits, 1):
                file.write(f"{query} Q0 {hit.info.id} {rank} {hit.score:.9g} websim\n")
            if progress:
                progress(done, len(queries))
    return Evaluation(len(queries), exponents.options.k, *map(fmean, zip(*measures, strict=True)))
