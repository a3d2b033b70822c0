"""`dedupe`: for every page, keep it or the kept page that it repeats."""

import itertools
import os
from dataclasses import dataclass
from numbers import Real

from websim.core.arguments import Progress
from websim.core.errors import UsageError
from websim.core.filters import Filters
from websim.core.identity import file_path, normal_url
from websim.core.page import PageInfo
from websim.indexer.store.reader import Reader
from websim.search.engine.filtering import passing

OVERLAP = 0.6
_DIGITS = 4


@dataclass(frozen=True)
class Decision:
    """A page to keep, or one to drop, for which `duplicate_of` is the id of a kept page.

    `overlap` is the share of the dropped page's main text that the kept page has too.
    """

    id: str
    url: str
    keep: bool
    duplicate_of: str | None
    overlap: float | None
    duplicate_of_url: str | None
    title: str


def dedupe(
    reader: Reader, overlap: float, filters: Filters, progress: Progress | None
) -> list[Decision]:
    """Each kept page is followed by its duplicates. The largest groups come first."""
    from websim.search.overlap.originals import Originals

    if not isinstance(overlap, Real) or not 0 < overlap <= 1:
        raise UsageError(f"the overlap is {overlap}; give a share above 0, up to 1, such as 0.8")
    infos = passing(reader, filters)
    steps = itertools.count(1)

    def advance() -> None:
        """Each page is read twice, which counts as half a page each time."""
        if progress:
            progress(next(steps) // 2, len(infos))

    originals = Originals(reader, infos, advance)
    groups: dict[int, list[Decision]] = {}
    for page in _by_preference(infos, originals.canonical, originals.words.tolist()):
        info = infos[page]
        if found := originals.find(page, overlap):
            kept, share = infos[found[0]], round(found[1], _DIGITS)
            dropped = Decision(info.id, info.url, False, kept.id, share, kept.url, info.title)
            groups[found[0]].append(dropped)
        else:
            originals.add(page)
            groups[page] = [Decision(info.id, info.url, True, None, None, None, info.title)]
        advance()
    ordered = sorted(groups.values(), key=lambda group: (-len(group), group[0].url, group[0].id))
    return list(itertools.chain.from_iterable(ordered))


def _by_preference(infos: list[PageInfo], canonical: list[str], words: list[int]) -> list[int]:
    """Canonical pages first, then the fullest, then those with the plainest URL.

    A file that is no longer on the disk comes last, so that no real copy is dropped for it.
    """
    named = [url and normal_url(url) for url in canonical]
    by_others = {url for url, info in zip(named, infos, strict=True) if url != info.url}

    def preference(page: int) -> tuple[object, ...]:
        url = infos[page].url
        scheme, _, address = url.partition("://")
        is_lost = url.startswith("file:") and not os.path.exists(file_path(url))  # noqa: PTH110
        standing = is_lost, url not in by_others, url != named[page]
        plainness = "?" in url, len(address), scheme != "https", url
        return *standing, -words[page], *plainness, -infos[page].captured_at

    return sorted(range(len(infos)), key=preference)
