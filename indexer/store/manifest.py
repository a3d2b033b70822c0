"""The record that says what a shard consists of. It commits with the pages that it describes."""

import dataclasses
import functools
import json
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.records import encode_json
from websim.indexer.store.settings import Basis
from websim.indexer.store.statistics import TermTable


@dataclass(frozen=True)
class SegmentEntry:
    name: str
    end: int  # it holds the serial numbers from the previous segment's end up to this one
    rows: int
    terms: int
    files: dict[str, tuple[int, str]]  # by suffix: bytes and checksum
    amended: int = 0  # rows whose state has changed since it was built


@dataclass(frozen=True)
class Manifest:
    basis: Basis
    generation: int = 0  # rises with every commit
    next_serial: int = 0
    tail: int = 0  # pages in no segment
    model: str | None = None
    look_size: int = 0
    segments: tuple[SegmentEntry, ...] = ()

    @property
    def tail_start(self) -> int:
        return self.segments[-1].end if self.segments else 0

    def to_bytes(self) -> bytes:
        return encode_json(dataclasses.asdict(self))

    @classmethod
    @functools.lru_cache(maxsize=1024)
    def from_bytes(cls, stored: bytes) -> "Manifest":
        fields = json.loads(stored)
        fields["basis"] = Basis(**{name: tuple(row) for name, row in fields["basis"].items()})
        fields["segments"] = tuple(SegmentEntry(**entry) for entry in fields["segments"])
        return cls(**fields)


@dataclass(frozen=True)
class Amendments:
    """A segment's tombstones and other changes of state, with what they do to k_V."""

    serials: NDArray[np.int64]
    states: NDArray[np.uint8]
    correction: TermTable
