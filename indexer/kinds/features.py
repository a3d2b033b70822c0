"""The features for classifying a page's kind: its words, markup, forms and URL.

No feature reads a colour, a font, a place or a block's class. So a page keeps its kind without its
CSS, and under another block classifier.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from urllib.parse import unquote

import numpy as np

from websim.core.boxes import Kind
from websim.core.tree import Mask
from websim.indexer.classifier.markup import HEADING_TAGS
from websim.indexer.kinds.cues import cue_counts, words_of
from websim.indexer.kinds.notices import notice_signs
from websim.indexer.segmentation.layout import Layout

Numbers = dict[str, float]

_EDGE_TAGS = ("header", "footer", "nav", "aside")
_COUNTED_TAGS = (
    *("a", "article", "blockquote", "button", "code", "dl", "form", "h1", "h2", "h3", "img"),
    *("li", "p", "pre", "section", "select", "table", "textarea", "time"),
)
_WEB_URL = re.compile(r"https?://([^/?#]*)([^?#]*)\??([^#]*)")
_FRONT_PAGE = re.compile(r"(/[a-z]{2}([-_][a-z]{2})?)?(/(index|default|home)(\.\w+)?)?/?")
# These two begin with a digit, since a search skips quickly to one.
_DATE = re.compile(r"[0-9](?:(?<=\b[12])[09]\d\d\b|:\d\d| \w+ ago\b)")
_PRICE = re.compile(
    r"[0-9](?:(?<=[$€£¥₹₽₩].)|(?<=[$€£¥₹₽₩] .)"
    r"| ?(?:[€₽円元원]|zł|Kč|руб|грн|(?:kr|EUR|USD|Ft|TL)\b))"
)
_NAME = re.compile(r"([a-z]{2,6})[a-z]*")
_LABEL_CHARS, _PROSE_CHARS = 60, 150
_STEM = itemgetter(slice(7))
_PROMINENT = ("url", "title", "h1", "headings", "opening")
_SIGN_IN_NUMBERS = 9  # that describe a sign-in form; each is -1 on a page without one
_READ_TOGETHER = (("url",), ("title", "h1", "headings"), ("buttons", "labels"), ("opening",))


@dataclass(frozen=True)
class Features:
    numbers: list[float]
    tokens: tuple[set[str], ...]  # of the markup, and of each group of places that is read together
    notice: list[float]  # the signs of a placeholder; empty for a page that cannot be one


def features_of(layout: Layout, url: str) -> Features:
    """`layout` has at least one block. Of a URL that is not on the web, nothing is read."""
    model, texts = layout.model, layout.blocks.text

    def joined(chosen: Mask, most: int) -> str:
        blocks = chosen.nonzero()[0][: most // 8].tolist()
        return "\n".join([texts[block] for block in blocks])[:most]

    plain = layout.link_share < 0.5
    in_h1, headings = layout.in_tag("h1"), layout.in_tag(*HEADING_TAGS, "legend")
    at_edge = layout.tree.within(layout.tagged(*_EDGE_TAGS))  # for each box
    inner = ~at_edge[layout.main_box]
    opening = plain & inner
    start = (in_h1 & opening).argmax()
    if layout.chars[start:] @ opening[start:] > _LABEL_CHARS:
        opening[:start] = False
    buttons = joined(layout.within(model.boxes.kind == Kind.BUTTON), 300)
    address = _WEB_URL.match(unquote(url[:2000]).lower())
    places = {
        "url": _url_text(address),
        "title": model.title[:200],
        "h1": joined(in_h1, 200),
        "headings": joined(headings & plain, 300),
        "opening": joined(opening if opening.any() else plain, 600),
        "buttons": " ".join([buttons, *model.prompts[:30]])[:600],
        "labels": joined(layout.chars < _LABEL_CHARS, 1500),
    }
    words = {place: words_of(text) for place, text in places.items()}
    cues = {place: cue_counts(own) for place, own in words.items()}
    brief = joined(layout.chars < _PROSE_CHARS, 8000)
    tags = Counter(model.boxes.tag)
    numbers = {
        "prices": len(_PRICE.findall(brief)),
        "dates": len(_DATE.findall(brief)),
        "images_per_char": tags["img"] / layout.chars.sum(),
        "code_share": layout.chars @ layout.in_tag("pre", "code") / layout.chars.sum(),
        **{tag: tags[tag] for tag in _COUNTED_TAGS},
        **_url_numbers(address),
        **_text_numbers(layout, headings, inner),
        "passwords": np.count_nonzero(model.boxes.kind == Kind.PASSWORD),
        "fields": np.count_nonzero(model.boxes.kind == Kind.FIELD),
    }
    form = [*_sign_in_form(layout, headings, at_edge).values()] or [-1.0] * _SIGN_IN_NUMBERS
    prominent = map(sum, zip(*(cues[place].values() for place in _PROMINENT), strict=True))
    names = {*_NAME.findall(" ".join(set(model.boxes.names))), *(f"<{tag}" for tag in tags)}
    stems = [set(map(_STEM, chain(*map(words.__getitem__, own)))) for own in _READ_TOGETHER]
    return Features(
        [*numbers.values(), *form, *prominent, *chain(*(own.values() for own in cues.values()))],
        (names, *stems),
        notice_signs(places, cues, numbers),
    )


def _url_text(address: re.Match[str] | None) -> str:
    """The subdomain, the path and the query. The rest of the host only names a site."""
    if not address:
        return ""
    subdomain = address[1].removeprefix("www.").split(".")[:-2][:1]
    return " ".join([*subdomain, address[2], address[3]])[:300]


def _url_numbers(address: re.Match[str] | None) -> Numbers:
    path, query = address.group(2, 3) if address else ("", "")
    segments = [segment for segment in path.split("/") if segment]
    last = segments[-1] if segments else ""
    numbers: Numbers = {
        "url_front": bool(_FRONT_PAGE.fullmatch(path)),
        "url_steps": len(segments),
        "url_slug": max((own.count("-") + own.count("_") for own in segments), default=0),
        "url_last": len(last),
        "url_digits": sum(map(str.isdigit, last)),
        "url_dated": bool(re.search(r"/20\d\d[/-]", path)),
        "url_query": len(query),
    }
    return numbers if address else dict.fromkeys(numbers, -1.0)


def _text_numbers(layout: Layout, headings: Mask, inner: Mask) -> Numbers:
    chars, texts, linked = layout.chars, layout.blocks.text, layout.link_share > 0.5
    total, plain = chars.sum(), chars * (1 - layout.link_share)
    prose = plain * (chars >= _PROSE_CHARS)
    paragraphs, all_prose = prose.nonzero()[0], prose.sum()
    span = slice(paragraphs[0], paragraphs[-1] + 1) if len(paragraphs) else slice(0, 0)
    return {
        "chars": total,
        "blocks": len(layout),
        "plain": plain.sum(),
        "plain_share": plain.sum() / total,
        "inner_plain_share": plain @ inner / (chars @ inner + 1),
        "prose": all_prose,
        "prose_share": all_prose / total,
        "prose_blocks": len(paragraphs),
        "prose_of_span": all_prose / (chars[span].sum() + 1),
        "prose_stretches": np.count_nonzero(paragraphs[1:] - paragraphs[:-1] > 2),
        # How much of the prose one element holds as its own children, as in an article.
        "prose_together": np.bincount(layout.tree.up[layout.container], prose).max()
        / (all_prose + 1),
        "longest": chars.max(),
        "linked_blocks": np.count_nonzero(linked & inner),
        "linked_headings": np.count_nonzero(headings & linked),
        "plain_headings": np.count_nonzero(headings & ~linked),
        "repeated": 1 - len(set(texts)) / len(texts),
        "repeated_in_span": len(texts[span]) - len(set(texts[span])),
        "title_chars": len(layout.model.title),
    }


def _sign_in_form(layout: Layout, headings: Mask, at_edge: Mask) -> Numbers:
    """A sign-in form is a lone password field with few others. Its position counts too."""
    boxes, tree = layout.model.boxes, layout.tree
    passwords, is_field = np.flatnonzero(boxes.kind == Kind.PASSWORD), boxes.kind == Kind.FIELD
    if not len(passwords):
        return {}
    # Where no `form` element bounds a field, the nearest box with some text and a button does.
    chars_in = tree.totals_at(layout.model.runs.box, layout.model.runs.chars)
    passwords_in, fields_in = tree.totals(boxes.kind == Kind.PASSWORD), tree.totals(is_field)
    buttons_in = tree.totals(boxes.kind == Kind.BUTTON)
    form = tree.nearest(
        layout.tagged("form") | ((buttons_in > 0) & (fields_in > 0) & (chars_in > 0))
    )
    lone = passwords[(passwords_in[form[passwords]] == 1) & (fields_in[form[passwords]] <= 4)]
    if not len(lone):
        return {}
    box = max(lone.tolist(), key=lambda box: (not at_edge[box], box))
    before = layout.blocks.box < box
    plain = layout.chars * (1 - layout.link_share)
    above = np.flatnonzero(before & headings)
    heading = layout.blocks.text[above[-1]][:200] if len(above) else ""
    return {
        "form_at_the_edge": at_edge[box],
        "form_fields": fields_in[form[box]],
        "form_chars": chars_in[form[box]],
        "plain_before_form": plain[before].sum(),
        "plain_after_form": plain[~before].sum(),
        "share_before_form": layout.chars[before].sum() / layout.chars.sum(),
        "heading_to_form": before.sum() - above[-1] if len(above) else 999,
        "form_is_headed": cue_counts(words_of(heading))["sign_in"],
        "fields_beside_form": fields_in[0] - fields_in[form[box]],
    }
