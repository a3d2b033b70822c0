"""Which of several copies to keep."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from websim.core.identity import file_path
from websim.core.page import PageInfo
from websim.indexer.sources.content import GONE
from websim.indexer.sources.selection import matches
from websim.indexer.store.reader import Reader
from websim.indexer.vectors.languages import function_words
from websim.search.answers import answers_of
from websim.search.duplicates.copies import Facts

# As in /de/, /pt-BR/, de.example.org, page.de.html and ?lang=de.
_LANGUAGE_TAG = re.compile(r"(?<=[/.=])([a-z]{2})(?:[-_][a-zA-Z]{2,4})?(?=[/.&]|$)")


class Preference(NamedTuple):
    """The smaller is the better page to keep. Between the two, the fuller text counts."""

    standing: tuple[bool, int, bool, bool]  # by what the server, the user and the pages say
    address: tuple[object, ...]


def preferences(
    reader: Reader, infos: Sequence[PageInfo], facts: Sequence[Facts], prefer: Sequence[str]
) -> Iterator[Preference]:
    pages = list(zip(infos, facts, strict=True))
    by_others = {own.canonical for info, own in pages if own.canonical != info.url}
    for info, own in pages:
        url = info.url
        pattern = next((at for at, each in enumerate(prefer) if matches(each, url)), len(prefer))
        standing = _is_dead(reader, info), pattern, url not in by_others, url != own.canonical
        yield Preference(standing, _by_address(info, own.language))


def _by_address(info: PageInfo, language: str) -> tuple[object, ...]:
    """Among equal copies: a URL that fits the language, then the plainest."""
    scheme, _, address = info.url.partition("://")
    tags = _LANGUAGE_TAG.findall(f"/{address}".replace(info.site, "site", 1))
    fits = language in tags
    misleads = not fits and any(map(function_words, tags))  # /js/ names no language
    plainness = "?" in address, not fits, len(address), scheme != "https", address
    return misleads, *plainness, -info.captured_at


def _is_dead(reader: Reader, info: PageInfo) -> bool:
    """Whether its URL last answered "not found" or with a redirect, or its file is gone."""
    url = info.url
    if url.startswith("file:"):
        return not os.path.exists(file_path(url))  # noqa: PTH110
    problems, target = list(reader.catalog.problems(url)), reader.catalog.alias(url)
    if not (problems or target):
        return False
    # A live page's failure has no time, and is forgotten at its next capture.
    if any(p.captured_at is None and (p.status in GONE or p.target) for p in problems):
        return True
    last = [each for each in answers_of(reader.captures(url), problems) if each.is_conclusive][-1]
    landing = reader.find(target) if target else None
    return last.page is None or (landing is not None and landing.captured_at > last.at)
