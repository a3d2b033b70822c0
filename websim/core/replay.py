"""Where a capture opens in the user's own pywb or Wayback."""

import re

from websim.core.errors import UsageError
from websim.core.logins import without_logins
from websim.core.page import Listing, PageInfo

_FIELDS = ("{timestamp}", "{url}")
_EXAMPLE = "http://localhost:8080/crawl/{timestamp}/{url}"


def replay_pattern(text: str) -> str | None:
    """The pattern to store. A collection's address stands for the usual one, and "" for none."""
    if not (text := without_logins(text.strip())):
        return None
    fields = re.findall(r"\{[^{}]*\}|[{}]", text)
    if not re.match(r"https?://[^/{\s]", text, re.IGNORECASE):
        problem = "does not begin with http:// or https:// and a host"
    elif unknown := [field for field in fields if field not in _FIELDS]:
        problem = f"has {unknown[0]}, where only {' and '.join(_FIELDS)} are filled in"
    elif fields and "{url}" not in fields:
        problem = "lacks {url}"
    else:
        return text if fields else f"{text.rstrip('/')}/{'/'.join(_FIELDS)}"
    raise UsageError(f"the replay URL {text!r} {problem}; write it like {_EXAMPLE}")


def replay_url(pattern: str | None, info: PageInfo | Listing) -> str | None:
    """None for a page that has no web address, such as a file."""
    if pattern is None or not info.url.startswith(("http://", "https://")):
        return None
    from urllib.parse import quote

    before = pattern.partition("{url}")[0]
    url = quote(info.url, safe="") if "?" in before or "#" in before else info.url
    timestamp = f"{info.time:%Y%m%d%H%M%S}"
    return pattern.replace("{timestamp}", timestamp).replace("{url}", url)
