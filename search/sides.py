"""The two states of a site that `changes` and `redirects` compare: two dates, or two sources."""

import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from websim.core.addresses import address_of, without_tracking
from websim.core.arguments import Name, When, micros_of
from websim.core.capture import FOLDER_READ, Problem
from websim.core.errors import UsageError
from websim.core.identity import url_prefixes
from websim.core.page import PageInfo
from websim.indexer.sources import storage
from websim.indexer.sources.links import MOST_REDIRECTS
from websim.indexer.store.reader import Reader
from websim.indexer.store.rows import NEVER
from websim.search.answers import DAY, Answer, answers_by_url


class UnknownSideError(UsageError):
    """The index holds no such source or URL prefix."""


@dataclass(frozen=True)
class Side:
    """What each URL last answered. A page has the same address on both sides."""

    name: str
    answers: dict[str, Answer]  # by address
    root: str = ""  # the URL of its folder; empty for an archive, a URL prefix or a date
    _distinct: frozenset[str] = frozenset()  # addresses whose spellings are different pages

    def address(self, url: str) -> str:
        """In a folder it is the path from there."""
        address = address_of(url)
        if address in self._distinct:
            return without_tracking(url)
        if self.root and url.startswith(self.root):
            return url.removeprefix(self.root)
        return address

    @cached_property
    def pages(self) -> dict[str, PageInfo]:
        """By address."""
        return {address: each.page for address, each in self.answers.items() if each.page}

    def end_of(self, url: str) -> str:
        """Where the redirects from `url` end, as far as they were followed."""
        for _ in range(MOST_REDIRECTS):
            answer = self.answers.get(self.address(url))
            if answer is None or answer.target is None:
                break
            url = answer.target
        return url


class Sides(NamedTuple):
    old: Side
    new: Side

    def shortened(self, text: str) -> str:
        """For people: with each file's URL as its path in its folder."""
        for root in sorted((side.root for side in self if side.root.endswith("/")), reverse=True):
            text = text.replace(root, "/")
        return text


class Answered(NamedTuple):
    """What a side is made from. Each URL's answers are oldest first."""

    name: str
    answers: Iterable[list[Answer]]
    root: str = ""


def sides_of(
    reader: Reader, from_: When | None, to: When | None, old: Name | None, new: Name | None
) -> Sides:
    """By two dates, or by two sources or URL prefixes of the index."""
    if old is None and new is None:
        if from_ is None:
            raise UsageError("give the time to compare from, such as the day the first crawl ended")
        names = str(from_), str(to or "the latest")
        records = reader.infos(all_captures=True), reader.catalog.problems()
        return between(*records, *period_of(from_, to), names)
    if old is None or new is None or from_ is not None or to is not None:
        raise UsageError("give either the old site and the new one, or dates")
    return paired(*(_named(reader, os.fspath(name)) for name in (old, new)))


def period_of(from_: When, to: When | None) -> tuple[int, int]:
    start, end = micros_of(from_, end=True), micros_of(to, end=True)
    assert start is not None
    if end is not None and start >= end:
        raise UsageError(
            f"the end of {from_} is not before the end of {to}; give the earlier crawl's date "
            "first, with a time if both ran on one day"
        )
    return start, NEVER if end is None else end


def between(
    infos: Iterable[PageInfo],
    problems: Iterable[Problem],
    start: int,
    end: int,
    names: tuple[str, str],
) -> Sides:
    """The new side has only what was answered after `start`."""
    problems = list(problems)
    urls = answers_by_url(infos, problems)
    reads = [(p.url, p.captured_at or 0) for p in problems if p.reason == FOLDER_READ]
    folders = {url: at for url, at in reads if start < at <= end}

    def later(answers: list[Answer]) -> list[Answer]:
        """A file that has not changed leaves no answer of its own when it is read again."""
        found = [each for each in answers if start < each.at <= end]
        if folders and not found and answers[-1].at < NEVER:
            last = next((each for each in reversed(answers) if each.at <= start), None)
            times = [at for url, at in folders.items() if answers[0].url.startswith(url)]
            return [replace(last, at=max(times))] if last and times else []
        return found

    old = ([each for each in answers if each.at <= start] for answers in urls)
    return paired(Answered(names[0], old), Answered(names[1], map(later, urls)))


def paired(old: Answered, new: Answered) -> Sides:
    lasts = [[_last(answers) for answers in side.answers if answers] for side in (old, new)]
    distinct = frozenset(itertools.chain(*map(_of_several_pages, lasts)))
    sides = []
    for (name, _, root), answers in zip((old, new), lasts, strict=True):
        side = Side(name, {}, root, distinct)
        for address, spellings in _grouped(answers, side.address).items():
            if answer := _deciding(spellings, side):
                side.answers[address] = answer
        sides.append(side)
    before, after = sides
    if before.root and after.root:  # a folder is known whole
        for address in before.pages.keys() - after.answers.keys():
            after.answers[address] = Answer(after.root + address, NEVER, None, is_missing=True)
    return Sides(before, after)


def source_side(name: str, infos: Iterable[PageInfo], problems: Iterable[Problem]) -> Answered:
    """Of the captures and problems that came from one source."""
    urls, own = answers_by_url(infos, problems), storage.url_of(_location(name))
    for root in () if own.startswith("http") else (storage.child_of(own, ""), own):
        if any(each[0].url.startswith(root) and each[0].page for each in urls):
            return Answered(name, urls, root)
    return Answered(name, urls)


def _named(reader: Reader, name: str) -> Answered:
    location = _location(name)
    prefixes = tuple(url_prefixes(storage.child_of(name, "")))

    def is_from(each: PageInfo | Problem) -> bool:
        return each.source == location or each.url.startswith(prefixes)

    if not (infos := list(filter(is_from, reader.infos(all_captures=True)))):
        raise UnknownSideError(
            f"{name} is no source of the index, and none of its URLs begins so; index it first"
        )
    return source_side(name, infos, filter(is_from, reader.catalog.problems()))


def _location(name: str) -> str:
    return name if "://" in name else Path(name).expanduser().resolve().as_posix()


def one_history(urls: list[list[Answer]], url: str) -> list[Answer]:
    """The conclusive answers of the spellings of `url`, oldest first."""
    if address_of(url) in _of_several_pages([_last(answers) for answers in urls]):
        urls = [
            own for own in urls if without_tracking(own[0].url) == without_tracking(url)
        ] or urls
    answers = sorted(itertools.chain(*urls), key=lambda each: (each.at, each.page is not None))
    pages = [each for each in answers if each.page]

    def is_of_spelling(answer: Answer) -> bool:
        """Such as the redirect from `http`, or a 404 for a last slash."""
        if answer.target:
            return address_of(answer.target) == address_of(answer.url)
        return not answer.page and any(
            each.url != answer.url and abs(each.at - answer.at) <= DAY for each in pages
        )

    return [each for each in answers if each.is_conclusive and not is_of_spelling(each)]


def _last(answers: list[Answer]) -> Answer:
    """An error says nothing of whether the page exists, so it counts only if all are errors."""
    last = next((each for each in reversed(answers) if each.is_conclusive), answers[-1])
    return replace(last, failed_later=answers[-1]) if answers[-1].at - last.at > DAY else last


def _grouped(answers: list[Answer], key: Callable[[str], str]) -> dict[str, list[Answer]]:
    groups = defaultdict(list)
    for answer in answers:
        groups[key(answer.url)].append(answer)
    return groups


def _of_several_pages(answers: list[Answer]) -> Iterable[str]:
    """A server may give one page with `www.` and another without."""
    for address, spellings in _grouped(answers, address_of).items():
        if len(spellings) > 1:
            pages = {without_tracking(a.url): a.page.title for a in _recent(spellings) if a.page}
            if len(set(pages.values())) > 1:
                yield address


def _recent(spellings: list[Answer]) -> list[Answer]:
    latest = max(each.at for each in spellings)
    return [each for each in spellings if each.at >= latest - DAY]


def _deciding(spellings: list[Answer], side: Side) -> Answer | None:
    """One crawl may get the page under one spelling, and a redirect or a 404 under another."""
    spellings = [
        a for a in spellings if not a.target or side.address(a.target) != side.address(a.url)
    ]
    conclusive = [each for each in spellings if each.is_conclusive] or spellings
    return max(_recent(conclusive), key=lambda a: (a.page is not None, a.at)) if spellings else None
