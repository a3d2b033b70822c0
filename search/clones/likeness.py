"""From the signs of imitation to one number. None of them depends on the size of the index.

A copy shares its original's words, layout or picture outright. A page that was built anew after a
design shares less of each, so its cues are weighed together. `benchmarks.clones` fits those
weights. The other constants were set on its tuning trial and on the tests' sign-in pages.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

THRESHOLD = 0.45
SUSPICIOUS = 2 / 3  # of the threshold
SAME_LOGO = 0.85
_LOGO_AND_PASSWORD = 0.4  # the likeness of a page that shares no more
_NAMELESS = 0.4  # the most for a design that shows neither its owner's name nor the logo
_LEAST_NAME = 0.1
_OTHER_BRAND = 0.6  # taken off where both the name and the colours are another's
_FEW_WORDS = 8
_MANY_OWN_WORDS = 30


class Cues(NamedTuple):
    """Each lies from 0 to 1. A screenshot has no phrases and no name."""

    look: float
    phrases: float
    name: float
    logo: float
    picture: float
    color: float

    def terms(self) -> tuple[float, ...]:
        """What names the owner counts for more on a page that also looks like theirs."""
        of_owner = self.phrases**0.5, self.name**2, min(max(self.logo - 0.6, 0) / 0.3, 1)
        both = (self.look * each for each in of_owner)
        return self.look, self.picture, self.color, *of_owner, *both, 1.0


# For each of `Cues.terms`; their sum is the log-odds of the likeness.
PAGE_WEIGHTS = (2.96, 0.62, 1.66, 3.04, 3.0, 0.35, 2.7, 2.0, 0.95, -4.1)
SCREENSHOT_WEIGHTS = (6.53, 2.48, 0.13, 0.0, 0.0, 1.87, 0.0, 0.0, 2.47, -7.42)


@dataclass(frozen=True)
class Signs:
    """A suspect against one protected page. Shares and similarities lie from 0 to 1."""

    wording: float  # the share of the original's own wording that the suspect repeats
    name: float  # the same for the words of its title
    vis_sim: float
    layout_distance: float
    picture_sim: float
    same_color: float
    shown_words: int  # how many words the suspect shows as text
    own_words: float  # about how many of them the original lacks
    pictured: bool  # images cover much of the suspect
    cues: Cues | None = None  # None for an original without a look
    weights: tuple[float, ...] = PAGE_WEIGHTS
    backdrop: float = 0.0  # how like the original is what lies behind the suspect's dialog
    asks_for_password: bool = False
    # For an original without a look: the share of the suspect's own wording that it has too.
    wording_back: float = 0.0

    @property
    def has_look(self) -> bool:
        return self.cues is not None

    @property
    def likeness(self) -> float:
        return max(self._ways().values())

    @property
    def reason(self) -> str:
        ways = self._ways()
        return max(ways, key=lambda way: ways[way])

    def _ways(self) -> dict[str, float]:
        if self.cues is None:  # a page that quotes the original has words of its own
            return {"same_words": self.wording * math.sqrt(self.wording_back)}
        layout, colors = 1 - self.layout_distance, self.same_color**2
        appearance = 0.35 * self.vis_sim + 0.35 * layout + 0.3 * self.picture_sim
        same_brand = 1 - _OTHER_BRAND * (1 - self.name) ** 2 * (1 - self.same_color)
        # Two sites of one theme share much detail too, so text of its own speaks for a suspect.
        mute = math.exp(-self.shown_words / _FEW_WORDS)
        overlaid = (
            self.pictured * colors * (0.6 + 0.4 * math.exp(-self.own_words / _MANY_OWN_WORDS))
        )
        odds = sum(map(math.prod, zip(self.weights, self.cues.terms(), strict=True)))
        has_logo = self.cues.logo >= SAME_LOGO
        # Two firms may use one sign-in template, each with its own name and colours.
        own_brand = 1 if has_logo else same_brand**2
        named = has_logo or max(self.name, self.cues.name) >= _LEAST_NAME
        return {
            "same_words_and_look": self.wording * same_brand * appearance,
            "same_look": math.sqrt(self.vis_sim * layout * self.picture_sim) * colors,
            "same_picture": self.picture_sim * (mute + (1 - mute) * overlaid),
            "same_design": min(own_brand / (1 + math.exp(-odds)), 1 if named else _NAMELESS),
            "same_backdrop": self.backdrop,
            "same_logo": _LOGO_AND_PASSWORD * (has_logo and self.asks_for_password),
        }
