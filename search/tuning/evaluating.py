"""`bench recall --labels`: how well the hits meet a user's judgments."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TextIO

from websim.core.arguments import Progress
from websim.core.errors import UsageError
from websim.indexer.store.reader import Reader
from websim.search.engine.exponents import Exponents
from websim.search.engine.search import search
from websim.search.tuning.judgments import Judgments
from websim.search.tuning.labels import Labels, judgments_of

OutFile = str | os.PathLike[str] | None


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
    run: OutFile,
    qrels: OutFile,
    progress: Progress | None,
) -> Evaluation:
    judgments = judgments_of(reader, labels)
    queries = judgments.queries()
    if not queries:
        raise UsageError("the labels call no two pages similar; add pairs, or groups of several")
    if qrels is not None:
        with Path(qrels).open("w", encoding="ascii") as file:
            _write_qrels(file, judgments)

    measures = []
    with contextlib.ExitStack() as stack:
        run_file = run and stack.enter_context(Path(run).open("w", encoding="ascii"))
        for done, query in enumerate(queries, 1):
            options = exponents.for_page(reader.get(query))
            matches = search(reader, query, options).hits
            measures.append(judgments.measure(query, [m.info.id for m in matches], options.k))
            if run_file:
                run_file.writelines(
                    f"{query} Q0 {match.info.id} {rank} {match.score:.9g} websim\n"
                    for rank, match in enumerate(matches, 1)
                )
            if progress:
                progress(done, len(queries))
    return Evaluation(len(queries), exponents.options.k, *map(fmean, zip(*measures, strict=True)))


def _write_qrels(file: TextIO, judgments: Judgments) -> None:
    """The judgments under the ids that the run file uses, for trec_eval."""
    for query in judgments.queries():
        for page, grade in judgments.grades[query].items():
            if page != query:
                file.write(f"{query} 0 {page} {grade:g}\n")
