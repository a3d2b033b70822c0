"""What a cluster is called: a template by its sites and generator, a topic by its terms."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from urllib.parse import unquote

from websim.core.packing import unpack
from websim.core.page import PageInfo
from websim.indexer.store.reader import Reader
from websim.reports.urls import readable_url

_SAMPLE = 5  # of a cluster's pages are read for its generator
_NAMED_SITES, _NAMED_TERMS = 2, 3
_LONGEST_PIECE = 40  # characters of a site, a generator or a folder in a name
_VERSION = re.compile(r"[ /]v?\d.*", re.IGNORECASE)
_ADVERTISING = re.compile(r"\W+https?://.*| [-–(].*")


@dataclass(frozen=True)
class _Stated:
    """The one field of a `BoxModel` that is needed. Its columns need not be unpacked."""

    generator: str = ""


def generator_of(reader: Reader, members: Sequence[PageInfo]) -> str:
    """What at least half of a sample of the pages state, without its version if they differ."""
    count = min(len(members), _SAMPLE)
    sample = (members[step * len(members) // count] for step in range(count))
    models = filter(None, (reader.box_model(info.id) for info in sample))
    stated = [_printable(unpack(_Stated, own).generator) for own in models]
    programs = [_VERSION.sub("", generator) for generator in stated]
    for program, pages in Counter(filter(None, programs)).most_common(1):
        if 2 * pages >= count:
            versions = {own for own, its in zip(stated, programs, strict=True) if its == program}
            return versions.pop() if len(versions) == 1 else program
    return ""


def topic_name(terms: list[str], typical: PageInfo) -> str:
    return ", ".join(terms[:_NAMED_TERMS]) or typical.title or readable_url(typical.url)


def template_names(clusters: Sequence[Sequence[PageInfo]], generators: Sequence[str]) -> list[str]:
    """Clusters that would share a name are told apart by their folders, or else by a number."""
    names = list(map(_template_name, clusters, generators))
    for namesakes in _namesakes(names):
        folders = [_folder([info.url for info in clusters[at]]) for at in namesakes]
        shared = len(_folder(folders))
        for at, folder in zip(namesakes, folders, strict=True):
            # Folders of different hosts would only repeat the sites.
            if shared > len("https://") and folder[shared:]:
                names[at] += f" · {_cut(_printable(unquote(folder[shared:])))}"
    for namesakes in _namesakes(names):
        for number, at in enumerate(namesakes[1:], 2):
            names[at] += f" ({number})"
    return names


def _template_name(members: Sequence[PageInfo], generator: str) -> str:
    sites = Counter(info.site for info in members)
    name = ", ".join(_cut(site) for site, _ in sites.most_common(_NAMED_SITES))
    if len(sites) > _NAMED_SITES:
        name += f" and {len(sites) - _NAMED_SITES:,} more"
    return " · ".join(filter(None, (name, _cut(_ADVERTISING.sub("", generator)))))


def _namesakes(names: list[str]) -> list[list[int]]:
    places = defaultdict(list)
    for at, name in enumerate(names):
        places[name].append(at)
    return [own for own in places.values() if len(own) > 1]


def _folder(urls: list[str]) -> str:
    """The innermost folder that holds them all."""
    first, last = (url.partition("?")[0].split("/")[:-1] for url in (min(urls), max(urls)))
    shared = takewhile(lambda steps: steps[0] == steps[1], zip(first, last, strict=False))
    return "".join(f"{step}/" for step, _ in shared)


def _printable(text: str) -> str:
    """Among what is dropped are the marks that would turn the text after them around."""
    return "".join(filter(str.isprintable, text))


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_PIECE else f"{text[: _LONGEST_PIECE - 1]}…"
