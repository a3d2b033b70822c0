"""An open index, for reading. Every call sees the latest commit of any process, until `frozen`."""

import contextlib
import copy
import re
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from websim.core.capture import Problem
from websim.core.errors import StoreError, UnknownPageError, UsageError
from websim.core.identity import ID_BYTES, normal_url, page_id
from websim.core.page import Derived, Page, PageInfo, Rendering
from websim.core.settings import Scoring
from websim.indexer.store import catalog, folder, shard
from websim.indexer.store.catalog import Catalog, FrozenCatalog, Notes
from websim.indexer.store.database import Database
from websim.indexer.store.manifest import Manifest
from websim.indexer.store.rows import State
from websim.indexer.store.settings import Basis, IndexSettings
from websim.indexer.store.shard import Shard, ShardReader, shard_of
from websim.indexer.store.shard_change import put_manifest
from websim.indexer.store.snapshot import Snapshot, Snapshots
from websim.indexer.store.statistics import TermTable
from websim.indexer.vectors.traits import LATEST, TRAITS, Traits, traits_of

T = TypeVar("T")
Readers = Mapping[int, ShardReader]

_ID = re.compile(f"[0-9a-fA-F]{{{2 * ID_BYTES}}}")
_MOST_ALIAS_HOPS = 8


@dataclass(frozen=True)
class Summary:
    pages: int  # latest captures
    captures: int
    sites: int
    terms: int
    flags: dict[str, int]
    shards: int
    segments: int
    tail: int
    tombstones: int
    disk_bytes: int
    format: int
    model: str | None
    kinds: dict[str, int]
    languages: dict[str, int]
    links: int


@dataclass(frozen=True)
class _State:
    readers: Readers
    snapshots: dict[tuple[tuple[float, ...], bool], Snapshot]  # by coefficients, and if of parts


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._opened: list[Database] = []
        self._release = weakref.finalize(self, _release_all, self._opened)
        self._release.atexit = False  # it would wait for the queries of daemon threads
        try:
            with folder.disk_errors(path):
                self.shard_count = folder.read_shard_count(path)
                self._opened.append(Database.open(folder.catalog_path(path), catalog.TABLES))
                self._shards = {n: self._open_shard(n) for n in range(self.shard_count)}
        except BaseException:
            self._release()
            raise
        self.catalog = Catalog(self._opened[0])
        self.notes = Notes(self._opened[0])
        self._snapshots = {parts: Snapshots(path.resolve(), parts) for parts in (False, True)}
        self._state: _State | None = None

    @classmethod
    def open(
        cls,
        path: str | Path,
        create: bool = False,
        shards: int | None = None,
        settings: IndexSettings | None = None,
    ) -> Self:
        """`settings` apply only if the index is created by this call."""
        path = Path(path).expanduser()
        if create:
            count = 1 if shards is None else shards
            with folder.disk_errors(path):
                folder.create_if_absent(path, count, lambda: _fill(path, count, settings))
        store = cls(path)
        if shards not in (None, store.shard_count):
            store.close()
            raise UsageError(
                f"{path} has {store.shard_count} shard(s), not {shards}; "
                "leave the number out, or merge it into a new index"
            )
        return store

    def close(self) -> None:
        self._release()
        self._snapshots = {parts: Snapshots(self.path, parts) for parts in (False, True)}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        with self.reading() as readers:
            return sum(reader.page_count() for reader in readers.values())

    @property
    def is_empty(self) -> bool:
        """It has no capture, not even of a file that is gone."""
        with self.reading() as readers:
            return not any(reader.capture_count() for reader in readers.values())

    @property
    def shards(self) -> Mapping[int, Database]:
        if not self._release.alive:
            raise StoreError(f"{self.path} was closed; open it again")
        return self._shards

    @property
    def settings(self) -> IndexSettings:
        return self.catalog.settings()

    @property
    def model(self) -> str | None:
        """What derived the pages; see `Versions`. None while there are none."""
        return next((manifest.model for manifest in self.manifests() if manifest.model), None)

    @property
    def traits(self) -> Traits:
        """The layout of the pages' looks."""
        size = max(manifest.look_size for manifest in self.manifests())
        return traits_of(size) if size else LATEST if self.catalog.edition() else TRAITS[1]

    @property
    def is_unrendered(self) -> bool:
        """Whether it has pages, and no build has yet rendered one."""
        if self.settings.fingerprint:
            return False
        with self.reading() as readers:
            firsts = [r.info(serial) for r in readers.values() for serial in islice(r.serials(), 1)]
        return bool(firsts) and not any(info.is_rendered for info in firsts)

    def basis(self, scoring: Scoring | None = None) -> Basis:
        return Basis.of(scoring or self.settings.scoring, self.traits)

    def classifier(self) -> bytes | None:
        return self.catalog.classifier()

    def manifests(self) -> list[Manifest]:
        if self._state:
            return [reader.manifest() for reader in self._state.readers.values()]
        with self.frozen() as store:
            return store.manifests()

    def find(self, ref: str, at: int | None = None) -> PageInfo | None:
        """`ref` is an id, a URL or an alias. A URL means its latest capture, up to `at`."""
        with self.reading() as readers:
            reader, serials = self.resolve(readers, ref, at, most=1)
            return reader.info(serials[-1]) if serials else None

    def get(self, ref: str, at: int | None = None) -> PageInfo:
        return self._read(ShardReader.info, ref, at)

    def captures(self, ref: str) -> list[PageInfo]:
        """All captures of the URL that `ref` names, oldest first."""
        with self.reading() as readers:
            reader, serial = self.locate(readers, ref)
            return [reader.info(other) for other in reader.serials_of_url(reader.info(serial).url)]

    def holds(self, url: str, captured_at: int | None, digest: str) -> bool:
        """Whether that capture, or with no time the latest one, is stored with these bytes."""
        info = self.find(url if captured_at is None else page_id(url, captured_at))
        return info is not None and info.digest == digest

    def capture(self, url: str, captured_at: int, digest: str) -> PageInfo | None:
        """The stored capture of that URL and time with these bytes."""
        with self.reading() as readers:
            reader = readers[shard_of(url, self.shard_count)]
            serial = reader.place_of(url, captured_at, digest)[1]
            return None if serial is None else reader.info(serial)

    def urls_under(self, prefix: str) -> Iterator[str]:
        """Those of the latest captures that begin so."""
        with self.searching() as (snapshot, _):
            segments = snapshot.segments
        for segment in segments:
            if len((rows := segment.rows).url_lengths):  # format 1 has none
                latest = segment.state == State.LATEST
                yield from rows.urls(rows.beginning_with([prefix]) & latest)

    def derived(self, ref: str, at: int | None = None) -> Derived:
        return self._read(ShardReader.derived, ref, at)

    def rendering(self, ref: str) -> Rendering:
        return self._read(ShardReader.rendering, ref)

    def screenshot(self, ref: str) -> bytes:
        return self._read(ShardReader.screenshot, ref)

    def page(self, ref: str) -> Page:
        return self._read(ShardReader.page, ref)

    def infos(self, all_captures: bool = False) -> Iterator[PageInfo]:
        return self.scan(ShardReader.info, all_captures)

    def entries(self, all_captures: bool = False) -> Iterator[tuple[PageInfo, Derived]]:
        return self.scan(lambda shard, key: (shard.info(key), shard.derived(key)), all_captures)

    def scan(self, read: Callable[[ShardReader, int], T], all_captures: bool) -> Iterator[T]:
        with self.frozen(lasting=True) as store, store.reading() as readers:
            for reader in readers.values():
                for serial in reader.serials():
                    if all_captures or reader.state(serial) == State.LATEST:
                        yield read(reader, serial)

    def problems(self) -> Iterator[Problem]:
        return self.catalog.problems()

    def failures(self) -> Iterator[Problem]:
        """The problems that a user is told of."""
        return (problem for problem in self.problems() if not problem.history_only)

    def problem(self, url: str, captured_at: int | None = None) -> Problem | None:
        """The problem of that capture, or with no time the URL's newest."""
        failures = (p for p in self.catalog.problems_of([url]) if not p.history_only)
        found = [problem for problem in failures if captured_at in (None, problem.captured_at)]
        return found[-1] if found else None

    def summary(self) -> Summary:
        flags: Counter[str] = Counter()
        links = 0
        sites = [np.empty(0, np.uint64)]
        with self.searching() as (snapshot, readers):
            manifests = [reader.manifest() for reader in readers.values()]
            captures = sum(reader.capture_count() for reader in readers.values())
            kinds, languages = _kinds_and_languages(snapshot, readers)
        for segment in snapshot.segments:
            latest = segment.state == State.LATEST
            sites.append(segment.rows.site[latest])
            if len(segment.rows.link_counts):  # format 1 has none
                links += int(segment.rows.link_counts[latest].sum())
            for key, names in segment.rows.flags_by_hash().items():
                flags.update(
                    dict.fromkeys(names, int((segment.rows.flag_set[latest] == key).sum()))
                )
        return Summary(
            pages=snapshot.statistics.pages,
            captures=captures,
            sites=len(np.unique(np.concatenate(sites))),
            terms=len(TermTable.sum(snapshot.statistics.tables).terms),
            flags=dict(sorted((+flags).items())),
            shards=self.shard_count,
            segments=sum(len(manifest.segments) for manifest in manifests),
            tail=sum(manifest.tail for manifest in manifests),
            tombstones=sum(
                int((segment.state == State.REMOVED).sum()) for segment in snapshot.segments
            ),
            disk_bytes=folder.disk_bytes(self.path),
            format=self.catalog.format(),
            model=self.model,
            kinds=kinds,
            languages=languages,
            links=links,
        )

    def frozen(
        self, lasting: bool = False, searching: bool = False, parts: bool = False
    ) -> AbstractContextManager["Store"]:
        """A store that shows one state of the index, whatever is committed meanwhile.

        `lasting` is for a state that stays open while other code runs, which may even write.
        `searching` opens the segments at once, before a writer can merge them away, and `parts`
        those of the parts.
        """
        return nullcontext(self) if self._state else self._freeze(lasting, searching, parts)

    @contextlib.contextmanager
    def _freeze(self, lasting: bool, searching: bool, parts: bool) -> Iterator["Store"]:
        failed = None
        while True:
            with contextlib.ExitStack() as stack:
                catalog_txn, *txns = (
                    stack.enter_context(database.hold() if lasting else database.read())
                    for database in (self.catalog.database, *self.shards.values())
                )
                store = copy.copy(self)
                store.catalog = FrozenCatalog(self.catalog.database, catalog_txn)
                edition = store.catalog.edition()
                readers = {number: ShardReader(txn, edition) for number, txn in enumerate(txns)}
                store._state = _State(readers, {})
                try:
                    if searching:
                        store._snapshot(None)
                    else:
                        store.manifests()
                    if parts:
                        store._snapshot(None, parts=True)
                except StoreError:
                    # An edition or a segment may have been replaced since the first began.
                    seen = [txn.id for txn in (catalog_txn, *txns)]
                    if seen == failed:
                        raise
                    failed = seen
                else:
                    yield store
                    return

    def reading(self) -> AbstractContextManager[Readers]:
        return nullcontext(self._state.readers) if self._state else self._frozen_readers()

    @contextlib.contextmanager
    def _frozen_readers(self) -> Iterator[Readers]:
        with self.frozen() as store:
            assert store._state
            yield store._state.readers

    @contextlib.contextmanager
    def searching(
        self, scoring: Scoring | None = None, parts: bool = False
    ) -> Iterator[tuple[Snapshot, Readers]]:
        """A snapshot of the pages or their `parts`, with readers that see exactly those."""
        with self.frozen(searching=True, parts=parts) as store, store.reading() as readers:
            yield store._snapshot(scoring, parts), readers

    def _snapshot(self, scoring: Scoring | None, parts: bool = False) -> Snapshot:
        assert self._state
        coefficients = (scoring or self.settings.scoring).coefficients
        known = self._state.snapshots
        if (coefficients, parts) not in known:
            known[coefficients, parts] = self._snapshots[parts].at(
                self._state.readers, coefficients
            )
        return known[coefficients, parts]

    def resolve(
        self, readers: Readers, ref: str, at: int | None = None, most: int | None = None
    ) -> tuple[ShardReader, list[int]]:
        """What `ref` names, oldest first: one capture, or a URL's (with `most`, its newest)."""
        for reader in readers.values() if _ID.fullmatch(ref) else ():
            if (serial := reader.serial_of_id(ref)) is not None:
                return reader, [serial]
        for url in self._spellings(ref):
            reader = readers[shard_of(url, self.shard_count)]
            if serials := reader.serials_of_url(url, at, most):
                break
        return reader, serials

    def locate(self, readers: Readers, ref: str, at: int | None = None) -> tuple[ShardReader, int]:
        reader, serials = self.resolve(readers, ref, at, most=1)
        if serials:
            return reader, serials[-1]
        if at is not None and self.resolve(readers, ref, most=1)[1]:
            raise UnknownPageError(f"{ref} has no capture that early; give a later time")
        raise UnknownPageError(
            f"{self.path} does not hold {ref}; index it first, or see `websim export` for its pages"
        )

    def _spellings(self, ref: str) -> Iterator[str]:
        yield ref
        url: str | None = normal_url(ref)
        for _ in range(_MOST_ALIAS_HOPS):
            if url is None:
                return
            yield url
            url = self.catalog.alias(url)

    def _read(self, read: Callable[[ShardReader, int], T], ref: str, at: int | None = None) -> T:
        with self.reading() as readers:
            return read(*self.locate(readers, ref, at))

    def _open_shard(self, number: int) -> Database:
        path = folder.shard_path(self.path, number)
        if not path.is_dir():
            raise StoreError(
                f"{self.path} lacks {path.name}, one of its {self.shard_count} shard(s); "
                "restore or mount that folder"
            )
        self._opened.append(Database.open(path, shard.TABLES))
        return self._opened[-1]


def _kinds_and_languages(snapshot: Snapshot, readers: Readers) -> list[dict[str, int]]:
    """They are each row's first two tags. One page with a tag tells what its hash stands for."""
    counts = Counter[str](), Counter[str]()
    for segment in snapshot.segments:
        rows, latest = segment.rows, np.flatnonzero(segment.state == State.LATEST)
        if not len(rows.tags):  # format 1
            continue
        firsts = (rows.tag_counts.cumsum(dtype=np.int64) - rows.tag_counts)[latest]
        for place, name in enumerate(("kind", "language")):
            _, one, many = np.unique(rows.tags[firsts + place], True, return_counts=True)
            for serial, count in zip(rows.serial[latest[one]].tolist(), many.tolist(), strict=True):
                counts[place][getattr(readers[segment.shard].features(serial), name)] += count
    return [{name: count for name, count in each.most_common() if name} for each in counts]


def _fill(path: Path, shards: int, settings: IndexSettings | None) -> None:
    settings = settings or IndexSettings()
    manifest = Manifest(Basis.of(settings.scoring, LATEST))
    opened = [Database.open(folder.catalog_path(path), catalog.TABLES, create=True)]
    try:
        Catalog(opened[0]).switch(1, settings, None)
        Catalog(opened[0]).set_format(folder.FORMAT)
        for number in range(shards):
            opened.append(Database.open(folder.shard_path(path, number), shard.TABLES, create=True))
            Shard(opened[-1], 1).write(lambda writing: put_manifest(writing, manifest))
    finally:
        _release_all(opened)


def _release_all(databases: list[Database]) -> None:
    for database in databases:
        database.release()
