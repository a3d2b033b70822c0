"""The signs of a placeholder. It opens by telling the state of its site, and says little else.

Its examples are synthetic, so no sign reads the markup or the URL, where a model would find the
marks of their making.
"""

import math
import re
from itertools import chain

from websim.indexer.kinds.cues import cue_counts, words_of

# The states of a site: out of order, without a user, and fresh from its installation
_STATES = (("absent", "idle", "apology"), ("parked",), ("stock", "working", "seen", "unfilled"))
_SUBJECTS = ("site", "domain", "host", "reader")
_TELLING = ("absent", "idle", "parked", "stock", "working", "seen", "unfilled")
_FILLING = (*_SUBJECTS, "apology")
_SIGNS = (*chain(*_STATES), *_SUBJECTS, "welcome", "moved", "news", "explaining", "cart", "manual")
_HEADLINE_CHARS = 60
_IDENTIFIER = re.compile(r"\w(?:_\w|::\w|\(\))")  # as the title of a manual's page has


def notice_signs(
    places: dict[str, str], cues: dict[str, dict[str, int]], numbers: dict[str, float]
) -> list[float]:
    """From the text and the cues of each place on the page. Empty if it tells no such state."""
    if not any(cues[place][cue] for place in ("title", "h1", "opening") for cue in _TELLING):
        return []
    first = [line for line in places["opening"].split("\n")[:2] if len(line) < _HEADLINE_CHARS]
    headlines = list(map(words_of, (places["title"], places["h1"], *first)))
    counts = list(map(cue_counts, headlines))
    head = {cue: any(own[cue] for own in counts) for cue in _SIGNS}
    found = {cue: head[cue] or cues["opening"][cue] > 0 for cue in _SIGNS}
    states = [sum(found[cue] for cue in state) for state in _STATES]
    # "Under construction" is a notice, and "New school under construction" is news.
    lengths = [
        len(words) - sum(own[cue] for cue in _FILLING)
        for words, own in zip(headlines, counts, strict=True)
        if any(own[cue] for cue in _TELLING)
    ]
    return [
        *head.values(),
        *found.values(),
        *(max(states) > least for least in (1, 2)),
        found["site"] or found["domain"] or found["host"],
        found["parked"] and found["domain"],
        *(min(lengths, default=math.inf) <= most for most in (2, 3, 5)),
        min(cues["labels"]["paging"], 2),
        bool(_IDENTIFIER.search(f"{places['title']} {places['h1']}")),
        numbers["prices"] > 0,
        numbers["passwords"] > 0,
        *(math.log1p(numbers[name]) / 2 for name in ("plain", "prose_blocks", "a")),
    ]
