"""The index at one commit. Every feature reads through a Reader, and through nothing else."""

import heapq
import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeVar, cast

import lmdb
import xxhash

from websim.core.arguments import Name
from websim.core.errors import UnknownPageError
from websim.core.identity import ID_BYTES, file_url, page_url
from websim.core.page import Derived, Listing, Page, PageInfo, Rendering, is_screenshot
from websim.core.settings import Scoring
from websim.indexer.store import groups
from websim.indexer.store.catalog import Catalog
from websim.indexer.store.collection import Collection, Collections
from websim.indexer.store.records import url_hash
from websim.indexer.store.rows import State
from websim.indexer.store.settings import IndexSettings
from websim.indexer.store.shard import Shard
from websim.indexer.store.transaction import explained

T = TypeVar("T")

_ID = re.compile(f"[0-9a-fA-F]{{{2 * ID_BYTES}}}")
_MOST_ALIAS_HOPS = 8


@dataclass(eq=False, repr=False)
class Reader:
    """It never changes, whatever is committed meanwhile. One thread at a time may use it.

    What is costly to load lies in its collections, which all readers of a commit share. Its LMDB
    transactions are its own, and end with its `with` block: kept open between calls, they would
    stop writers from using freed pages again.

    A `ref` is a page's id, its URL, or a URL that redirected to it.
    """

    path: Path
    settings: IndexSettings
    catalog: Catalog
    shards: Sequence[Shard]
    _collections: Collections
    _held: dict[object, Collection] = field(default_factory=dict)
    _found: tuple[PageInfo, Shard, int] | None = None  # by the last `find`

    @classmethod
    def without_index(cls, settings: IndexSettings) -> Self:
        """For the calls that need none. It has no pages, no catalog and no term statistics."""
        return cls(Path(), settings, cast(Catalog, None), (), Collections(settings.scoring))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, traceback: object) -> None:
        self.catalog.txn.end()
        for shard in self.shards:
            shard.txn.end()
        if error and isinstance(error, lmdb.Error):
            raise explained(self.path, error) from error

    def collection(self, scoring: Scoring | None = None, parts: bool = False) -> Collection:
        """The pages, or with `parts` their parts, under the weights of a scoring."""
        scoring = scoring or self.settings.scoring
        key = scoring.coefficients, scoring.look_weights, parts
        if key not in self._held:
            self._held[key] = self._collections.at(self.shards, scoring, parts)
        return self._held[key]

    @property
    def commit(self) -> str:
        """Names the state of all pages. A copy of the index has the same name."""
        states = [(shard.txn.path.name, shard.txn.id, shard.manifest()) for shard in self.shards]
        return xxhash.xxh3_64_hexdigest(repr(states).encode())

    @property
    def page_count(self) -> int:
        """Of the latest captures."""
        return self.capture_count - sum(shard.txn.count("earlier") for shard in self.shards)

    @property
    def capture_count(self) -> int:
        return sum(shard.txn.count("infos") for shard in self.shards)

    @property
    def model(self) -> str | None:
        """What derived the pages; see `Versions`. None while there are none."""
        return next(filter(None, (shard.manifest().model for shard in self.shards)), None)

    @property
    def is_unrendered(self) -> bool:
        """Whether it has pages besides screenshots, and no build has yet rendered one."""
        infos = () if self.settings.fingerprint else self.infos(all_captures=True)
        first = next((info for info in infos if not is_screenshot(info)), None)
        return first is not None and not first.is_rendered

    def classifier(self) -> bytes | None:
        """The index's own block classifier, if it has one."""
        return self.catalog.note(self.settings.classifier) if self.settings.classifier else None

    def shard_of(self, url: str) -> Shard:
        """The one that holds, or would hold, all captures of exactly this URL."""
        return self.shards[url_hash(url) % len(self.shards) if len(self.shards) > 1 else 0]

    def resolve(
        self, ref: str, at: int | None = None, most: int | None = None
    ) -> tuple[Shard, list[int]] | None:
        """The serial numbers that `ref` names, oldest first: of one capture, or of a URL's up to
        the time `at`. With `most`, only so many of the newest."""
        for shard in self.shards if _ID.fullmatch(ref) else ():
            if (serial := shard.serial_of_id(ref)) is not None:
                return shard, [serial]
        url: str | None = ref
        for hop in range(_MOST_ALIAS_HOPS + 1):
            if url is None or not self.shards:
                break
            shard = self.shard_of(url)
            if serials := shard.serials_of_url(url, at, most):
                return shard, serials
            url = self.catalog.alias(url) if hop else page_url(url)
        return None

    def require(
        self, ref: str, at: int | None = None, most: int | None = None
    ) -> tuple[Shard, list[int]]:
        if found := self.resolve(ref, at, most):
            return found
        if at is not None and self.resolve(ref, most=1):
            raise UnknownPageError(f"{ref} has no capture that early; give a later time")
        raise UnknownPageError(
            f"{self.path} does not hold {ref}; index it first, or see `websim export` for its pages"
        )

    def locate(self, ref: str, at: int | None = None) -> tuple[Shard, int]:
        shard, (serial,) = self.require(ref, at, most=1)
        return shard, serial

    def find(self, ref: str, at: int | None = None) -> PageInfo | None:
        """A URL means its latest capture, up to `at`."""
        if not (found := self.resolve(ref, at, most=1)):
            return None
        shard, (serial,) = found
        self._found = info, _, _ = shard.info(serial), shard, serial
        return info

    def place_of(self, info: PageInfo | Listing) -> tuple[Shard, int]:
        """A page that was just found is not looked up again."""
        return self._found[1:] if self._found and self._found[0] is info else self.locate(info.id)

    def lookup(self, name: Name, at: int | None = None) -> PageInfo | None:
        """As `find`, for what a user types: also a path, or a URL without its scheme."""
        name = os.fspath(name)
        if not name or "\0" in name:
            return None
        if found := self.find(name, at):
            return found
        refs = [name.replace("?", "%3F")] if name.startswith("file:") else []
        if "://" not in name:
            refs = [file_url(Path(name)), f"https://{name}", f"http://{name}"]
        return next(filter(None, (self.find(ref, at) for ref in refs)), None)

    def get(self, name: Name) -> PageInfo:
        if info := self.lookup(name):
            return info
        raise UnknownPageError(f"{name} is not in the index; `websim export` lists its pages")

    def capture(self, url: str, captured_at: int, digest: str) -> PageInfo | None:
        """The stored capture of that URL and time with these bytes."""
        shard = self.shard_of(url)
        serial = shard.place_of(url, captured_at, digest)[1]
        return None if serial is None else shard.info(serial)

    def captures(self, url: str) -> list[PageInfo]:
        """Those of exactly this URL, oldest first."""
        shard = self.shard_of(url)
        return [shard.info(serial) for serial in shard.serials_of_url(url)]

    def derived(self, ref: str) -> Derived:
        return Shard.derived(*self.locate(ref))

    def rendering(self, ref: str) -> Rendering:
        return Shard.rendering(*self.locate(ref))

    def box_model(self, ref: str) -> bytes:
        return Shard.box_model(*self.locate(ref))

    def screenshot(self, ref: str) -> bytes:
        return Shard.screenshot(*self.locate(ref))

    def phone(self, ref: str) -> bytes:
        return Shard.phone(*self.locate(ref))

    def page(self, ref: str) -> Page:
        return Shard.page(*self.locate(ref))

    def whole(self, page: PageInfo | Page) -> Page:
        return page if isinstance(page, Page) else Shard.page(*self.place_of(page))

    def infos(self, all_captures: bool = False) -> Iterator[PageInfo]:
        return self.scan(Shard.info, all_captures)

    def scan(self, read: Callable[[Shard, int], T], all_captures: bool) -> Iterator[T]:
        for shard in self.shards:
            for serial in shard.serials():
                if all_captures or shard.state(serial) == State.LATEST:
                    yield read(shard, serial)

    def sample(self, group: int) -> Iterator[tuple[Shard, int]]:
        """A group's captures by rank. One of each rank and of each URL,
        since a page's copies are not its siblings."""
        urls = set()
        listed = [zip(groups.members(s.txn, group), itertools.repeat(s)) for s in self.shards]
        merged = heapq.merge(*listed, key=lambda each: each[0].rank)
        for _, copies in itertools.groupby(merged, lambda each: each[0].rank):
            alike = list(copies)
            url = min(member.url for member, _ in alike)
            if url not in urls:
                urls.add(url)
                captures = [(shard, member.serial) for member, shard in alike if member.url == url]
                yield min(captures, key=lambda each: each[0].info(each[1]).captured_at)

    def let_go(self) -> None:
        """For a long pass over the pages: what it has read may leave resident memory."""
        for shard in self.shards:
            shard.database.let_go()

    def urls_under(self, prefix: str) -> Iterator[str]:
        """Those of the latest captures that begin so."""
        for segment in self.collection().segments:
            chosen = segment.rows.beginning_with([prefix]) & (segment.state == State.LATEST)
            yield from segment.rows.urls(chosen)
