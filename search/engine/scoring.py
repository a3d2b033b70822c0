"""The score: the product of the factors' similarities, each raised to its power."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from websim.core.errors import UsageError
from websim.core.page import is_wordless
from websim.core.settings import Powers, Scoring
from websim.indexer.store.collection import Collection, Segment, per_collection
from websim.indexer.store.reader import Reader
from websim.search.engine.factors import FACTORS
from websim.search.engine.factors.factor import BLOCK_ROWS, Evidence, Factor, Scorer
from websim.search.engine.factors.look import NEUTRAL_VIS_SIM
from websim.search.engine.factors.text import STAND_IN_POWER, TextFactor
from websim.search.engine.filtering import RowNumbers
from websim.search.engine.query import Query

_SHOWN_SHARES = 12


def score(sims: Mapping[str, ArrayLike], powers: Powers) -> NDArray[np.float64]:
    """A factor that `sims` lacks counts as 1."""
    product = np.ones((), np.float64)
    for name, power in powers.items():
        if name in sims:
            product = product * np.asarray(sims[name], np.float64) ** power
    return product


def nothing_counts() -> UsageError:
    return UsageError(
        "words and unrendered pages have no look to compare; give an M above 0, or index the "
        "pages without --no-render"
    )


@per_collection
def factor(collection: Collection, name: str) -> Factor:
    return FACTORS[name](collection)


def text_factor(collection: Collection) -> TextFactor:
    return cast(TextFactor, factor(collection, "text"))


def scorers(collection: Collection, query: Query, names: Iterable[str]) -> dict[str, Scorer]:
    """For those of the factors that the query has."""
    found = {name: factor(collection, name).scorer(query) for name in dict.fromkeys(names)}
    return {name: scorer for name, scorer in found.items() if scorer}


def shown_scorers(collection: Collection, query: Query, powers: Powers) -> dict[str, Scorer]:
    """For text, look and the factors that count. Raises if the query has none that counts."""
    by_factor = scorers(collection, query, ("text", "vis", *powers))
    if powers.keys().isdisjoint(by_factor):
        raise nothing_counts()
    return by_factor


def scores(
    by_factor: Mapping[str, Scorer], powers: Powers, segment: Segment, rows: RowNumbers
) -> NDArray[np.float64]:
    """Of some rows, by those of the scorers that count."""
    found = np.empty(len(rows))
    for at in range(0, len(rows), BLOCK_ROWS):
        block = rows[at : at + BLOCK_ROWS]
        sims = {
            n: each.similarities(segment, block) for n, each in by_factor.items() if n in powers
        }
        found[at : at + BLOCK_ROWS] = score(sims, powers)
    return found


@dataclass(frozen=True)
class Compared:
    score: float
    evidence: dict[str, Evidence]  # by factor, for those that both sides have

    def sim(self, name: str) -> float | None:
        return self.evidence[name].similarity if name in self.evidence else None

    def shares(self, name: str) -> dict[str, float]:
        """The largest of them. There is one for every trait of the look, and for a few words."""
        shares = self.evidence[name].shares if name in self.evidence else {}
        return dict(islice(shares.items(), None if name == "vis" else _SHOWN_SHARES))


def compare(
    reader: Reader,
    a: Query | str,
    b: Query | str,
    scoring: Scoring | None = None,
    parts: bool = False,
) -> Compared:
    """The score is the one that a search gives. A string is the id or URL of an indexed page."""
    a, b = (_indexed(reader, each) if isinstance(each, str) else each for each in (a, b))
    powers = (scoring or reader.settings.scoring).powers
    by_factor = shown_scorers(reader.collection(scoring, parts), a, powers)
    evidence = {name: found for name, each in by_factor.items() if (found := each.evidence(b))}
    sims = {name: each.similarity for name, each in evidence.items()}
    if a.look is not None and b.look is None:
        sims["vis"] = float(np.float32(NEUTRAL_VIS_SIM))
    if "text" not in sims:
        sims["text"] = sims.get("vis", NEUTRAL_VIS_SIM) ** STAND_IN_POWER
    return Compared(float(score(sims, powers)), evidence)


def _indexed(reader: Reader, name: str) -> Query:
    info = reader.get(name)
    return replace(Query.of(reader.derived(name), info.url), wordless=is_wordless(info))
