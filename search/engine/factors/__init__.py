"""The factors of the score. A new one needs a `Factor` here, and a line in FACTORS."""

from websim.search.engine.factors.factor import Factor
from websim.search.engine.factors.link import LinkFactor
from websim.search.engine.factors.look import LookFactor
from websim.search.engine.factors.meaning import MeaningFactor
from websim.search.engine.factors.text import TextFactor

# A name gives the argument `NAME_power` and the key `NAME_sim`.
FACTORS: dict[str, type[Factor]] = {
    "text": TextFactor,
    "vis": LookFactor,
    "link": LinkFactor,
    "meaning": MeaningFactor,
}
