"""The factors of the score. A new one needs a `Factor` here, and a line in FACTORS."""

from collections.abc import Callable

from websim.indexer.store.collection import Collection
from websim.search.engine.factors.factor import Factor
from websim.search.engine.factors.look import LookFactor
from websim.search.engine.factors.meaning import MeaningFactor
from websim.search.engine.factors.text import TextFactor


def _link_factor(collection: Collection) -> Factor:
    from websim.search.engine.factors.link import LinkFactor  # SciPy is slow to import

    return LinkFactor(collection)


# A name gives the argument `NAME_power` and the key `NAME_sim`.
FACTORS: dict[str, Callable[[Collection], Factor]] = {
    "text": TextFactor,
    "vis": LookFactor,
    "link": _link_factor,
    "meaning": MeaningFactor,
}
