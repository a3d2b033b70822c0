"""Which of several copies to keep."""

import os
import re
from collections.abc import Sequence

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


class Preference:
    """Keys to sort pages by. The smaller is the better page to keep."""

    def __init__(
        self,
        reader: Reader,
        infos: Sequence[PageInfo],
        facts: Sequence[Facts],
        prefer: Sequence[str],
    ) -> None:
        self._infos, self._facts = infos, facts
        pages = list(zip(infos, facts, strict=True))
        by_others = {own.canonical for info, own in pages if own.canonical != info.url}
        self._standing = [
            (
                _is_dead(reader, info),
                next(
                    (at for at, each in enumerate(prefer) if matches(each, info.url)), len(prefer)
                ),
                info.url not in by_others,
                info.url != own.canonical,
            )
            for info, own in pages
        ]

    def by_fullness(self, page: int, length: int) -> tuple[object, ...]:
        return self._standing[page], -length, *self.by_address(page)

    def by_address(self, page: int) -> tuple[object, ...]:
        """Among equal copies: a URL that fits the language, then the plainest."""
        info = self._infos[page]
        scheme, _, address = info.url.partition("://")
        tags = _LANGUAGE_TAG.findall(f"/{address}".replace(info.site, "site", 1))
        fits = self._facts[page].language in tags
        # Two letters may be no language, as in /js/.
        misleads = not fits and any(map(function_words, tags))
        plainness = "?" in address, not fits, len(address), scheme != "https", address
        return self._standing[page], misleads, *plainness, -info.captured_at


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
