"""Which of a capture's items are its own, which are its frame, and which are in doubt.

The main text cannot tell: it may lack a price, a list of vacancies or a box of facts. So all is
the page's own unless its place shows it to be a menu, a teaser or an advert.
"""

import re
from enum import IntEnum

import numpy as np

from websim.core.blocks import BlockClass, Region
from websim.core.boxes import Kind
from websim.core.kinds import PageKind
from websim.core.tree import Mask
from websim.indexer.classifier.records import PRICE
from websim.indexer.derive import stored_blocks
from websim.search.changes.items import ARTICLE_CHARS, Item, Items
from websim.search.changes.phrases import phrase

_DOCUMENT = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|csv|zip|t?gz|exe|dmg|ics)\b", re.I)
_HELD = 0.85  # of the main text, in the box that holds it
_CARD = 500  # characters at most
_HEADLINE = 20  # characters of a teaser's link, at least
_LINKING_KINDS = (PageKind.LISTING, PageKind.LANDING, PageKind.DOCUMENTATION)
_ICON = 48  # pixels


class Standing(IntEnum):
    TEXT = 0  # in the main text
    OWN = 1  # beside the main text, in the box that holds it
    DOUBT = 2  # anywhere else
    TEASER = 3  # the frame's, unless it has other digits while all teasers lead where they did
    FRAME = 4


def standings(page: Items) -> list[Standing]:
    """Of `page.all`."""
    if not len(page.model.runs):
        return [Standing.OWN] * len(page.all)
    boxes, places = page.model.boxes, _Places(page)
    at = np.array([item.box for item in page.all])
    is_picture = boxes.kind[at] == Kind.IMAGE
    linked = places.mostly(boxes.link | (boxes.kind == Kind.FRAME))
    is_inner = places.mostly(places.inner_links)
    leads_on = is_inner | places.cards[at]
    adverts = places.zone("advert_name") | places.under("advert_caption", linked)
    named, teasers = places.teasers(places.under("teaser_caption", leads_on))
    is_listed = places.cards[at] | _among_others(page.all, leads_on)
    is_teaser = leads_on & (named[at] | (teasers[at] & is_listed))
    is_frame = places.edges[at] | (is_inner & (places.menus & places.outside)[at])
    is_frame |= linked & adverts[at] & ~(is_inner & places.held[at])
    is_frame |= linked & places.outside[at] & (is_picture | (at < places.title))
    is_frame |= [bool(phrase("advert_caption").match(item.text)) for item in page.all]
    is_frame |= places.outside[at] & [item.form == "folded" for item in page.all]
    is_byline = np.array([bool(phrase("stamp").match(item.text)) for item in page.all])
    is_icon = is_picture & (boxes.rect[at, 2:].max(axis=1) <= _ICON)
    is_own = (places.held & ~(teasers | adverts | places.sides | places.framed))[at] & ~is_icon
    cases = {
        Standing.FRAME: is_frame,
        Standing.TEASER: is_teaser,
        Standing.DOUBT: ~is_own | (at < max(places.title, 1)),
        Standing.OWN: ~places.text[at] | is_byline,
    }
    return list(map(Standing, np.select([*cases.values()], [*cases], Standing.TEXT).tolist()))


def _among_others(items: list[Item], leads_on: Mask) -> Mask:
    """Whether each is in a list of headlines. A short link between facts may be "Book now"."""
    lines = [number for number, item in enumerate(items) if item.is_line and item.runs]
    starts = np.array([items[number].runs.start for number in lines])
    line_of = (starts.searchsorted([item.runs.start for item in items], "right") - 1).clip(0)
    links = np.bincount(line_of, [item.form == "link" for item in items], len(lines))
    leads = np.pad(leads_on[lines], 1)
    is_long = np.array([len(items[number].text) > _HEADLINE for number in lines])
    is_listed = is_long & leads[1:-1] & (leads[:-2] | leads[2:] | (links > 1))
    listed: Mask = is_listed[line_of] | [not item.runs for item in items]
    return listed


class _Places:
    """Masks over a page's boxes."""

    def __init__(self, page: Items) -> None:
        self._page, self._boxes, self._runs = page, page.model.boxes, page.model.runs
        boxes, tree, blocks = self._boxes, self._boxes.tree, stored_blocks(page.derived)
        numbers, is_text = np.arange(len(tree)), blocks.classes <= BlockClass.MAIN_TEXT
        self._chars = tree.totals_at(self._runs.box, self._runs.chars)
        self.text = np.isin(boxes.container, blocks.box[is_text])
        self.framed = np.isin(boxes.container, blocks.box[blocks.regions == Region.FRAME])

        headings = blocks.box[blocks.classes == BlockClass.HEADING]
        first = [*headings[boxes.tagged("h1")[headings]], *blocks.box[is_text][:1]]
        self.title = int([*first, *np.flatnonzero(boxes.tagged("h1")), 0][0])
        around = (numbers <= self.title) & (tree.end > self.title)
        mass = tree.totals_at(blocks.box, is_text * np.array([*map(len, blocks.text)]))
        has_blocks = tree.totals_at(blocks.box, np.ones(len(blocks.box))) > 1
        holder = np.flatnonzero(around & has_blocks & (mass >= _HELD * mass[0])).max(initial=0)
        self._wrappers = around | (mass > mass[0] / 2)
        self.held = tree.within(numbers == holder) & is_text.any()

        mains = (boxes.tagged("main") | self._named("main_name")) & around
        left, right = boxes.rect[:, 0], boxes.rect[:, 0] + boxes.rect[:, 2]
        below = (numbers > self.title) & (left < right[holder]) & (right > left[holder])
        self.outside = ~(self.held | (tree.within(mains) if mains.any() else below))

        is_mostly_text = self.held & (mass >= self._chars / 2)
        in_article = tree.within(boxes.tagged("article", "aside") | mains)
        self.edges = self.zone("edge_name", "header", "footer", but=in_article | is_mostly_text)
        self.edges |= tree.within(boxes.tagged("nav") & self.outside & ~self._wrappers)
        self.menus = self.zone("menu_name", "nav", but=is_mostly_text)
        self.sides = self.zone("side_name", "aside", "footer") | self.menus
        self.inner_links = self._inner_links()
        self.cards = self._cards()

    def zone(self, names: str, *tags: str, but: Mask | bool = False) -> Mask:
        """What lies in a box with such a name or tag. The page's wrappers may have any name."""
        chosen = self._named(names) | self._boxes.tagged(*tags)
        return self._boxes.tree.within(chosen & ~(self._wrappers | but))

    def under(self, caption: str, follows: Mask) -> Mask:
        """From a line such as "Related stories" to the end of the links that follow it."""
        found, start = np.zeros(len(self._boxes), bool), None
        for item, goes_on in zip(self._page.all, follows, strict=True):
            if not (item.is_line and item.runs):
                continue
            if start is not None and goes_on:
                found[start : self._boxes.tree.end[item.box]] = True
                continue
            if start is not None:
                found[start : item.box] = True
            start = (
                item.box if item.box != self.title and phrase(caption).match(item.text) else None
            )
        found[len(found) if start is None else start :] = True
        return found

    def teasers(self, captioned: Mask) -> tuple[Mask, Mask]:
        """Where links to other pages are not the page's own: by a name or caption, and at all.
        On a list of pages, they are its content."""
        box, chars = self._runs.box, self._runs.chars
        is_seen = ~(self.edges | self.outside)[box]
        leads_on = (self.inner_links | self.cards)[box]
        plain, links = chars @ (is_seen & ~leads_on), chars @ (is_seen & leads_on)
        kind, beside = self._page.derived.kind, self.outside.copy()
        named = self.zone("teaser_name") | (captioned & ~(self.text & (kind in _LINKING_KINDS)))
        if plain >= links / 2 or plain >= ARTICLE_CHARS:
            beside |= self.sides & ~(self.text & self.held)
        else:
            named &= self.outside
        if plain >= ARTICLE_CHARS and not self._is_for_sale():
            is_article = kind == PageKind.ARTICLE and plain > links
            beside |= ~self.text & (self.framed | (~self.held & is_article))
        return named, beside | named

    def _is_for_sale(self) -> bool:
        """Cards with prices below a text are what a category's page is for."""
        runs = np.flatnonzero((self.cards & ~self.outside)[self._runs.box]).tolist()
        return any(PRICE.search(self._runs.text[run]) for run in runs)

    def mostly(self, marked: Mask) -> Mask:
        """Whether half of each item's text is in the marked boxes, or else its own box is."""
        items, chars = self._page.all, self._runs.chars
        sums = np.append(0, np.cumsum(np.where(marked[self._runs.box], chars, -chars)))
        start, stop, box = np.array([(i.runs.start, i.runs.stop, i.box) for i in items]).T
        return np.where(stop > start, sums[stop] >= sums[start], marked[box])

    def _named(self, names: str) -> Mask:
        found = set(filter(phrase(names).search, set(self._boxes.names)))
        return np.array([own in found for own in self._boxes.names])

    def _inner_links(self) -> Mask:
        """Those to other pages of the site. One to a document or a payment is never a teaser."""
        links, leaves = self._boxes.link, np.zeros(len(self._boxes), bool)
        for item in self._page.all:
            if item.form == "link":
                is_document = bool(_DOCUMENT.search(item.target))
                leaves[item.box] = is_document or not self._page.is_on_site(item.target)
        inner: Mask = links & ~self._boxes.tree.within(leaves & links)
        return inner

    def _cards(self) -> Mask:
        """A teaser has a line that is a link, a picture, a date and a few words, and others beside
        it. In a box of facts, a link is only a part of its line."""
        boxes, tree, box = self._boxes, self._boxes.tree, self._runs.box
        line, chars = boxes.container[box], self._runs.chars
        whole, linked = (
            np.bincount(line, w, len(tree)) for w in (chars, chars * self.inner_links[box])
        )
        has_headline = tree.totals((linked >= _HEADLINE) & (linked >= 0.8 * whole)) > 0
        has_headline |= tree.totals((boxes.kind == Kind.IMAGE) & self.inner_links) > 0
        is_card = has_headline & (self._chars <= _CARD) & (boxes.kind == Kind.BLOCK)
        is_card &= ~(self._wrappers | boxes.tagged("tr", "td", "dd") | self.zone("comment_name"))
        return tree.within(is_card & (np.bincount(tree.up, is_card, len(tree))[tree.up] > 1))
