"""The features for classifying a page's kind: its words, markup, forms and URL.

No feature reads a colour, a font or a place, so a page without its CSS keeps its kind.
"""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import BlockClass
from websim.core.boxes import Kind
from websim.core.tree import Mask
from websim.indexer.classifier.markup import HEADING_TAGS, words_of
from websim.indexer.classifier.tokens import bucket, name_buckets, unit_rows
from websim.indexer.kinds.cues import CUES, PRICE
from websim.indexer.segmentation.layout import Layout

if TYPE_CHECKING:
    from scipy.sparse import csr_array

VIEWS = ("url", "title", "names", "labels")
Numbers = dict[str, float]

_COUNTED_TAGS = (
    *("a", "article", "blockquote", "button", "code", "dl", "form", "h1", "h2", "h3", "img"),
    *("li", "p", "pre", "section", "select", "table", "textarea", "time"),
)
_WEB_URL = re.compile(r"https?://([^/?#]*)([^?#]*)\??([^#]*)")
_FRONT_PAGE = re.compile(r"(/[a-z]{2}([-_][a-z]{2})?)?(/(index|default|home)(\.\w+)?)?/?")
_DATE = re.compile(r"\b(?:19|20)\d\d\b|\d:\d\d|\bago\b")
_LABEL_CHARS, _PROSE_CHARS = 60, 150
_MOST_CHARS = 3000  # of any text that is searched for cues
_NOTICE_CHARS = 600


@dataclass(frozen=True)
class Features:
    numbers: Numbers
    tokens: "csr_array"  # a row of hashed tokens for each of VIEWS


def features_of(layout: Layout, classes: NDArray[np.uint8], url: str) -> Features:
    """`layout` has at least one block. Of a URL that is not on the web, nothing is read."""
    model = layout.model
    texts = [text.lower() for text in layout.blocks.text]
    plain = layout.link_share < 0.5

    def joined(chosen: Mask, most: int = _MOST_CHARS) -> str:
        return "\n".join(texts[block] for block in np.flatnonzero(chosen).tolist())[:most]

    in_h1 = layout.in_tag("h1")
    headings = layout.in_tag(*HEADING_TAGS, "legend") | (classes == BlockClass.HEADING)
    host, path, query = _split_url(url)
    short = layout.chars < _LABEL_CHARS
    in_button = layout.within(model.boxes.kind == Kind.BUTTON)
    places = {
        "url": f"{host} {path} {query}"[:300],
        "title": model.title.lower()[:300],
        "h1": joined(in_h1, 200),
        "headings": joined(headings & plain, 300),
        "buttons": "\n".join([joined(in_button, 400), *model.prompts[:30]]).lower()[:800],
        "notice": joined(plain & (classes <= BlockClass.MAIN_TEXT), _NOTICE_CHARS)
        or joined(plain, _NOTICE_CHARS),
    }
    labels = joined(short)
    numbers = {
        f"{name}_in_{place}": float(len(cue.findall(text)))
        for name, cue in CUES.items()
        for place, text in places.items()
    }
    for name in ("password", "cart", "browse", "forum", "manual", "pitch"):
        numbers[f"{name}_in_labels"] = len(CUES[name].findall(labels))
    for name in ("sign_in", "register", "recovery", "absent", "idle", "parked"):
        numbers[f"{name}_named"] = sum(
            numbers[f"{name}_in_{place}"] > 0 for place in ("url", "title", "h1", "headings")
        )
    brief = joined(layout.chars < _PROSE_CHARS, 4 * _MOST_CHARS)
    numbers |= {"prices": len(PRICE.findall(brief)), "dates": len(_DATE.findall(brief))}
    numbers |= _text_numbers(layout, classes) | _form_numbers(layout, headings, texts)
    numbers |= _url_numbers(url)
    names = set(zip(model.boxes.tag, model.boxes.names, strict=True))
    tokens = [
        _hashed(re.findall(r"[^\W\d_]+", places["url"])),
        _hashed(words_of(f"{places['title']} {places['h1']} {places['headings']}")),
        frozenset[int]().union(*(name_buckets(*pair) for pair in names)),
        _hashed(words_of(f"{labels} {places['buttons']} {places['notice']}")),
    ]
    return Features(numbers, unit_rows(tokens))


def _hashed(words: list[str]) -> frozenset[int]:
    return frozenset(bucket(word[:7]) for word in set(words) if not word.isdigit())


def _split_url(url: str) -> tuple[str, str, str]:
    """The subdomain, the path and the query. The rest of the host only names a site."""
    found = _WEB_URL.match(unquote(url[:2000]).lower())
    if not found:
        return "", "", ""
    return " ".join(found[1].removeprefix("www.").split(".")[:-2][:1]), found[2], found[3]


def _url_numbers(url: str) -> Numbers:
    _, path, query = _split_url(url)
    segments = [segment for segment in path.split("/") if segment]
    last = segments[-1] if segments else ""
    numbers = {
        "url_front": float(bool(_FRONT_PAGE.fullmatch(path))),
        "url_steps": len(segments),
        "url_slug": max((len(re.findall(r"[-_]", segment)) for segment in segments), default=0),
        "url_last": len(last),
        "url_digits": sum(map(str.isdigit, last)),
        "url_dated": bool(re.search(r"/20\d\d[/-]", path)),
        "url_query": len(query),
    }
    return numbers if _WEB_URL.match(url.lower()) else dict.fromkeys(numbers, -1.0)


def _text_numbers(layout: Layout, classes: NDArray[np.uint8]) -> Numbers:
    chars, link_share = layout.chars, layout.link_share
    total, plain = chars.sum(), chars * (1 - link_share)
    main = classes == BlockClass.MAIN_TEXT
    content = np.flatnonzero(classes <= BlockClass.MAIN_TEXT)
    span = slice(content[0], content[-1] + 1) if len(content) else slice(0, 0)
    prose = plain * (chars >= _PROSE_CHARS)
    in_heading = layout.in_tag(*HEADING_TAGS)
    numbers = {
        "chars": total,
        "blocks": len(layout),
        "plain": plain.sum(),
        "plain_share": plain.sum() / total,
        "prose": prose.sum(),
        "prose_blocks": np.count_nonzero(prose),
        "longest": chars.max(),
        "main_block_chars": chars[main].sum() / (main.sum() + 1),
        "main_links": (chars * link_share)[main].sum() / (chars[main].sum() + 1),
        "main_of_span": chars[main].sum() / (chars[span].sum() + 1),
        "main_stretches": np.count_nonzero(np.diff(main.astype(int), prepend=0) > 0),
        # How much of the prose one element holds as its own children, as in an article.
        "prose_together": np.bincount(layout.tree.up[layout.container], prose).max()
        / (prose.sum() + 1),
        "linked_headings": np.count_nonzero(in_heading & (link_share > 0.5)),
        "plain_headings": np.count_nonzero(in_heading & (link_share <= 0.5)),
        "repeated": 1 - len(set(layout.blocks.text)) / len(layout),
        "repeated_in_span": len(layout.blocks.text[span]) - len(set(layout.blocks.text[span])),
        "code_share": chars[layout.in_tag("pre", "code")].sum() / total,
        "title_chars": len(layout.model.title),
    }
    for kind in BlockClass:
        numbers[f"{kind.key}_blocks"] = np.count_nonzero(classes == kind)
        numbers[f"{kind.key}_chars"] = chars[classes == kind].sum()
        numbers[f"{kind.key}_share"] = chars[classes == kind].sum() / total
    numbers |= {f"{tag}_tags": layout.tagged(tag).sum() for tag in _COUNTED_TAGS}
    return numbers | {"images_per_char": numbers["img_tags"] / total}


def _form_numbers(layout: Layout, headings: Mask, texts: list[str]) -> Numbers:
    """A sign-in form is a lone password field with few others. Its position counts too."""
    boxes, tree = layout.model.boxes, layout.tree
    is_password, is_field = boxes.kind == Kind.PASSWORD, boxes.kind == Kind.FIELD
    # Where no `form` element bounds a field, the nearest box with some text and a button does.
    chars_in = tree.totals_at(layout.model.runs.box, layout.model.runs.chars)
    passwords_in, fields_in = tree.totals(is_password), tree.totals(is_field)
    buttons_in = tree.totals(boxes.kind == Kind.BUTTON)
    form = tree.nearest(
        layout.tagged("form") | ((buttons_in > 0) & (fields_in > 0) & (chars_in > 0))
    )
    own = form[is_password]
    lone = np.flatnonzero(is_password)[(passwords_in[own] == 1) & (fields_in[own] <= 4)]
    numbers: Numbers = {
        "passwords": is_password.sum(),
        "fields": is_field.sum(),
        "largest_form": (fields_in + passwords_in)[form[is_field | is_password]].max(initial=0),
        "passwords_together": passwords_in[own].max(initial=0),
        "sign_in_forms": len(lone),
    }
    peripheral = tree.within(layout.tagged("header", "footer", "nav", "aside"))
    box = max(lone.tolist(), key=lambda box: (not peripheral[box], box), default=0)
    before = layout.blocks.box < box
    plain = layout.chars * (1 - layout.link_share)
    above = np.flatnonzero(before & headings)
    heading = texts[above[-1]][:200] if len(above) else ""
    place = {
        "form_at_the_edge": float(peripheral[box]),
        "form_fields": fields_in[form[box]],
        "form_chars": chars_in[form[box]],
        "plain_before_form": plain[before].sum(),
        "plain_after_form": plain[~before].sum(),
        "share_before_form": layout.chars[before].sum() / layout.chars.sum(),
        "heading_to_form": before.sum() - above[-1] if len(above) else 999,
        "form_is_headed": bool(CUES["sign_in"].search(heading)),
        "fields_beside_form": is_field.sum() - fields_in[form[box]],
    }
    return numbers | (place if len(lone) else dict.fromkeys(place, -1.0))
