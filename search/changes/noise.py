"""What differs from one visit to the next and says nothing: stamps, counters and tokens.

A phrase is noise only if it stands alone, between separators. "Results will be published on 5 May"
and "The museum had 12,000 visits" are statements.
"""

import re
from datetime import datetime, timedelta

from websim.core.addresses import without_tracking
from websim.search.changes.phrases import phrase

_LONGEST_LINE = 400  # characters
_DIGITS = re.compile(r"\d+")
_MONTHS = (  # how their names begin
    *("jan|ene|gen|янв", "f[eé]|фев", "m[aä]r|мар", "a[pbv]r|апр", "ma[yig]|mei|ма[йя]"),
    *("jui?n|giu|июн", "jui?l|lug|июл", "a[ugo]|авг", "se[pt]|сен", "o[cktu]|окт", "nov|ноя"),
    "d[eéi][cz]|дек",
)
_VISIT = re.compile(
    r"(?:\w*(?:csrf|xsrf|nonce)\w*|_?(?:authenticity_)?token|sig(?:nature)?|expires|key-pair-id"
    r"|x-(?:amz|goog)-[\w-]+|cb|cache_?bust\w*|nocache|rand(?:om)?|rnd|_)=.*"
    r"|(?:_?ts?|time|timestamp|v|ver)=\d{10}(?:\d{3})?",
    re.IGNORECASE,
)
_VERSION = re.compile(r"(?:v|ver|version|rev|hash)=.*|[\da-f]+", re.IGNORECASE)


def noise_in(line: str, captured: datetime) -> list[tuple[int, int]]:
    """Where it begins and ends. A date with no label is noise if it is that of the capture."""
    if len(line) > _LONGEST_LINE:
        return []
    spans = [found.span() for found in phrase("noise").finditer(line)]
    today = [
        f.span() for f in phrase("lone_date").finditer(line) if _is_day_of(f[0].lower(), captured)
    ]
    return sorted(spans + [a for a in today if all(a[1] <= b[0] or b[1] <= a[0] for b in spans)])


def _is_day_of(text: str, captured: datetime) -> bool:
    """In any time zone."""
    numbers = [int(digits) for digits in _DIGITS.findall(text)]
    for day in (captured + timedelta(hours=hours) for hours in (-12, 0, 14)):
        has_month = re.search(rf"\b(?:{_MONTHS[day.month - 1]})", text) or day.month in numbers
        if has_month and day.day in numbers and day.year in numbers:
            return True
    return False


def without_tokens(url: str, is_picture: bool = False) -> str:
    """Without what a server adds anew for each visit, and for a picture without its version."""
    located, mark, fragment = without_tracking(url).partition("#")
    path, _, query = located.partition("?")
    kept = "&".join(
        each
        for each in query.split("&")
        if not (_VISIT.fullmatch(each) or (is_picture and _VERSION.fullmatch(each)))
    )
    return path + "?" * bool(kept) + kept + mark + fragment
