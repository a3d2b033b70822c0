"""A build that notes the right answers after each of its commits, to judge a server's by."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import websim
from benchmarks.server.clients import Exchange, Question

Answer = list[tuple[str, float]]  # each hit's id and score


@dataclass(frozen=True)
class State:
    noted: float  # after its commit, and before the next
    answers: list[Answer]


def build(
    path: Path, sources: Sequence[str], pages: int, questions: Sequence[Question]
) -> tuple[int, list[State]]:
    """The number of pages added, and each state that the index went through."""
    states: dict[str, State] = {}
    with websim.Index.open(path) as index:

        def note(_: object = None) -> None:
            if (version := index.version) not in states:
                hits = (index.similar(**question) for question in questions)
                states[version] = State(
                    time.time(), [[(h.id, h.score) for h in each] for each in hits]
                )

        note()
        report = index.add(*sources, sample=pages, on_page=note)
        note()
    return report.added, list(states.values())


def is_right(exchange: Exchange, states: Sequence[State]) -> bool:
    """Whether it is the answer of a state that held at some time during the request."""
    given = [(hit["id"], hit["score"]) for hit in json.loads(exchange.body)]
    times = [-math.inf, *(state.noted for state in states), math.inf]
    return any(
        _same(given, state.answers[exchange.question])
        for state, earlier, later in zip(states, times, times[2:], strict=False)
        if earlier <= exchange.answered and exchange.sent <= later
    )


def _same(a: Answer, b: Answer) -> bool:
    return len(a) == len(b) and all(
        ours[0] == theirs[0] and math.isclose(ours[1], theirs[1], abs_tol=1e-6)
        for ours, theirs in zip(a, b, strict=True)
    )
