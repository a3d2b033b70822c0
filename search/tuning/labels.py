"""A user's labels, from a file or from memory, as judgments about indexed pages."""

import functools
import os
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path

from websim.core.errors import UsageError
from websim.indexer.store.reader import Reader
from websim.search.tuning.judgments import Judgments
from websim.search.tuning.judgments_file import read_judgments
from websim.search.tuning.judgments_table import Resolver

Labels = (
    str
    | os.PathLike[str]
    | Mapping[str, Hashable]
    | Iterable[tuple[str, str] | tuple[str, str, float]]
)


def judgments_of(reader: Reader, labels: Labels) -> Judgments:
    if isinstance(labels, str | os.PathLike):
        return read_judgments(Path(labels), resolver(reader, Path(labels)))
    if isinstance(labels, Mapping):
        return Judgments.from_groups((reader.get(page).id, group) for page, group in labels.items())
    pairs = []
    for number, pair in enumerate(labels, 1):
        if isinstance(pair, str) or len(pair) not in (2, 3):
            raise UsageError(
                f"label {number} is {pair!r}; give (page, page) or (page, page, grade)"
            )
        grade = float(pair[2]) if len(pair) == 3 else 1.0
        pairs.append((reader.get(pair[0]).id, reader.get(pair[1]).id, grade))
    return Judgments.from_pairs(pairs, both_ways=True)


def resolver(reader: Reader, labels: Path) -> Resolver:
    """A path in a labels file may start from the working folder, or from the file's own."""

    @functools.cache
    def resolve(name: str) -> str | None:
        info = reader.lookup(name) or reader.lookup(labels.parent / name)
        return info.id if info else None

    return resolve
