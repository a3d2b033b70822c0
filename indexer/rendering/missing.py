"""What a page asked for and did not get, and whether content was among it."""

import re
from collections.abc import Mapping

from websim.core.boxes import BoxModel, Missing
from websim.core.identity import site_of
from websim.indexer.rendering import verdicts

FILE_ORIGIN = re.compile(r"http://[0-9a-f]+\.invalid(?=/)")  # a file is shown at such an address
_KINDS = {"XHR": "data", "Fetch": "data", "Script": "script", "Document": "frame"}
_FOR_CONTENT = ("data", "script", "frame", "stylesheet")
_TRACKING = re.compile(
    r"analytic|beacon|collect\b|track|telemetr|metric|pixel|sentry|gtag|\b(ads?|logs?|events?|rum"
    r"|stats?|ping|count(er)?|consent|session|user|me|cart|token)\b",
    re.IGNORECASE,
)
_FONTS = re.compile(r"(?<![a-z])(?:web|icon)?(?:font|icon|glyph)", re.IGNORECASE)
_MOST_LISTED, _LONGEST_URL = 50, 300


def missing_requests(failed: Mapping[tuple[str, str], str]) -> Missing:
    rows = [(url, _KINDS.get(kind, kind.lower()), method) for (method, url), kind in failed.items()]
    rows.sort(key=lambda row: ((*_FOR_CONTENT, row[1]).index(row[1]), row))
    missing = Missing()
    for url, kind, method in rows[:_MOST_LISTED]:
        missing.url.append(FILE_ORIGIN.sub("", url)[:_LONGEST_URL])
        missing.kind.append(kind)
        missing.method.append(method)
    return missing


def lacks_a_stylesheet(failed: Mapping[tuple[str, str], str], address: str) -> bool:
    """One that only declares fonts or icons leaves the design as it is."""
    own = site_of(address) or ""
    sheets = (url.partition("?")[0] for (_, url), kind in failed.items() if kind == "Stylesheet")
    return any(not _FONTS.search(url.replace(own, "")) for url in sheets)


def is_incomplete(model: BoxModel, address: str) -> bool:
    """Data of the page's own site counts always, and other requests where the page shows little."""
    is_thin, is_empty = verdicts.is_thin(model), verdicts.is_shell(model)
    for url, kind in zip(model.missing.url, model.missing.kind, strict=True):
        if _TRACKING.search(url.partition("?")[0]):
            continue
        if kind == "data" and (is_thin or site_of(url) in (None, site_of(address))):
            return True
        if kind in ("script", "frame") and is_thin and is_empty:
            return True
    return False
