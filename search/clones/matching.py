"""`match`: from sources to a verdict on each of their pages."""

import logging
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import xxhash

from websim.core.arguments import as_tuple, check_names
from websim.core.boxes import BoxModel
from websim.core.capture import Capture, Problem
from websim.core.errors import PageError, SourceError, UsageError
from websim.core.identity import from_micros, site_of
from websim.core.packing import unpack
from websim.core.page import Page
from websim.indexer.sources.inputs import Source
from websim.indexer.sources.reading import read_sources
from websim.reports.side_by_side import Shown, screenshots
from websim.search.clones.likeness import THRESHOLD
from websim.search.clones.owners import Owners
from websim.search.clones.verdicts import Journal, MatchArguments, Status, Verdict, defang
from websim.search.clones.watchlist import Finding, Watchlist
from websim.search.context import Context
from websim.search.engine.query import Query
from websim.search.layout.pictures import decode

log = logging.getLogger("websim")


class Matching:
    """One run. It checks its arguments when it is made, and works as it is iterated."""

    def __init__(self, context: Context, sources: Sequence[Source], given: MatchArguments) -> None:
        check_names(given, MatchArguments)
        threshold = given.get("threshold")
        self._threshold = THRESHOLD if threshold is None else threshold
        if not 0 < self._threshold <= 1:
            raise UsageError(f"the threshold is {threshold}; give a likeness above 0, up to 1")
        if not sources:
            raise UsageError("no suspect was given; name a file, a folder, an archive or a URL")
        protected = list(context.store.infos())
        if not protected:
            raise UsageError(
                f"{context.store.path} holds no page; index the pages to protect first"
            )
        self._context, self._given = context, given
        homes = [] if given.get("only_own") else [info.url for info in protected]
        self._owners = Owners(as_tuple(given.get("own")), homes)
        self._recalled: deque[Verdict] = deque()
        self._watchlist: Watchlist | None = None
        self._journal: Journal | None = None
        read = replace(
            context.loader.read,
            delay=given.get("delay"),
            already_indexed=lambda url: () if self._recall(url) else None,
        )
        self._reading = read_sources(sources, read)
        try:
            if resume := given.get("resume"):
                pages = sorted(f"{info.url} {info.digest}" for info in protected)
                conditions = ascii((pages, self._threshold, self._owners.named, len(homes)))
                self._journal = Journal(Path(resume), xxhash.xxh3_64_hexdigest(conditions.encode()))
            if folder := given.get("evidence"):
                Path(folder).mkdir(parents=True, exist_ok=True)
        except BaseException:
            self._reading.close()
            raise

    def verdicts(self) -> Iterator[Verdict]:
        done, progress = 0, self._given.get("progress")
        with self._reading:
            for done, verdict in enumerate(self._judged(), 1):
                if progress:
                    total = self._reading.total
                    progress(done, total and max(total, done))
                yield verdict.defanged() if self._given.get("defang") else verdict
        if not done:
            raise SourceError("found no page in the sources; check them")

    def _judged(self) -> Iterator[Verdict]:
        """In the order of the sources, with the browser some pages ahead."""
        for item in self._context.loader.producer().in_order(self._suspects()):
            if isinstance(item, Verdict):
                yield item
            else:
                verdict = self._judge(*item)
                if self._journal:
                    self._journal.keep(_key(item[0]), verdict)
                yield verdict

    def _suspects(self) -> Iterator[Capture | Verdict]:
        for item in self._reading:
            yield from self._take_recalled()
            if isinstance(item, Capture):
                if not self._recall(_key(item)):
                    yield item
            elif item.url:
                yield _unseen(item.url, None, item)
            else:
                log.warning("%s", self._printable(item.detail))
        yield from self._take_recalled()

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
        if self._watchlist is None:
            self._watchlist = Watchlist(self._context.searcher)
        return self._verdict(asked, final, page, self._watchlist.likeliest(page, self._threshold))

    def _verdict(self, asked: str, final: str, page: Page, finding: Finding | None) -> Verdict:
        if finding is None:
            return Verdict(asked, final, "failed", "no_originals", "the index was emptied")
        original, signs = finding.original, finding.signs
        scores = self._context.searcher.compare(Query.of(page.derived), Query.of(original.derived))
        verdict = Verdict(
            url=asked,
            final_url=final,
            status="clean",
            reason="unlike",
            nearest=original.info.url,
            likeness=signs.likeness,
            score=scores.score,
            text_sim=scores.sim("text"),
            vis_sim=scores.sim("vis"),
            layout_distance=signs.layout_distance,
            picture_sim=signs.picture_sim,
        )
        if signs.likeness < self._threshold:
            if "cut" in page.info.flags:
                detail = "the page did not finish loading; what showed is like no protected page"
                return replace(verdict, status="failed", reason="cut", detail=detail)
            return verdict
        verdict = replace(
            verdict,
            status="imitation",
            reason=signs.reason,
            match=original.info.url,
            match_id=original.info.id,
            drawing=partial(_evidence, self._printable(final), page, finding),
        )
        if folder := self._given.get("evidence"):
            path = Path(folder) / _file_name(final, page.info.id)
            path.write_bytes(verdict.png() or b"")
            return replace(verdict, evidence=str(path))
        return verdict

    def _recall(self, key: str) -> bool:
        earlier = self._journal and self._journal.verdicts.get(key)
        if earlier:
            self._recalled.append(earlier)
        return bool(earlier)

    def _printable(self, text: str) -> str:
        return defang(text) if self._given.get("defang") else text


def _key(capture: Capture) -> str:
    """A live page is known by its URL, so that it need not be fetched to be passed over."""
    if capture.live:
        return capture.requested_url or capture.url
    return f"{capture.url} {capture.digest}"


def _unseen(url: str, final_url: str | None, cause: Problem | PageError) -> Verdict:
    # An error page may hide a clone from this visitor, so it is a failure here.
    skipped = cause.skipped and cause.reason in ("pdf", "image", "not_html", "redirect")
    status: Status = (
        "challenge" if cause.reason == "challenge" else "skipped" if skipped else "failed"
    )
    return Verdict(url, final_url, status, cause.reason, cause.detail)


def _file_name(url: str, page_id: str) -> str:
    name = site_of(url) or url.rpartition("/")[2]
    return f"{re.sub('[^A-Za-z0-9]+', '-', name)[:60].strip('-') or 'page'}-{page_id}.png"


def _evidence(url: str, suspect: Page, finding: Finding) -> bytes:
    def shown(caption: str, page: Page) -> Shown:
        model = unpack(BoxModel, page.rendering.box_model)
        return Shown(caption, model, decode(page.rendering.screenshot))

    signs, original = finding.signs, finding.original
    facts = (
        f"{signs.wording:.0%} of the original's wording      look {signs.vis_sim:.2f}      "
        f"layout distance {signs.layout_distance:.2f}      picture {signs.picture_sim:.2f}      "
        f"suspect captured {from_micros(suspect.info.captured_at):%Y-%m-%d %H:%M} UTC"
    )
    pages = shown(f"Suspect: {url}", suspect), shown(f"Original: {original.info.url}", original)
    return screenshots(*pages, f"Imitation, likeness {signs.likeness:.2f}", facts).png()
