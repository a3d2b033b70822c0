"""`match`: from sources to a verdict on each of their pages."""

import logging
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import xxhash

from websim.core.arguments import as_tuple, check_names
from websim.core.capture import Capture, Problem
from websim.core.errors import PageError, SourceError, UsageError
from websim.core.identity import site_of
from websim.core.page import Page
from websim.indexer.build.screenshots import screenshot_page, screenshot_url
from websim.indexer.sources.formats import Format, format_of
from websim.indexer.sources.inputs import Source, Upload
from websim.indexer.sources.reading import read_sources
from websim.indexer.vectors.screens import screenshot_in
from websim.search.clones.evidence import asked_fields, evidence
from websim.search.clones.likeness import SUSPICIOUS, THRESHOLD
from websim.search.clones.owners import Owners
from websim.search.clones.profiles import Shot
from websim.search.clones.verdicts import Journal, MatchArguments, Status, Verdict, defang
from websim.search.clones.watchlist import Watchlist
from websim.search.context import Context
from websim.search.engine.query import Query

log = logging.getLogger("websim")
_PAGE_FORMATS = (Format.PAGE, Format.MHTML)


class Matching:
    """One run. It checks its arguments when it is made, and works as it is iterated."""

    def __init__(
        self, context: Context, sources: Sequence[Source | bytes], given: MatchArguments
    ) -> None:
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
            allow_post=given.get("allow_post", False),
            already_indexed=lambda url: () if self._recall(url) else None,
        )
        self._pictures, pages = _pictures_apart(sources)
        self._reading = read_sources(pages, read)
        try:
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
        done, progress = 0, self._given.get("progress")
        with self._reading:
            for done, verdict in enumerate(self._judged(), 1):
                if progress:
                    total = self._reading.total
                    progress(done, total and max(total + len(self._pictures), done))
                yield verdict.defanged() if self._given.get("defang") else verdict
        if not done:
            raise SourceError("found no page in the sources; check them")

    def _judged(self) -> Iterator[Verdict]:
        """Screenshots first, then pages in their order, with the browser some pages ahead."""
        yield from map(self._judge_picture, self._pictures)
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
        return self._verdict(asked, final, page)

    def _judge_picture(self, source: Source | bytes) -> Verdict:
        loader = self._context.loader
        try:
            page, data = screenshot_page(loader, source), screenshot_in(source)
            if page is None or data is None:
                raise PageError("unreadable", "it is no PNG, JPEG or WebP")
            key = f"{page.info.url} {page.info.digest}"
            if self._recall(key):
                return self._recalled.popleft()
            shot = Shot(page, data, loader.settings.width, loader.settings.height)
        except PageError as error:
            return _unseen(screenshot_url(source), None, error)
        except UsageError as error:  # an index of format 1
            return Verdict(screenshot_url(source), None, "skipped", "image", str(error))
        verdict = self._verdict(page.info.url, page.info.url, shot)
        if self._journal:
            self._journal.keep(key, verdict)
        return verdict

    def _verdict(self, asked: str, final: str, suspect: Page | Shot) -> Verdict:
        if self._watchlist is None:
            self._watchlist = Watchlist(self._context.searcher)
        if (finding := self._watchlist.likeliest(suspect, self._threshold)) is None:
            return Verdict(asked, final, "failed", "no_originals", "the index was emptied")
        page, original, signs = finding.suspect.page, finding.original.page, finding.signs
        verdict = Verdict(
            url=asked,
            final_url=final,
            status="clean",
            reason="unlike",
            nearest=original.info.url,
            likeness=signs.likeness,
            vis_sim=signs.vis_sim,
            picture_sim=signs.picture_sim,
            fields=asked_fields(finding.suspect),
            picture=page.rendering.screenshot,
        )
        if isinstance(suspect, Page):
            queries = Query.of(page.derived), Query.of(original.derived)
            scores = self._context.searcher.compare(*queries)
            verdict = replace(
                verdict,
                score=scores.score,
                text_sim=scores.sim("text"),
                vis_sim=scores.sim("vis"),
                layout_distance=signs.layout_distance,
            )
        if signs.likeness >= self._threshold:
            found = original.info
            verdict = replace(verdict, status="imitation", match=found.url, match_id=found.id)
        elif signs.cues and signs.likeness >= SUSPICIOUS * self._threshold:
            verdict = replace(verdict, status="suspicious")
        elif "cut" in page.info.flags:
            detail = "the page did not finish loading; what showed is like no protected page"
            return replace(verdict, status="failed", reason="cut", detail=detail)
        else:
            return verdict
        drawing = partial(evidence, verdict.status, self._printable(final), finding)
        verdict = replace(verdict, reason=signs.reason, drawing=drawing)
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


def _pictures_apart(sources: Sequence[Source | bytes]) -> tuple[list[Source | bytes], list[Source]]:
    """The pictures in a folder are screenshots only if it holds no page that they could serve."""
    pictures: list[Source | bytes] = []
    others: list[Source] = []
    for source in sources:
        if isinstance(source, str | os.PathLike) and os.path.isdir(source):  # noqa: PTH112
            files = sorted(path for path in Path(source).rglob("[!.]*") if path.is_file())
            if not any(format_of(str(path)) in _PAGE_FORMATS for path in files):
                found = [path for path in files if _is_picture(path)]
                pictures += (_within(source, path) for path in found)
                if found and len(found) == len(files):
                    continue
        if isinstance(source, bytes) or _is_picture(source):
            pictures.append(source)
        else:
            others.append(source)
    return pictures, others


def _within(folder: Source, path: Path) -> Source:
    if isinstance(folder, Upload):
        return Upload(folder.folder, path.relative_to(folder.folder).as_posix())
    return path


def _is_picture(source: Source) -> bool:
    try:
        return screenshot_in(source) is not None
    except PageError:  # it is one, and its verdict will say what is wrong with it
        return True
