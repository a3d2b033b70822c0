"""The rows as a web server's configuration."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from websim.core.errors import UsageError
from websim.search.redirects import apache, netlify, nginx
from websim.search.redirects.planning import LeftOut, plan
from websim.search.redirects.rows import Redirect
from websim.search.sides import Sides

Format = Literal["nginx", "apache", "netlify"]
FORMATS = {"nginx": nginx, "apache": apache, "netlify": netlify}


@dataclass(frozen=True)
class Rules:
    """`text` is the file, which redirects `count` old URLs. `left_out` counts the others by why."""

    text: str
    count: int
    left_out: dict[str, int]
    summary: str

    def __str__(self) -> str:
        return self.text


def rules_of(
    rows: Iterable[Redirect], sides: Sides, unchecked: int, format: Format, min_confidence: float
) -> Rules:
    if format not in FORMATS:
        raise UsageError(f"there are no rules for {format!r}; choose from {', '.join(FORMATS)}")
    if not 0 <= min_confidence <= 1:
        raise UsageError(f"the least confidence is {min_confidence}; give a number from 0 to 1")
    server = FORMATS[format]
    planned, counts = plan(rows, sides, min_confidence)
    rules = list(filter(server.can_express, planned))
    counts[LeftOut.INEXPRESSIBLE] += len(planned) - len(rules)
    counts[LeftOut.UNCHECKED] = unchecked
    left_out = {why: counts[why] for why in LeftOut if counts[why]}
    summary = f"Rules for {len(rules):,} of {len(rules) + counts.total():,} old URLs."
    if left_out:
        summary += f" Left out: {'; '.join(f'{n:,} {why.value}' for why, n in left_out.items())}."
    title = f"Permanent redirects from websim, with a confidence of at least {min_confidence:g}."
    comments = [f"# {line}" for line in (title, *server.INSTALL.splitlines(), summary)]
    text = "\n".join([*comments, *server.lines(rules), ""])
    return Rules(text, len(rules), {why.name.lower(): n for why, n in left_out.items()}, summary)
