"""The patterns of phrases.toml."""

import functools
import re
import tomllib
from pathlib import Path

import regex

from websim.search.overlap.wording import DATE


@functools.cache
def phrase(name: str) -> regex.Pattern[str]:
    return regex.compile(_written()[name], regex.IGNORECASE)


@functools.cache
def _written() -> dict[str, str]:
    found = {"date": f"(?:{DATE.pattern})"}
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    for name, alternatives in lists.items():
        found[name] = re.sub(r"<(\w+)>", lambda m: found[m[1]], f"(?:{'|'.join(alternatives)})")
    return found
