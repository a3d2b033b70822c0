"""Where the server itself sends the visitors of a lacking page, and how far to believe it."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from websim.core.addresses import address_of
from websim.search.answers import TEMPORARY
from websim.search.sides import Sides
from websim.search.successors.profiles import path_of

_HOME = re.compile(r"[^/?]+(?:/[a-z]{2}(?:-\w\w)?)?")  # an address, perhaps with a language
_LANDING = 3  # old pages that lead to one; from so many, it may be where all dead URLs go


class Redirect(NamedTuple):
    """The target's chance is raised to `least`, and its odds are multiplied by `factor`."""

    url: str
    least: float
    factor: float

    @property
    def is_soft_404(self) -> bool:
        """Only the pages themselves can then show that the target is a successor."""
        return not self.least


# Set by judgement, since the fitted pairs have no server. With nothing else for or against it,
# the only redirect to a new URL gets 0.95, and a temporary one or one to a kept or shared URL 0.67.
_ONLY, _SHARED, _TO_LANDING, _TO_HOME = (0.02, 31.0), (0.02, 10.0), (0.0, 3.0), (0.0, 1.0)


def redirects_of(sides: Sides, lacking: Iterable[str]) -> dict[str, Redirect]:
    """By address. Those that loop or end at an error are left out."""
    ends, places = {}, {}
    for address in lacking:
        page, answer = sides.old.pages[address], sides.new.answers.get(address)
        if answer and answer.target:
            url = sides.new.end_of(answer.target)
            end = sides.new.answers.get(sides.new.address(url))
            if end is None or end.page or not end.is_conclusive:
                # An error or sign-in page may name in its query the URL that was asked for.
                start, _, query = url.partition("?")
                is_echo = f"/{path_of(sides.old, page)}" in unquote(query)
                ends[address], places[address] = url, address_of(start if is_echo else url)
    sources, found = Counter(places.values()), {}
    for address, url in ends.items():
        place = places[address]
        if _HOME.fullmatch(place):
            was_home = _HOME.fullmatch(address_of(sides.old.pages[address].url))
            trust = _ONLY if was_home else _TO_HOME
        elif sources[place] >= _LANDING:
            trust = _TO_LANDING
        else:
            is_shared = sources[place] > 1 or sides.new.address(url) in sides.old.pages
            is_temporary = sides.new.answers[address].status in TEMPORARY
            trust = _SHARED if is_shared or is_temporary else _ONLY
        found[address] = Redirect(url, *trust)
    return found
