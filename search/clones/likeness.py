"""From the signs of imitation to one number. None of them depends on the size of the index.

The constants were set on the tuning trial of benchmarks/clones and on the tests' sign-in pages.
"""

import math
from dataclasses import dataclass

THRESHOLD = 0.45  # midway between the likeliest innocent page and the least like clone
_OTHER_BRAND = 0.6  # taken off where both the name and the colours are another's
_FEW_WORDS = 8
_MANY_OWN_WORDS = 30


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

    @property
    def likeness(self) -> float:
        return max(self._ways().values())

    @property
    def reason(self) -> str:
        ways = self._ways()
        return max(ways, key=lambda way: ways[way])

    def _ways(self) -> dict[str, float]:
        layout, colors = 1 - self.layout_distance, self.same_color**2
        appearance = 0.35 * self.vis_sim + 0.35 * layout + 0.3 * self.picture_sim
        same_brand = 1 - _OTHER_BRAND * (1 - self.name) ** 2 * (1 - self.same_color)
        # Two sites of one theme share much detail too, so text of its own speaks for a suspect.
        mute = math.exp(-self.shown_words / _FEW_WORDS)
        overlaid = (
            self.pictured * colors * (0.6 + 0.4 * math.exp(-self.own_words / _MANY_OWN_WORDS))
        )
        return {
            "same_words_and_look": self.wording * same_brand * appearance,
            "same_look": math.sqrt(self.vis_sim * layout * self.picture_sim) * colors,
            "same_picture": self.picture_sim * (mute + (1 - mute) * overlaid),
        }
