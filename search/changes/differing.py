"""The difference between some items of two captures: in words, links and pictures, and where."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import regex

from websim.search.changes.items import Form, Item, Items, Rect, without_noise
from websim.search.changes.pictures import is_same_picture
from websim.search.overlap.difference import Difference, Word, aligned, difference, excerpt
from websim.search.overlap.wording import DATE

_ASPECTS = ("words", "numbers", "dates", "code", "title", "links", "pictures")
_NUMBER = regex.compile(r"[-+−\p{Sc}]*\d[\d.,]*(?<![.,])[%\p{Sc}]?")
_URL_END = 58  # characters; the ends of two URLs say more than their common start

Said = dict[Item, str]  # lines, each without its noise


@dataclass(frozen=True)
class Replaced:
    """A link's words or a picture's alternative text, and its URLs. None where it had none."""

    text: str
    before: str | None
    after: str | None

    def excerpt(self) -> str:
        if (self.before or "") == (self.after or ""):
            return f"“{self.text or self.after or 'without a name'}” differs"
        urls = self.before, self.after
        return excerpt(*(url and "…" * (len(url) > _URL_END) + url[-_URL_END:] for url in urls))


@dataclass(frozen=True)
class PageDifference(Difference):
    """Of two captures' own content. A region is x, y, width and height on the page, in pixels.
    `viewport` is the size of the screen that their screenshots show, if they have some."""

    links: list[Replaced] = field(default_factory=list)
    pictures: list[Replaced] = field(default_factory=list)
    before_regions: list[Rect] = field(default_factory=list)
    after_regions: list[Rect] = field(default_factory=list)
    viewport: tuple[int, int] | None = None
    aspects: list[str] = field(default_factory=list)  # what changed, such as `numbers`
    frame: list[str] = field(default_factory=list)  # excerpts of how the frame changed

    def excerpts(self) -> Iterator[str]:
        yield from super().excerpts()
        yield from (f"link {each.excerpt()}" for each in self.links)
        yield from (f"picture {each.excerpt()}" for each in self.pictures)


def page_difference(old: Items, ours: list[Item], new: Items, theirs: list[Item]) -> PageDifference:
    old_lines, new_lines = ([item for item in items if item.is_line] for items in (ours, theirs))
    changed: set[Item | None] = set()
    aspects: set[str] = set()

    def split(olds: slice, news: slice) -> tuple[list[Word], list[Word]]:
        """Also notes which of these lines changed, and how."""
        before = {line: old.words(line) for line in old_lines[olds]}
        after = {line: new.words(line) for line in new_lines[news]}
        _match_capitals(before | after)
        a, b = _said(before), _said(after)
        if " ".join(a.values()) != " ".join(b.values()):
            a, b = _without(a, b), _without(b, a)
            aspects.update(_aspects(a, b))
            changed.update(a, b)
        return [*itertools.chain(*before.values())], [*itertools.chain(*after.values())]

    def replaced(form: Form, is_same: Callable[[Item, Item], bool]) -> Iterator[Replaced]:
        a, b = ([item for item in items if item.form == form] for items in (ours, theirs))
        for _, olds, news in aligned([item.key for item in a], [item.key for item in b]):
            for before, after in itertools.zip_longest(a[olds], b[news]):
                if not (before and after and is_same(before, after)):
                    aspects.add(f"{form}s")
                    changed.update((before, after))
                    urls = (item.target if item else None for item in (before, after))
                    yield Replaced((after or before).text, *urls)

    def regions(page: Items, items: list[Item]) -> list[Rect]:
        return [*dict.fromkeys(page.rect(item) for item in items if item in changed and item.box)]

    words = difference([line.text for line in old_lines], [line.text for line in new_lines], split)
    links = list(replaced("link", lambda a, b: a.key == b.key))
    pictures = list(replaced("picture", lambda a, b: is_same_picture(old, a, new, b)))
    is_seen = old.info.is_rendered and new.info.is_rendered
    return PageDifference(
        **vars(words),
        links=links,
        pictures=pictures,
        before_regions=regions(old, ours),
        after_regions=regions(new, theirs),
        viewport=(new.model.width, new.model.height) if is_seen else None,
        aspects=sorted(aspects, key=_ASPECTS.index),
    )


def _match_capitals(lines: dict[Item, list[Word]]) -> None:
    """A stylesheet may put a whole line in capitals."""
    capitals = {line.text for line in lines if _is_in_capitals(line)}
    for line, words in lines.items():
        if capitals and line.text.upper() in capitals:
            words[:] = [Word(word.text, word.key.upper()) for word in words]


def _is_in_capitals(line: Item) -> bool:
    return line.form == "prose" and line.text.isupper() and not any(map(str.isdigit, line.text))


def _said(lines: dict[Item, list[Word]]) -> Said:
    said = {line: without_noise(words) for line, words in lines.items()}
    return {line: text for line, text in said.items() if text}


def _without(lines: Said, others: Said) -> Said:
    there = set(others.values())
    return {line: text for line, text in lines.items() if text not in there}


def _aspects(old: Said, new: Said) -> set[str]:
    aspects: set[str] = {line.form for line in old | new if line.form in ("code", "title")}
    a, b = (" ".join(own[i] for i in own if i.form not in aspects).lower() for own in (old, new))
    for aspect, pattern in (("dates", DATE), ("numbers", _NUMBER)):
        if pattern.findall(a) != pattern.findall(b):
            aspects.add(aspect)
        a, b = pattern.sub("", a), pattern.sub("", b)
    return aspects | {"words"} if a.split() != b.split() or not aspects else aspects
