"""What differs from one visit to the next and says nothing: stamps, counters and tokens.

A phrase is noise only if it stands alone, between separators. "Results will be published on 5 May"
and "The museum had 12,000 visits" are statements.
"""

import contextlib
import re
from datetime import date, datetime, timedelta

from websim.core.addresses import RANDOM, without_tracking
from websim.search.changes.phrases import phrase
from websim.search.overlap.wording import DATE

_LONGEST_LINE = 400  # characters
_DIGITS = re.compile(r"\d+")
_MONTHS = (  # how their names begin
    *("jan|ene|gen|янв", "f[eé]|фев", "m[aä]r|мар", "a[pbv]r|апр", "ma[yig]|mei|ма[йя]"),
    *("jui?n|giu|июн", "jui?l|lug|июл", "a[ugo]|авг", "se[pt]|сен", "o[cktu]|окт", "nov|ноя"),
    "d[eéi][cz]|дек",
)
_VISIT = re.compile(
    r"(?:\w*(?:csrf|xsrf|nonce)\w*|x-(?:amz|goog)-[\w-]+|cb|cache_?bust\w*|nocache|rand(?:om)?|rnd|_)=.*"
    rf"|(?:_?(?:authenticity_)?token|sig(?:nature)?)={RANDOM}"
    r"|(?:_?ts?|time|timestamp|expires|v|ver)=\d{10}(?:\d{3})?",
    re.IGNORECASE,
)
_VERSION = re.compile(r"(?:v|ver|version|rev)=.*|[\da-f]{8,}", re.IGNORECASE)
_CLOCK = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?P<seconds>:\d\d)?(?P<pm> ?p)?", re.IGNORECASE
)
_TIME_ZONES, _LAG = timedelta(hours=8), 5  # the second is in minutes


def noise_in(line: str, captured: datetime, names: str = "") -> list[tuple[int, int]]:
    """Where each phrase begins and ends. A date with no label is noise if it is the capture's, or
    if it stands alone and the `names` of its elements call it a stamp."""
    if len(line) > _LONGEST_LINE:
        return []
    if phrase("counter_name").search(names) and phrase("number").fullmatch(line.strip()):
        return [(0, len(line.strip()))]
    found = list(phrase("noise").finditer(line))
    found += phrase("lone_date").finditer(line) if phrase("stamp_name").search(names) else ()
    found = [each for each in found if not _is_ahead(each[0], captured)]
    found += (each for each in phrase("moment").finditer(line) if _is_now(each[0], captured))
    spans: list[tuple[int, int]] = []
    for start, end in (each.span() for each in found):
        if all(end <= other[0] or other[1] <= start for other in spans):
            spans.append((start, end))
    return sorted(spans)


def _readings(text: str) -> set[date]:
    """The days that its first date may mean, since 3/4 is another day in each country."""
    if not (found := DATE.search(text.lower())):
        return set()
    numbers = [int(digits) for digits in _DIGITS.findall(found[0])][:3]
    months = [n for n, name in enumerate(_MONTHS, 1) if re.search(rf"\b(?:{name})", found[0])]
    if months and len(numbers) == 2:
        orders = [(max(numbers), months[-1], min(numbers))]
    elif len(numbers) == 3:
        a, b, c = numbers
        orders = [(a, b, c), (c, b, a), (c, a, b)]
    else:
        return set()
    days = set()
    for year, month, day in orders:
        with contextlib.suppress(ValueError):
            days.add(date(year, month, day))
    return {day for day in days if day.year >= 1900}


def _is_now(text: str, captured: datetime) -> bool:
    """In a near time zone. A wider margin would hide the changes to tonight's meeting."""
    first, last = (captured - _TIME_ZONES).date(), (captured + _TIME_ZONES).date()
    if (clock := _CLOCK.search(text)) and not clock["seconds"]:
        hour = int(clock["hour"]) % 12 + 12 if clock["pm"] else int(clock["hour"])
        minutes = 60 * (hour - captured.hour) + int(clock["minute"]) - captured.minute
        minutes = (minutes + 720) % 1440 - 720
        if abs(minutes) > _TIME_ZONES.seconds / 60 or (minutes + _LAG) % 60 > 2 * _LAG:
            return False
    return any(first <= day <= last for day in _readings(text))


def _is_ahead(text: str, captured: datetime) -> bool:
    """Such as the day on which a book will be published."""
    days = _readings(text)
    return bool(days) and (min(days) - captured.date()).days > 1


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
