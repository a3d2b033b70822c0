"""From a capture to an unrendered page: its markup parsed, laid out and judged."""

import re
from collections.abc import Iterator

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from websim.core.boxes import Boxes, BoxModel, Elements, Fields, Kind
from websim.core.capture import Capture, Document, opened
from websim.core.errors import PageError
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering import rendered, verdicts
from websim.indexer.rendering.box_model import assembled
from websim.indexer.rendering.estimate.flow import Flowed
from websim.indexer.rendering.fields import add_field, field_boxes
from websim.indexer.rendering.markup_limits import check_markup
from websim.indexer.rendering.rendered import Rendered

NEEDS_RENDERING = "needs_rendering"  # the reason of a page whose markup holds no content

_SELF_CLOSED = re.compile(r"<(script|title|div|a|span|iframe|textarea|style)(\s[^<>]*)?/>")
_FEWEST_CHARS = 200  # beside a request for scripts


def estimated(
    capture: Capture, settings: RenderSettings, limits: Limits, selectors: bool
) -> Rendered:
    """It reads no stylesheet and runs no script. Raises PageError, as the renderer does.

    `selectors` keeps what CSS selectors are made from.
    """
    first = opened(capture)
    document, tree, base = _arrive(first, limits)
    flowed = Flowed(tree, settings.width)
    boxes, title = flowed.boxes(), tree.css_first("title:not(svg title)")
    model = assembled(
        (settings.width, settings.height),
        boxes,
        flowed.runs(),
        title.text() if title else "",
        tree.root.attributes if tree.root else {},
        flowed.attributes,
        elements=_elements(tree, flowed) if selectors else Elements(),
        fields=_fields(tree, flowed, boxes),
        canonical=rendered.canonical_url(_tags(tree, "link[rel~=canonical i]"), base),
    )
    _refuse_non_content(model)
    moved_to = None if document is first else document.address
    flags = {"unrendered", *document.flags, *(["redirected"] if moved_to else [])}
    hrefs = (link.attrs.get("href") or "" for link in tree.css("a[href]"))
    links = rendered.absolute_links(hrefs, capture.url if base == first.address else base)
    return Rendered(rendered.info_of(capture, model, flags, 0), model, b"", links, moved_to)


def _arrive(document: Document, limits: Limits) -> tuple[Document, LexborHTMLParser, str]:
    """The document, or the one that it sends its visitors on to; its tree; and its base URL."""
    for _ in range(rendered.MOST_REFRESHES + 1):
        check_markup(document.html, limits)
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", document.html) if document.xhtml else document.html
        tree = LexborHTMLParser(html)
        written = next(_tags(tree, "base[href]"), {"href": ""})["href"]
        base = (written and rendered.resolve(document.address, written)) or document.address
        target = rendered.refresh_target(_tags(tree, ":not(noscript) > meta[http-equiv]"), base)
        following = rendered.fetch_page(document, target) if target else None
        if following is None:
            return document, tree, base
        document = following
    raise rendered.refresh_loop()


def _tags(tree: LexborHTMLParser, selector: str) -> Iterator[dict[str, str]]:
    for node in tree.css(selector):
        yield {name: value or "" for name, value in node.attributes.items()}


def _refuse_non_content(model: BoxModel) -> None:
    chars = sum(map(len, model.runs.text))
    if chars:
        verdicts.refuse_non_content(model)
    is_shell = chars < _FEWEST_CHARS and (
        verdicts.asks_for_scripts(model) or verdicts.is_loading(model)
    )
    if (is_shell or not chars) and not (model.boxes.kind == Kind.PASSWORD).any():
        detail = "its markup holds no content; index it without --no-render"
        raise PageError(NEEDS_RENDERING, detail, skipped=True)


def _fields(tree: LexborHTMLParser, flowed: Flowed, boxes: Boxes) -> Fields:
    fields, controls = Fields(), field_boxes(boxes)
    labels = {label.attrs.get("for"): label for label in tree.css("label[for]")} if controls else {}
    for box in controls:
        own = {name: value or "" for name, value in flowed.attributes[box].items()}
        parent = int(boxes.parent[box])
        around = flowed.nodes[parent] if boxes.tag[parent] == "label" else None
        label = labels.get(own.get("id", "")) or around
        named = own.get("aria-label") or (label.text() if label else "")
        add_field(fields, box, boxes.tag[box], own, named)
    return fields


def _elements(tree: LexborHTMLParser, flowed: Flowed) -> Elements:
    strings = {"": 0}
    number_of: dict[int, int] = {}
    rows: list[tuple[int, ...]] = []
    for node in tree.css("*"):
        above = number_of.get(node.parent.mem_id) if node.parent else None
        texts = node.tag, node.id, node.attrs.get("class")
        places = (strings.setdefault(text or "", len(strings)) for text in texts)
        number_of[node.mem_id] = len(rows)
        rows.append((0 if above is None else rows[above][0] + 1, *places))
    depth, tag, ids, classes = np.array(rows, np.int32).T.copy()
    offset = [number_of[node.mem_id] - box for box, node in enumerate(flowed.nodes)]
    return Elements(depth, tag, ids, classes, list(strings), np.array(offset, np.int32))
