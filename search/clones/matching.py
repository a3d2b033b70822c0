"""`match`: from sources to a verdict on each of their pages."""

import logging
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import xxhash

from websim.core.arguments import as_tuple, check_names
from websim.core.boxes import Inputs
from websim.core.capture import Capture, Problem
from websim.core.errors import PageError, SourceError, UsageError
from websim.core.identity import site_of
from websim.core.page import BLANK, Page
from websim.indexer.build.loading import Loader
from websim.indexer.rendering.inputs import Digests, inputs_of
from websim.indexer.sources.inputs import flattened
from websim.indexer.sources.reading import read_sources
from websim.indexer.sources.used_files import used_files
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.search.clones.likeness import THRESHOLD
from websim.search.clones.owners import Owners
from websim.search.clones.verdicts import Journal, MatchArguments, Status, Verdict, defang
from websim.search.clones.watchlist import Watchlist

log = logging.getLogger("websim")
_NO_WEB_PAGE = ("pdf", "image", "not_html", "redirect", "packed")


class Matching:
    """One run. It checks its arguments when it is made, and works as it is iterated."""

    def __init__(
        self,
        store: Store,
        reader: Reader,
        loader: Loader,
        sources: Sequence[object],
        given: MatchArguments,
    ) -> None:
        check_names(given, MatchArguments)
        threshold = given.get("threshold")
        self._threshold = THRESHOLD if threshold is None else threshold
        if not 0 < self._threshold <= 1:
            raise UsageError(f"the threshold is {threshold}; give a likeness above 0, up to 1")
        if not sources:
            raise UsageError("no suspect was given; name a file, a folder, an archive or a URL")
        protected = list(reader.infos())
        if not protected:
            raise UsageError(f"{reader.path} holds no page; index the pages to protect first")
        if unrendered := sum(not info.is_rendered for info in protected):
            log.warning(
                "%d of %d protected pages have no look, so only copies of their words are found; "
                "index them without --no-render",
                *(unrendered, len(protected)),
            )
        self._store, self._reader, self._loader, self._given = store, reader, loader, given
        settings = reader.settings.render
        self._digests = Digests(settings)
        self._saved: list[tuple[Capture, Inputs]] = []  # the pages in folders
        homes = [] if given.get("only_own") else [info.url for info in protected]
        self._owners = Owners(as_tuple(given.get("own")), homes)
        self._recalled: deque[Verdict] = deque()
        self._journal: Journal | None = None
        self._done = 0
        read = replace(
            loader.read_options(settings),
            delay=given.get("delay"),
            allow_post=given.get("allow_post", False),
            suspects=True,
            heartbeat=self._tell_progress,
            already_indexed=lambda url: () if self._recall(url) else None,
        )
        self._reading = read_sources(list(flattened(sources)), read)
        try:
            is_exposed = self._reading.has_live_urls and not given.get("no_sandbox")
            if is_exposed and not loader.renderer(settings).sandboxed():
                raise UsageError(
                    "the browser has no sandbox here, and live suspects may attack it; judge saved "
                    "copies, or in a container or virtual machine add --no-sandbox"
                )
            if resume := given.get("resume"):
                held = sorted(f"{info.url} {info.digest}" for info in protected)
                conditions = ascii((held, self._threshold, self._owners.named, len(homes)))
                self._journal = Journal(Path(resume), xxhash.xxh3_64_hexdigest(conditions.encode()))
            if folder := given.get("evidence"):
                Path(folder).mkdir(parents=True, exist_ok=True)
        except BaseException:
            self._reading.close()
            raise

    def verdicts(self) -> Iterator[Verdict]:
        with self._reading:
            for verdict in self._all_judged():
                self._done += 1
                self._tell_progress()
                yield verdict.defanged() if self._given.get("defang") else verdict
        if not self._done:
            raise SourceError("found no page in the sources; check them")

    def _tell_progress(self) -> None:
        if progress := self._given.get("progress"):
            total = self._reading.total
            progress(self._done, total and max(total, self._done))

    def _all_judged(self) -> Iterator[Verdict]:
        """Last come the pictures beside saved pages that none of those used."""
        yield from self._judged(self._reading)
        if self._reading.has_set_aside:
            used = {location for each in self._saved for location in used_files(*each)}
            yield from self._judged(self._reading.unused_pictures(used))

    def _judged(self, items: Iterable[Capture | Problem]) -> Iterator[Verdict]:
        producer = self._loader.producer(self._reader)
        for item in producer.in_order(self._suspects(items), self._tell_progress):
            if isinstance(item, Verdict):
                yield item
                continue
            capture, page = item
            verdict = self._judge(capture, page)
            inputs = inputs_of(page) if isinstance(page, Page) and not capture.live else Inputs()
            self._note_use(capture, inputs)
            if self._journal:
                self._journal.keep(_key(capture), verdict, inputs)
            yield verdict if capture.live else replace(verdict, digest=capture.digest)

    def _note_use(self, capture: Capture, inputs: Inputs) -> None:
        if capture.undated and not capture.is_screenshot:
            self._saved.append((capture, inputs))

    def _suspects(self, items: Iterable[Capture | Problem]) -> Iterator[Capture | Verdict]:
        for item in items:
            yield from self._take_recalled()
            if isinstance(item, Problem):  # damage that belongs to no page may hide some
                yield _unseen(item.url or item.source, None, item)
            elif not self._recall_saved(item):
                yield item
        yield from self._take_recalled()

    def _recall_saved(self, capture: Capture) -> bool:
        """A verdict holds only while all that the page used stays the same."""
        inputs = (self._journal.inputs if self._journal else {}).get(_key(capture), Inputs())
        if inputs.digest and not self._digests.are_equal(capture, inputs):
            return False
        if is_known := self._recall(_key(capture)):
            self._note_use(capture, inputs)
        return is_known

    def _take_recalled(self) -> Iterator[Verdict]:
        while self._recalled:
            yield self._recalled.popleft()

    def _judge(self, capture: Capture, page: Page | PageError) -> Verdict:
        """The owner's pages are rendered too, since one may send its visitors on to a clone."""
        asked = capture.requested_url or capture.url
        if isinstance(page, PageError):
            return _unseen(asked, capture.url, page)
        # A saved file is shown at a made-up address, so only a web page can have moved.
        moved_to = page.moved_to if site_of(capture.url) else None
        final = moved_to or capture.url
        if self._owners.owns(final):
            return Verdict(asked, final, "own", "own_domain", f"it is on {site_of(final)}")
        if BLANK in page.flags:
            return Verdict(asked, final, "failed", "blank", "the picture is all of one colour")
        caption = defang(final) if self._given.get("defang") else final
        verdict = self._watchlist.verdict(asked, final, page, caption)
        if (folder := self._given.get("evidence")) and (picture := verdict.png()):
            path = Path(folder) / _file_name(final, page.info.id)
            path.write_bytes(picture)
            return replace(verdict, evidence=str(path))
        return verdict

    def _recall(self, key: str) -> bool:
        earlier = self._journal and self._journal.verdicts.get(key)
        if earlier:
            self._recalled.append(earlier)
        return bool(earlier)

    @cached_property
    def _watchlist(self) -> Watchlist:
        return Watchlist(self._reader, self._store, self._threshold)


def _key(capture: Capture) -> str:
    """A live page is known by its URL, so that it need not be fetched to be passed over."""
    if capture.live:
        return capture.requested_url or capture.url
    return f"{capture.url} {capture.digest}"


def _unseen(url: str, final_url: str | None, cause: Problem | PageError) -> Verdict:
    # An error page may hide a clone from this visitor, so it is a failure here.
    skipped = cause.skipped and cause.reason in _NO_WEB_PAGE
    status: Status = (
        "challenge" if cause.reason == "challenge" else "skipped" if skipped else "failed"
    )
    return Verdict(url, final_url, status, cause.reason, cause.detail)


def _file_name(url: str, page_id: str) -> str:
    name = site_of(url) or url.rpartition("/")[2]
    return f"{re.sub('[^A-Za-z0-9]+', '-', name)[:60].strip('-') or 'page'}-{page_id}.png"
