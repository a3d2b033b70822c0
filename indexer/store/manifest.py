"""The record that says what a shard consists of. It commits with the pages that it describes."""

import dataclasses
import functools
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.records import encode_json
from websim.indexer.store.statistics import TermTable
from websim.indexer.store.transaction import Transaction

_KEY = b"manifest"


@dataclass(frozen=True)
class SegmentEntry:
    name: str
    end: int  # it holds the serial numbers from the previous segment's end up to this one
    rows: int
    terms: int
    files: dict[str, tuple[int, str]]  # by suffix: bytes and checksum
    amended: int = 0  # rows whose state has changed since it was built
    parts: tuple["SegmentEntry", ...] = ()  # the segments that hold its pages' parts

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "SegmentEntry":
        return cls(**dict[str, Any](fields, parts=tuple(map(cls.of, fields["parts"]))))


@dataclass(frozen=True)
class Manifest:
    next_serial: int = 0
    tail: int = 0  # pages in no segment
    model: str | None = None  # what derived the pages
    segments: tuple[SegmentEntry, ...] = ()

    @property
    def tail_start(self) -> int:
        return self.segments[-1].end if self.segments else 0

    @property
    def entries(self) -> list[SegmentEntry]:
        """Of pages and of parts."""
        return [entry for segment in self.segments for entry in (segment, *segment.parts)]

    @staticmethod
    def read(txn: Transaction) -> "Manifest":
        stored = txn.get("state", _KEY)
        return Manifest() if stored is None else _decoded(stored)

    def write(self, txn: Transaction) -> None:
        txn.put("state", _KEY, encode_json(dataclasses.asdict(self)))


@functools.lru_cache(maxsize=1024)
def _decoded(stored: bytes) -> Manifest:
    fields = json.loads(stored)
    fields["segments"] = tuple(map(SegmentEntry.of, fields["segments"]))
    return Manifest(**fields)


@dataclass(frozen=True)
class Amendments:
    """A segment's tombstones and other changes of state, with what they do to k_V."""

    serials: NDArray[np.int64]
    states: NDArray[np.uint8]
    correction: TermTable
