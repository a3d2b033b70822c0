"""Pages as columns: the form in which segments and the tail are scored and filtered."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np
import xxhash
from numpy.typing import NDArray

from websim.core.identity import ID_BYTES, from_micros
from websim.core.page import Listing, PageInfo
from websim.indexer.store.records import Features, site_hash, tag_hash, text_bytes, url_hash
from websim.indexer.store.statistics import TermTable, mtf

NEVER = (1 << 63) - 1
_BETWEEN_NAMES = b"\xff"  # no UTF-8 holds it
_KEPT_LISTINGS = 2048  # the pages that are hits are so again and again


class State(IntEnum):
    LATEST = 0
    EARLIER = 1  # its URL has a later capture, or its file is gone
    REMOVED = 2


@dataclass(frozen=True)
class Entry:
    """One stored page, or one part of it, on its way into columns."""

    serial: int
    state: State
    info: PageInfo
    features: Features
    part: int = 0  # its number in the page


@dataclass(frozen=True)
class Rows:
    # The MTF of the pages' content terms, as a CSR matrix.
    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    mtf: NDArray[np.float32]
    terms: NDArray[np.uint64]  # of each column, ascending

    # One value for each page, in the order of their serial numbers. A part has its page's.
    look: NDArray[np.float16]  # unweighted, so that other weights need no other rows
    serial: NDArray[np.int64]
    id: NDArray[np.bytes_]
    url: NDArray[np.uint64]  # hashed
    site: NDArray[np.uint64]  # hashed
    captured_at: NDArray[np.int64]
    state: NDArray[np.uint8]  # when the rows were made
    image_share: NDArray[np.float32]
    flag_set: NDArray[np.uint32]  # the hash of one of `flag_sets`
    gone_at: NDArray[np.int64]  # or NEVER
    part: NDArray[np.uint16]
    meaning: NDArray[np.float16]  # (pages, size of the encoder's vectors)
    link_names: NDArray[np.uint64]  # (pages, 2)

    # These have a run of values for each page, and the runs' lengths.
    tags: NDArray[np.uint64]  # see `tag_hash`
    tag_counts: NDArray[np.uint32]
    names: NDArray[np.uint8]  # URL, title, site and flags, so that a hit needs no record
    name_lengths: NDArray[np.uint32]
    link_targets: NDArray[np.uint64]
    link_counts: NDArray[np.uint32]

    holders: NDArray[np.int32]  # for each term, k_V among these rows
    flag_sets: NDArray[np.str_]  # each combination of flags that occurs, joined by spaces

    def __len__(self) -> int:
        return len(self.serial)

    @property
    def text(self) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]:
        return self.starts, self.columns, self.mtf

    @property
    def table(self) -> TermTable:
        return TermTable(self.terms, self.holders)

    def flags_by_hash(self) -> dict[int, set[str]]:
        return {_flag_hash(flags): set(flags.split()) for flags in self.flag_sets.tolist()}

    @classmethod
    def of(cls, entries: Sequence[Entry], coefficients: Sequence[float]) -> "Rows":
        infos = [entry.info for entry in entries]
        features = [entry.features for entry in entries]
        state = np.array([entry.state for entry in entries], np.uint8)
        flags = [" ".join(sorted({*e.info.flags, *e.features.flags})) for e in entries]

        tags = [[tag_hash(*tag) for tag in tags_of(e.info, e.features)] for e in entries]
        names = [
            _BETWEEN_NAMES.join(map(text_bytes, (i.url, i.title, i.site, " ".join(i.flags))))
            for i in infos
        ]

        weights = mtf(np.concatenate([f.counts.T for f in features], axis=1).T, coefficients)
        content = np.flatnonzero(weights)
        starts = content.searchsorted(np.cumsum([0, *(len(f.terms) for f in features)]))
        terms, columns = np.unique(
            np.concatenate([f.terms for f in features])[content], return_inverse=True
        )
        counted = columns[np.repeat(state == State.LATEST, np.diff(starts))]
        return cls(
            serial=np.array([entry.serial for entry in entries], np.int64),
            id=np.array([bytes.fromhex(info.id) for info in infos], f"S{ID_BYTES}"),
            url=np.array([url_hash(info.url) for info in infos], np.uint64),
            site=np.array([site_hash(info.site) for info in infos], np.uint64),
            captured_at=np.array([info.captured_at for info in infos], np.int64),
            gone_at=np.array([NEVER if i.gone_at is None else i.gone_at for i in infos], np.int64),
            state=state,
            image_share=np.array([f.image_share for f in features], np.float32),
            flag_set=np.array([_flag_hash(names) for names in flags], np.uint32),
            look=np.stack([f.look for f in features]),
            starts=starts.astype(np.int64),
            columns=columns.astype(np.int32),
            mtf=weights[content],
            terms=terms,
            holders=np.bincount(counted, minlength=len(terms)).astype(np.int32),
            flag_sets=np.unique(flags),
            part=np.array([entry.part for entry in entries], np.uint16),
            meaning=np.stack([f.meaning for f in features]),
            link_names=np.array([f.links.names for f in features], np.uint64),
            tags=np.array([tag for own in tags for tag in own], np.uint64),
            tag_counts=np.array([len(own) for own in tags], np.uint32),
            names=np.frombuffer(b"".join(names), np.uint8),
            name_lengths=np.array([len(own) for own in names], np.uint32),
            link_targets=np.concatenate([f.links.targets for f in features]),
            link_counts=np.array([len(f.links.targets) for f in features], np.uint32),
        )

    def beginning_with(self, prefixes: Sequence[str]) -> NDArray[np.bool_]:
        """Which rows have a URL that begins with one of these."""
        starts = self.name_lengths.cumsum(dtype=np.int64) - self.name_lengths
        mask = np.zeros(len(self), np.bool_)
        for prefix in map(text_bytes, prefixes):
            left = np.flatnonzero(self.name_lengths >= len(prefix))
            for place in reversed(range(len(prefix))):  # URLs differ most towards their ends
                left = left[self.names[starts[left] + place] == prefix[place]]
            mask[left] = True
        return mask

    def urls(self, chosen: NDArray[np.bool_]) -> Iterator[str]:
        return (self.listing(row).url for row in np.flatnonzero(chosen).tolist())

    @functools.cached_property
    def listing(self) -> Callable[[int], Listing]:
        """Of a row. Memory views give single values several times faster than NumPy does."""
        starts = np.append([0], self.name_lengths.cumsum(dtype=np.int64)).data
        names, ids, times = self.names.data, self.id.view(np.uint8).data, self.captured_at.data

        @functools.lru_cache(_KEPT_LISTINGS)
        def listing(row: int) -> Listing:
            own = names[starts[row] : starts[row + 1]].tobytes()
            url, title, site, flags = own.split(_BETWEEN_NAMES)
            return Listing(
                ids[row * ID_BYTES : (row + 1) * ID_BYTES].hex(),
                url.decode("utf-8", "surrogatepass"),
                title.decode("utf-8", "surrogatepass"),
                site.decode("utf-8", "surrogatepass"),
                from_micros(times[row]),
                tuple(flags.decode().split()),
            )

        return listing

    def tagged(self, tags: Sequence[int]) -> NDArray[np.bool_]:
        """Which rows have one of these tags."""
        found = np.flatnonzero(np.isin(self.tags, np.array(tags, np.uint64)))
        mask = np.zeros(len(self), np.bool_)
        mask[self.tag_counts.cumsum(dtype=np.int64).searchsorted(found, "right")] = True
        return mask


def tags_of(info: PageInfo, features: Features) -> list[tuple[str, str]]:
    labels = [(f"meta:{key}", value) for key, value in info.meta]
    return [("kind", features.kind), ("language", features.language), *labels]


# Those of several chunks of rows are simply put end to end.
PAGE_COLUMNS = tuple(
    field.name
    for field in fields(Rows)
    if field.name not in ("starts", "columns", "mtf", "terms", "holders", "flag_sets", "look")
)


def gathered(
    rows: NDArray[np.integer],
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
) -> tuple[NDArray[np.int64], NDArray[np.intp], NDArray[np.float32]]:
    """Some ascending rows of a CSR matrix, as a CSR matrix of their own."""
    firsts = starts[rows]
    lengths = starts[rows + 1] - firsts
    own_starts = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(lengths, out=own_starts[1:])
    if not len(rows) or rows[-1] - rows[0] == len(rows) - 1:
        run = slice(firsts[0], firsts[0] + own_starts[-1]) if len(rows) else slice(0)
        return own_starts, columns[run].astype(np.intp), values[run]
    runs = list(map(slice, firsts.tolist(), (firsts + lengths).tolist()))
    own_columns = np.concatenate([columns[run] for run in runs], dtype=np.intp)
    return own_starts, own_columns, np.concatenate([values[run] for run in runs])


def row_sums(values: NDArray[np.floating], starts: NDArray[np.int64]) -> NDArray[np.floating]:
    """The sum of each row of a CSR matrix, 0 for an empty one. `starts` begins at 0."""
    filled = starts[1:] > starts[:-1]
    sums = np.zeros(len(filled), values.dtype)
    sums[filled] = np.add.reduceat(values, starts[:-1][filled])
    return sums


def _flag_hash(flags: str) -> int:
    return xxhash.xxh32_intdigest(flags.encode())
