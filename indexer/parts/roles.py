"""Which boxes of a page are forms, tables, cards, lists and menus."""

import functools
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import Kind
from websim.core.tree import Indexes, Mask
from websim.indexer.parts.marks import Mark, Marks, Region
from websim.indexer.vectors.encodings import keys_of, name_key

_LEAST_ITEMS = 3  # of a list or a menu
_MENU_LINKS, _MENU_CHARS = 0.85, 30  # the share of a menu's text in links, and the most per link
_CHARS_PER_CONTROL = 100  # at most, where fields are taken as a form without a `form` element
_PAGE_WIDE_CHARS, _PAGE_WIDE_SHARE = 1500, 0.7  # a `form` with so much text wraps the page
_CARD_CHARS = 8, 6000
_LONE_CARD_CHARS = 600
_LEAST_COSINE = 0.8  # between the outlines of two similar cards
_SIZE_RATIO = 3  # of two cards' numbers of pieces
_SIBLINGS_COMPARED = 3  # a card is compared with this many following siblings
_OUTLINE_SIZE = 48
_PROSE = ("p", "pre", "code", "h1", "h2", "h3", "h4", "h5", "h6", "button", "svg", "math")
_NO_CARDS = ("html", "body", "thead", "tfoot")


class Role(IntEnum):
    """A box that could have several roles has the first of them."""

    FORM = 0
    TABLE = 1
    MENU = 2
    LIST = 3
    CARD = 4


class Roles:
    def __init__(self, marks: Marks) -> None:
        self._marks, self._tree, self._boxes = marks, marks.tree, marks.model.boxes
        self._chars, self._fields = marks.chars_in, marks.fields_in
        self._pieces = marks.totals(marks.starts_piece)  # images, controls, and boxes with text
        self._controls = marks.totals(marks.kind >= Mark.BUTTON)
        is_link = self._tree.outermost(self._boxes.link) & (self._pieces > 0)
        self._links = self._tree.totals(is_link)

    def found(self) -> tuple[Indexes, Indexes]:
        """The boxes that are parts, in the page's order, and their roles."""
        cards = self._repeated()
        masks = np.array(
            [self._forms, self._tables(), self._menus(), self._lists(cards), cards | self._framed()]
        )
        boxes = np.flatnonzero(masks.any(axis=0))
        roles = masks[:, boxes].argmax(axis=0)
        # Of boxes that hold the same pieces, the one with the first role stays; of cards the outer.
        inner = self._pieces < self._pieces[self._tree.up]
        content = self._tree.nearest(inner)[boxes]
        order = np.lexsort((roles, content))
        kept = np.sort(order[np.diff(content[order], prepend=-1) > 0])
        return boxes[kept], roles[kept]

    def is_form(self, region: Region) -> bool:
        """Whether a region is a form, or mostly one and not a card among others with fields."""
        if (box := region.box) is not None and self._controls[box]:
            cards = self._repeated() & (self._fields > 0)
            is_listed = cards[box] and self._children(cards)[self._tree.up[box]] >= _LEAST_ITEMS
            if self._forms[box] or is_listed:
                return bool(self._forms[box])
        pieces = region.marks[self._marks.starts_piece[region.marks]]
        is_control = self._marks.kind[pieces] >= Mark.BUTTON
        in_form = is_control | self._in_form[self._marks.box[pieces]]
        return bool((self._marks.kind[pieces] > Mark.BUTTON).any() and in_form.mean() >= 0.5)

    @functools.cached_property
    def _forms(self) -> Mask:
        """`form` elements, and fields that stand together without one."""
        tree, chars = self._tree, self._chars
        forms = self._boxes.tagged("form") & (self._controls > 0)
        page_wide = chars > max(_PAGE_WIDE_CHARS, _PAGE_WIDE_SHARE * chars[0])
        own = forms & ~page_wide
        loose = ~tree.within(own) & (tree.totals(own) == 0) & (self._fields > 0)
        loose &= chars <= _CHARS_PER_CONTROL * (1 + self._controls)
        loose &= self._links <= 2 + self._fields
        outermost = tree.outermost(loose)
        # The innermost box that holds all of a group's controls, or a lone field and its label.
        group = tree.nearest(outermost)
        whole = tree.within(outermost) & (self._controls == self._controls[group])
        return forms | self._innermost(whole & (self._pieces > 1))

    def _tables(self) -> Mask:
        """A table that holds another one only lays the page out."""
        tables = self._innermost(self._boxes.tagged("table"))
        rows = self._tree.totals(self._boxes.tagged("tr") & (self._pieces > 1))
        return np.asarray(tables & (rows > 1) & ~self._in_form)

    def _menus(self) -> Mask:
        marks = self._marks
        linked = marks.totals(marks.chars * self._boxes.link[marks.box])
        menus = (linked >= _MENU_LINKS * self._chars) & (self._chars <= _MENU_CHARS * self._links)
        items = self._children(self._links > 0)
        bare_items = self._children((self._links > 0) & (self._pieces <= 2 * self._links))
        return np.asarray(menus & (bare_items >= _LEAST_ITEMS) & (2 * bare_items > items))

    def _lists(self, cards: Mask) -> Mask:
        listed = self._boxes.tagged("ul", "ol", "dl") & (
            self._children(self._chars > 0) >= _LEAST_ITEMS
        )
        of_cards = self._children(cards) >= _LEAST_ITEMS
        of_cards &= self._children(cards * self._chars) > self._chars / 2
        return np.asarray((listed | of_cards) & ~self._in_form & ~self._boxes.tagged(*_NO_CARDS))

    def _repeated(self) -> Mask:
        """Boxes that are built like a sibling, and the boxes of their kind in other rows."""
        tree, cards = self._tree, np.zeros(len(self._tree), bool)
        boxes = np.flatnonzero(self._may_be_card)
        if not len(boxes):
            return cards
        tags = np.array([name_key(tag) for tag in self._boxes.tag])
        boxes = boxes[np.lexsort((tags[boxes], tree.parent[boxes]))]
        outline = self._outlines(tags, boxes)
        names = np.array([name_key(self._boxes.names[box]) for box in boxes.tolist()])
        pieces, family = self._pieces[boxes], keys_of(tree.parent[boxes], tags[boxes])

        def alike(a: Indexes, b: Indexes) -> Mask:
            cosine = np.einsum("ij,ij->i", outline[a], outline[b])
            sized = np.abs(np.log(pieces[a] / pieces[b])) <= np.log(_SIZE_RATIO)
            return np.asarray((cosine >= _LEAST_COSINE) & sized)

        paired = np.zeros(len(boxes), bool)
        for step in range(1, _SIBLINGS_COMPARED + 1):
            a = np.flatnonzero(family[step:] == family[:-step])
            a = a[alike(a, a + step) | ((names[a] == names[a + step]) & (names[a] != 0))]
            paired[a] = paired[a + step] = True
        # Where most siblings are cards, the odd ones are too: a featured one, or one sold out.
        member = np.unique(family, return_inverse=True)[1]
        paired |= (2 * np.bincount(member, paired) > np.bincount(member))[member]
        path = keys_of(tree.depth[boxes], tags[boxes], tags[tree.up[boxes]], names)
        model = dict(zip(path[paired].tolist(), np.flatnonzero(paired).tolist(), strict=True))
        like = np.array([model.get(key, -1) for key in path.tolist()])
        paired |= (like >= 0) & ((names != 0) | alike(np.arange(len(boxes)), like))
        cards[boxes[paired]] = True
        return cards

    def _outlines(self, tags: Indexes, boxes: Indexes) -> NDArray[np.float64]:
        """For each of some boxes, how often each tag lies in each other one, as a unit vector."""
        count, filled = len(self._tree), np.flatnonzero(self._pieces > 0)
        bucket = keys_of(tags[filled], tags[self._tree.up[filled]]) % np.uint64(_OUTLINE_SIZE)
        places = np.sort(bucket.astype(np.intp) * count + filled)
        starts = np.arange(_OUTLINE_SIZE) * count
        counts = places.searchsorted(starts + self._tree.end[boxes, None])
        counts -= places.searchsorted(starts + boxes[:, None] + 1)
        return np.asarray(np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(1)))

    def _framed(self) -> Mask:
        """A card with no sibling: a small box with a frame, a fill or a name that says so."""
        boxes = self._boxes
        framed = boxes.filled | (boxes.borders == 0b1111)
        framed &= (boxes.rect[:, 2] < 0.6 * self._marks.model.width) & (boxes.kind == Kind.BLOCK)
        small = self._may_be_card & (self._chars <= _LONE_CARD_CHARS) & (self._pieces > 2)
        for box in np.flatnonzero(small & ~framed).tolist():
            framed[box] = boxes.tag[box] == "article" or "card" in boxes.names[box].split()
        in_forms = self._marks.totals(self._marks.starts_piece & self._in_form[self._marks.box])
        return np.asarray(framed & small & (2 * in_forms < self._pieces))

    @functools.cached_property
    def _may_be_card(self) -> Mask:
        marks, tree = self._marks, self._tree
        sized = (
            (self._pieces > 1) & (self._chars >= _CARD_CHARS[0]) & (self._chars <= _CARD_CHARS[1])
        )
        prose = self._boxes.tagged(*_PROSE)
        pictured = marks.totals(marks.kind == Mark.IMAGE) > 0
        in_prose = tree.within(prose) & ~(self._boxes.tagged("p") & pictured)
        return np.asarray(sized & ~in_prose & ~self._in_form & ~self._boxes.tagged(*_NO_CARDS))

    @functools.cached_property
    def _in_form(self) -> Mask:
        """A form that is mostly text, such as one around a shop's products, may hold parts."""
        return self._tree.within(self._forms & (self._links <= 5 + self._fields))

    def _children(self, values: NDArray[np.number] | Mask) -> NDArray[np.float64]:
        """For each box, the sum of its children's values."""
        return np.bincount(self._tree.up[1:], values[1:], len(self._tree)).astype(np.float64)

    def _innermost(self, mask: Mask) -> Mask:
        return np.asarray(mask & (self._tree.totals(mask) == 1))
