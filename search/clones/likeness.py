"""From the signs of imitation to one number. None of them depends on the size of the index.

A copy shares its original's words, layout or picture outright. A page that was built anew after a
design shares less of each, so its cues are weighed together. `benchmarks.clones.real` fits those
weights. The other constants were set on its pages, and on the tests' sign-in pages.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

THRESHOLD = 0.45
SUSPICIOUS = 2 / 3  # of the threshold
_FOR_A_PERSON = 0.4  # a likeness that is suspicious, and no more
_OTHER_FIRM = 0.25  # what is left of the likeness of a page that has a name of its own
_OTHER_BRAND = 0.6  # taken off where both the title and the colours are another's
_EXACT_LOOK, _EXACT_PICTURE = 0.75, 0.55  # a rebuild by eye seldom comes so near
_OTHER_LOOK = 0.45  # strangers come so near
_FEW_WORDS = 8
_MANY_OWN_WORDS = 30

# What is known of both sides: their markup, their pixels and words, their pixels alone, or few.
Seen = Literal["page", "screenshot", "pixels", "thumbnail"]
# Whose page the suspect says it is. A near name has a word more, which may make it another firm's.
# A nameless page lacks all that tells a sign-in page from the many that look like it, and a
# renamed one has the original's whole text under a name of its own.
Identity = Literal[
    "same_name",
    "same_logo",
    "near_name",
    "unknown",
    "nameless",
    "other_logo",
    "renamed",
    "own_name",
]


class Cues(NamedTuple):
    """Each lies from 0 to 1."""

    look: float
    picture: float
    color: float
    marks: float  # the share of words, icons and small pictures that both show, anywhere
    logo: float
    logo_in_place: float
    phrases: float
    title: float
    brand: float  # 1 if the suspect shows the brand's name as its own; 0.5 if it only has it

    def terms(self) -> tuple[float, ...]:
        """A page about a brand has its name and logo too, so they count as the look agrees."""
        alike = _ramp(self.look, 0.3, 0.6)
        logos = (
            _ramp(self.look, 0.3, 0.5) * _ramp(fit, 0.6, 0.9)
            for fit in (self.logo, self.logo_in_place)
        )
        words = (
            self.phrases**0.5,
            alike * self.title**2,
            alike * (self.brand == 1),
            alike * (self.brand > 0),
        )
        return self.look, self.picture, self.color, self.marks**0.5, *logos, *words, 1.0


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0), 1)


# For each of `Cues.terms`; their sum is the log-odds of the likeness.
WEIGHTS: dict[Seen, tuple[float, ...]] = {
    "page": (1.33, 1.04, 0.97, 1.98, 1.51, 0.25, 2.56, 1.74, 1.25, 1.22, -3.47),
    "screenshot": (1.88, 1.56, 1.02, 2.7, 1.18, 0.38, 3.0, 0.0, 1.8, 1.08, -3.65),
    "thumbnail": (1.48, 1.71, 1.5, 4.38, 1.41, 0.98, 0.0, 0.0, 0.0, 0.0, -3.02),
    "pixels": (3.2, 2.01, 1.3, 4.21, 1.27, 1.15, 0.0, 0.0, 0.0, 0.0, -3.9),
}


@dataclass(frozen=True)
class Signs:
    """A suspect against one protected page. Shares and similarities lie from 0 to 1."""

    wording: float  # the share of the original's own wording that the suspect repeats
    wording_back: float  # the share of the suspect's that the original has
    identity: Identity
    asks_for_secret: bool
    cues: Cues | None = None  # None for an original without a look, as is all below
    seen: Seen = "page"
    vis_sim: float | None = None
    layout_distance: float | None = None  # None for a screenshot
    name: float = 0.0  # as `wording`, for the words of the original's title
    shown_words: int | None = None  # how many words a page shows as text
    own_words: float = 0.0  # about how many of them the original lacks
    pictured: bool = False  # images cover much of the suspect
    weights: tuple[float, ...] = ()  # in place of WEIGHTS

    @property
    def likeness(self) -> float:
        return max(self._ways.values())

    @property
    def reason(self) -> str:
        """The first that is enough, since a copy also has the design."""
        way = max(self._ways, key=lambda way: min(self._ways[way], THRESHOLD))
        is_name_alone = way == "same_design" and self.cues and self.cues.look < _OTHER_LOOK
        return "same_brand" if is_name_alone and self._ways["same_brand"] else way

    @property
    def resemblance(self) -> float:
        """The likeness that it would have, whoever it says it is."""
        return max(self._resemblances().values())

    @property
    def has_words(self) -> bool:
        return self.seen in ("page", "screenshot")

    def rank(self, threshold: float) -> tuple[bool, bool, float]:
        """Among pages of one template or brand, wording, look and colour pick the original."""
        alike = self.wording / 2 + (
            cues.look + cues.color / 2 + cues.marks if (cues := self.cues) else 0
        )
        likeness = self.likeness
        return likeness >= threshold, likeness >= SUSPICIOUS * threshold, likeness + alike / 3

    @cached_property
    def _ways(self) -> dict[str, float]:
        ways = self._resemblances()
        if self.identity == "own_name":
            ways = {way: _OTHER_FIRM * value for way, value in ways.items()}
        elif self.identity in ("near_name", "nameless", "renamed") or self._has_replaced_logo:
            ways = {way: _FOR_A_PERSON * value for way, value in ways.items()}
        asks = _FOR_A_PERSON * self.asks_for_secret
        return ways | {
            "same_brand": asks * (self.identity in ("same_name", "near_name")),
            "same_logo": asks * (self.identity == "same_logo"),
        }

    @property
    def _has_replaced_logo(self) -> bool:
        """Who copies all else exactly has done that on purpose."""
        if self.identity != "other_logo" or (cues := self.cues) is None or cues.brand:
            return False
        return cues.look >= _EXACT_LOOK or cues.picture >= _EXACT_PICTURE

    def _resemblances(self) -> dict[str, float]:
        if (cues := self.cues) is None:  # a page that quotes the original has words of its own
            return {"same_words": self.wording * math.sqrt(self.wording_back)}
        vis_sim, colors = self.vis_sim or 0, cues.color**2
        layout = 0 if self.layout_distance is None else 1 - self.layout_distance
        appearance = 0.35 * vis_sim + 0.35 * layout + 0.3 * cues.picture
        same_brand = 1 - _OTHER_BRAND * (1 - self.name) ** 2 * (1 - cues.color)
        # Two sites of one theme share much detail too, so text of its own speaks for a suspect.
        mute = 0 if self.shown_words is None else math.exp(-self.shown_words / _FEW_WORDS)
        overlaid = (
            self.pictured * colors * (0.6 + 0.4 * math.exp(-self.own_words / _MANY_OWN_WORDS))
        )
        odds = sum(
            map(math.prod, zip(self.weights or WEIGHTS[self.seen], cues.terms(), strict=True))
        )
        tells = max(cues.color, cues.marks**0.25)  # one long edge is detail enough to coincide
        as_picture = cues.picture * (mute * tells + (1 - mute) * overlaid)
        as_boxes = math.sqrt(vis_sim * layout * cues.picture) * colors
        is_picture = self.shown_words is None
        return {
            "same_words_and_look": self.wording * same_brand * appearance,
            "same_picture": 0 if is_picture else as_picture,
            "same_look": as_picture if is_picture else as_boxes,
            "same_design": 1 / (1 + math.exp(-odds)),
        }
