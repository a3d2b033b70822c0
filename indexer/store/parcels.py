"""Pages that other machines write into the index's folder, and the shards that they make of them.

LMDB cannot be shared between machines. So a worker writes whole files that nobody else has open:
parcels of finished pages, and then a copy of a shard with its parcels added. Neither counts until
the index's writer renames it, so work that is lost or done twice does no harm.
"""

import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import xxhash

from websim.core.errors import StoreError
from websim.core.packing import pack, unpack
from websim.core.page import Page
from websim.indexer.store import folder, merging, records
from websim.indexer.store.database import Database
from websim.indexer.store.shard import TABLES, Shard
from websim.indexer.store.shard_change import add_pages

_ACCEPTED = ".pages"
_COMMIT_PAGES = 512


@dataclass(frozen=True)
class _Records:
    info: bytes
    features: bytes
    details: bytes
    parts: bytes
    rendering: bytes
    screenshot: bytes


@dataclass(frozen=True)
class _Parcel:
    pages: tuple[_Records, ...]


@dataclass(frozen=True)
class Filled:
    """A copy of a shard that holds its parcels."""

    number: int
    copy: Path


def place_of(index: Path, number: int) -> Path:
    return index / folder.PARCELS / f"{number:03}"


def write(place: Path, pages: Iterable[Page]) -> Path:
    """Returns a draft, whose name ends with its checksum."""
    packed = pack(_Parcel(tuple(map(_encoded, pages))))
    draft = place / f"{uuid.uuid4().hex}-{xxhash.xxh3_64_hexdigest(packed)}.draft"
    with folder.disk_errors(place):
        draft.write_bytes(packed)
        folder.sync(draft)
    return draft


def accept(draft: Path) -> None:
    """From here on its pages reach the index, whatever is lost."""
    with folder.disk_errors(draft):
        draft.rename(draft.with_name(f"{time.time_ns():020}-{draft.stem}{_ACCEPTED}"))


def waiting(index: Path) -> list[int]:
    """The shards that have accepted parcels."""
    places = sorted((index / folder.PARCELS).glob("[0-9]" * 3))
    return [int(place.name) for place in places if any(place.glob(f"*{_ACCEPTED}"))]


def add_to(shard: Shard, place: Path) -> None:
    """Adds the pages that wait in `place`, oldest first."""
    files = sorted(place.glob(f"*{_ACCEPTED}"))
    pages = (page for file in files for page in _read(file))
    while batch := list(islice(pages, _COMMIT_PAGES)):
        add_pages(shard, batch)


def fill(index: Path, number: int, edition: int) -> Filled:
    """The caller holds the index's writer lock, so the shard stands still."""
    place = place_of(index, number)
    copy = place / uuid.uuid4().hex
    with folder.disk_errors(copy):
        shutil.copytree(folder.shard_path(index, number), copy)
    database = Database.open(copy, TABLES)
    try:
        shard = Shard(database, edition)
        add_to(shard, place)
        merging.seal(shard, 0, merging.AT_REST)
    finally:
        database.release()
    with folder.disk_errors(copy):
        for file in copy.iterdir():
            folder.sync(file)
    return Filled(number, copy)


def drop(index: Path, number: int | None = None) -> None:
    """Those of one shard, or all."""
    place = index / folder.PARCELS if number is None else place_of(index, number)
    # Oldest first: if this is cut short, no page that was replaced comes back.
    with folder.disk_errors(place):
        for file in sorted(place.glob(f"*{_ACCEPTED}")):
            file.unlink()
    shutil.rmtree(place, ignore_errors=True)  # the worker of a killed build may still write there


def _encoded(page: Page) -> _Records:
    return _Records(
        records.encode_info(page.info),
        records.encode_features(page.derived),
        records.encode_details(page.derived),
        records.encode_parts(page.derived.parts),
        records.encode_rendering(page.rendering),
        page.rendering.screenshot,
    )


def _read(file: Path) -> Iterator[Page]:
    with folder.disk_errors(file):
        packed = file.read_bytes()
    if not file.stem.endswith(xxhash.xxh3_64_hexdigest(packed)):
        raise StoreError(f"{file} is damaged; delete it, and index the same sources again")
    for each in unpack(_Parcel, packed).pages:
        features, parts = records.decode_features(each.features), records.decode_parts(each.parts)
        rendering = records.decode_rendering(each.rendering, each.screenshot)
        derived = records.decode_derived(features, each.details, parts)
        yield Page(records.decode_info(each.info), rendering, derived)
