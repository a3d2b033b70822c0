"""Which of a capture's items are its own, which are its frame, and which are in doubt.

The main text cannot tell: it may lack a price, a list of vacancies or a box of facts. So all is
the page's own unless its place shows it to be a menu, a teaser or an advert.
"""

import re
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import BlockClass, Region
from websim.core.boxes import Kind
from websim.core.identity import site_of
from websim.core.tree import Mask
from websim.indexer.derive import stored_blocks
from websim.search.changes.items import Item, Items


class Standing(IntEnum):
    OWN = 0
    DOUBT = 1  # the page's own, unless its siblings have changed alike
    FRAME = 2


def _names(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{words})(?![a-z])")


_EDGE = _names(
    r"(?:site|page|nav|main|global)?(?:header|footer)|masthead|topbar|banner|contentinfo"
)
_MENU = _names(r"(?:main|top|sub|site)?nav\w*|menu\w*|breadcrumbs?|pagina\w+|pager")
_SIDE = _names(r"\w*sidebar\w*|aside|complementary|widgets?|teasers?|latest|recent|tags|toc")
_TEASERS = _names(
    r"related\w*|recommend\w*|suggest\w*|similar|popular|trending|up-?sells?|cross-?sells?"
    r"|shar(?:e|ing)\w*|social\w*|more-(?:news|stories|articles|posts)|read-?(?:more|next)"
)
_ADVERTS = _names(r"ads?|adv|advert\w*|ad(?:slot|unit|box|sby)\w*|sponsor\w*|werbung|anzeige")
_CAPTION = re.compile(
    r"(?:\w+ ){0,3}(?:also (?:bought|like|read|viewed)|may like|recommend|related)"
    r"|most (?:read|popular)"
    r"|(?:more|other|similar|latest) (?:news|stories|articles|posts|products|from|on)|trending"
    r"|read (?:more|next|also)|also read|auch (?:interess|gekauft)|kauften auch|ähnliche"
    r"|meistgelesen|à lire aussi|lire aussi|vous aimerez|te puede interesar|también te|relacionad"
    r"|leggi anche|читайте также|похожие|関連記事|おすすめ|相关(?:文章|推荐)",
    re.IGNORECASE,
)
_ADVERT_CAPTION = re.compile(
    r"(?:advert(?:isement)?|ad|sponsored\b.*|anzeige|werbung|publici\w+|реклама|広告|广告)\W*", re.I
)
_DOCUMENT = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|csv|zip|t?gz|exe|dmg|ics)(?:[?#]|$)", re.I
)
_HELD = 0.85  # of the main text, in the box that holds it
_ARTICLE, _CARD, _CAPTION_CHARS, _ICON = 1000, 500, 60, 48  # characters; pixels


def standings(page: Items) -> list[Standing]:
    """Of `page.all`."""
    items = page.all
    if not len(page.model.runs):
        return [Standing.OWN] * len(items)
    places = _Places(page)
    boxes = np.array([item.box for item in items], np.intp)
    inner = places.share(items, places.inner)
    linked = (
        places.share(items, page.model.boxes.link | (page.model.boxes.kind == Kind.FRAME)) >= 0.5
    )
    leads_on = (inner >= 0.5) | places.in_card[boxes]
    is_frame = (
        places.edge[boxes] | (leads_on & places.beside[boxes]) | (linked & places.adverts[boxes])
    )
    is_frame |= linked & (places.above | (places.outside & places.is_picture))[boxes]
    is_frame |= _under_captions(items, leads_on, linked, places)
    sizes = page.model.boxes.rect[boxes, 2:].max(axis=1)
    in_doubt = ~places.own[boxes] | (places.is_picture[boxes] & (sizes <= _ICON))
    found = np.where(is_frame, Standing.FRAME, in_doubt * Standing.DOUBT)
    return list(map(Standing, found.tolist()))


class _Places:
    """Masks over a page's boxes."""

    def __init__(self, page: Items) -> None:
        self._page, boxes, runs = page, page.model.boxes, page.model.runs
        self._tree = tree = boxes.tree
        self._chars = tree.totals_at(runs.box, runs.chars)
        numbers, blocks = np.arange(len(tree)), stored_blocks(page.derived)
        is_content = blocks.classes <= BlockClass.MAIN_TEXT
        mass = tree.totals_at(blocks.box, is_content * np.array([*map(len, blocks.text)]))
        first = [
            *blocks.box[is_content][:1].tolist(),
            *np.flatnonzero(boxes.tagged("h1")).tolist(),
            0,
        ]
        self.title = title = first[0]
        around = (numbers <= title) & (tree.end > title)
        has_more = tree.totals_at(blocks.box, np.ones(len(blocks.box))) > 1
        holder = int(np.flatnonzero(around & (mass >= _HELD * mass[0]) & has_more).max(initial=0))
        self._holds = around | (mass > mass[0] / 2)

        in_holder = tree.within(numbers == holder) & bool(is_content.any())
        mains = (boxes.tagged("main") | self._named(re.compile(r"^main(?: |$)"))) & around
        in_main = tree.within(mains) | (in_holder & (not mains.any()))
        is_after = numbers >= tree.end[title] if title else numbers > 0
        if not mains.any():
            left, _, width, _ = boxes.rect[holder]
            in_main |= (
                is_after & (boxes.rect[:, 0] < left + width) & (boxes.rect[:, ::2].sum(1) > left)
            )

        self.is_picture = boxes.kind == Kind.IMAGE
        self.inner = self._inner_links()
        self.in_card = self._cards()
        in_article = tree.within(boxes.tagged("article") | mains)
        menus = self._zone(_MENU, "nav")
        has_text = mass >= self._chars / 2
        self.edge = tree.within(
            self._zone(_EDGE, "header", "footer") & ~in_article & ~(has_text & in_holder)
        )
        self.edge |= tree.within(menus & boxes.tagged("nav") & ~in_main & ~in_holder)
        self.adverts = tree.within(self._zone(_ADVERTS))
        self.outside, self.above = ~(in_main | in_holder), ~(in_main | in_holder | is_after)
        teasers = tree.within(self._zone(_TEASERS))
        sides = tree.within(self._zone(_SIDE, "aside", "footer") | (menus & ~has_text))
        by_template = np.zeros(len(tree), bool)
        by_template[blocks.box[blocks.regions == Region.FRAME]] = True
        is_text = np.zeros(len(tree), bool)
        is_text[blocks.box[is_content]] = True

        seen = ~(self.edge | self.outside | teasers)[runs.box]
        plain, links = (
            runs.chars[seen & each].sum() for each in (~boxes.link[runs.box], self.inner[runs.box])
        )
        self.beside = self.outside | teasers
        if plain > links or plain >= _ARTICLE:  # otherwise its links are what the page is for
            self.beside |= sides
        if plain >= _ARTICLE:
            self.beside |= ~is_text[boxes.container] & (~in_holder | by_template[boxes.container])
        self.own = in_holder & ~(sides | teasers | self.adverts | by_template[boxes.container])
        self.own[0] = False  # the `title` element

    def share(self, items: list[Item], marked: Mask) -> NDArray[np.float64]:
        """Of each item's text in the marked boxes. One without text goes by its box."""
        runs = self._page.model.runs
        whole, part = (
            np.append(0, np.cumsum(w)) for w in (runs.chars, runs.chars * marked[runs.box])
        )
        start, stop = np.array([(each.runs.start, each.runs.stop) for each in items]).T
        by_box = marked[[each.box for each in items]]
        share = (part[stop] - part[start]) / (whole[stop] - whole[start]).clip(1)
        return np.where(stop > start, share, by_box)

    def _named(self, pattern: re.Pattern[str]) -> Mask:
        names = self._page.model.boxes.names
        found = {name for name in set(names) if pattern.search(name)}
        return np.array([name in found for name in names])

    def _zone(self, pattern: re.Pattern[str], *tags: str) -> Mask:
        """A wrapper of the whole page may be named after what else it holds."""
        return (self._named(pattern) | self._page.model.boxes.tagged(*tags)) & ~self._holds

    def _inner_links(self) -> Mask:
        """Those to other pages of the site. One to a document or a payment is never a teaser."""
        page = self._page
        is_inner, site = page.model.boxes.link.copy(), site_of(page.info.url) or page.info.site
        leaves = np.zeros(len(is_inner), bool)
        for item in page.all:
            if item.form == "link":
                host = item.target.partition("://")[2].partition("/")[0]
                is_near = item.target.startswith("file:") or site in host
                leaves[item.box] = not is_near or bool(_DOCUMENT.search(item.target))
        return is_inner & ~self._tree.within(leaves & is_inner)

    def _cards(self) -> Mask:
        """A teaser has a picture, a date and a few words beside its link, and others beside it."""
        tree, model = self._tree, self._page.model
        linked = tree.totals_at(model.runs.box, model.runs.chars * self.inner[model.runs.box])
        is_card = (linked >= 0.1 * self._chars) & (linked > 0) & (self._chars <= _CARD)
        is_card &= model.boxes.kind == Kind.BLOCK
        return tree.within(
            is_card & (np.bincount(tree.up, is_card, len(tree))[tree.up] > 1) & ~self._holds
        )


def _under_captions(items: list[Item], leads_on: Mask, linked: Mask, places: _Places) -> Mask:
    """A line such as "Related stories" or "Advertisement", and the links that follow it."""
    found = np.zeros(len(items), bool)
    lines = [number for number, item in enumerate(items) if item.is_line and item.runs]
    for place, number in enumerate(lines):
        caption = items[number]
        is_advert = _ADVERT_CAPTION.fullmatch(caption.text[:_CAPTION_CHARS])
        if caption.box == places.title or not (is_advert or _CAPTION.match(caption.text)):
            continue
        follows, last = linked if is_advert else leads_on, place
        if len(caption.text) > _CAPTION_CHARS and not follows[number]:
            continue
        while (
            last + 1 < len(lines)
            and follows[lines[last + 1]]
            and not (
                follows[number]
                and not is_advert
                and last == place
                and len(caption.text) > _CAPTION_CHARS
            )
        ):
            last += 1
        if last > place or follows[number] or is_advert:
            end = items[lines[last]]
            for other, item in enumerate(items):
                within = caption.runs.start <= item.runs.start < end.runs.stop
                found[other] |= (
                    within
                    if item.runs
                    else bool(follows[other]) and caption.box < item.box <= end.box + 2
                )
    return found
