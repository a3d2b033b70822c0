"""Which pages may share a template, and which of them wait to be compared with it.

A *group* is the captures of one site and design. Each has a *rank*, a hash of what it says, and a
template is learnt from those of the lowest ranks. So it follows from the pages alone, whatever
their order, and a further page seldom changes it.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from websim.core.page import Derived, PageInfo, group_of
from websim.indexer.store.records import serial_key, url_hash
from websim.indexer.store.transaction import Transaction

_UNKNOWN = 1  # no template's digest
TABLES = ("members", "memberships", "unsettled")
_NUMBER, _PAIR, _TRIPLE = (struct.Struct(f">{count}Q") for count in (1, 2, 3))


class Member(NamedTuple):
    rank: int
    url: int  # hashed
    serial: int


def join(txn: Transaction, serial: int, info: PageInfo, derived: Derived) -> None:
    if derived.design:
        judged_by = _UNKNOWN if derived.judged_by is None else derived.judged_by
        group = group_of(info.site, derived.design)
        key = _TRIPLE.pack(group, derived.rank, serial)
        txn.put("members", key, _NUMBER.pack(url_hash(info.url)))
        txn.put("memberships", serial_key(serial), key[: _PAIR.size], last=True)
        txn.put("unsettled", _PAIR.pack(group, serial), _NUMBER.pack(judged_by))


def leave(txn: Transaction, serial: int) -> None:
    if pair := txn.get("memberships", key := serial_key(serial)):
        txn.delete("members", pair + key)
        txn.delete("memberships", key)
        txn.put("unsettled", pair[: _NUMBER.size] + key, _NUMBER.pack(_UNKNOWN))


def members(txn: Transaction, group: int) -> Iterator[Member]:
    """By rank."""
    for key, url in txn.items("members", _NUMBER.pack(group)):
        _, rank, serial = _TRIPLE.unpack(key)
        yield Member(rank, _NUMBER.unpack(url)[0], serial)


def unsettled_groups(txn: Transaction) -> set[int]:
    return {_PAIR.unpack(key)[0] for key in txn.keys("unsettled")}


def unsettled(txn: Transaction, group: int) -> dict[int, int]:
    """The serial numbers that were added or removed, each with the digest of the template that
    judged the page."""
    found = txn.items("unsettled", _NUMBER.pack(group))
    return {_PAIR.unpack(key)[1]: _NUMBER.unpack(digest)[0] for key, digest in found}


def mark_settled(txn: Transaction, groups: list[int]) -> None:
    for group in groups:
        for serial in unsettled(txn, group):
            txn.delete("unsettled", _PAIR.pack(group, serial))
