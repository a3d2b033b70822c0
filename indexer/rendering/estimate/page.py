"""From a capture to an unrendered page: its markup parsed, laid out and judged."""

import re
from collections.abc import Iterator

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from websim.core.boxes import BoxModel, Elements, Fields, Kind, Undrawn
from websim.core.capture import Capture, Document, opened
from websim.core.errors import PageError
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering import rendered, verdicts
from websim.indexer.rendering.box_model import assembled
from websim.indexer.rendering.estimate.layout import FlowLayout, laid_out
from websim.indexer.rendering.fields import fields_of
from websim.indexer.rendering.inputs import RecordedResources
from websim.indexer.rendering.markup_limits import check_markup
from websim.indexer.rendering.rendered import Rendered
from websim.indexer.rendering.scripts import NEEDS_RENDERING, check_shows_without_scripts
from websim.indexer.rendering.undrawn import CLOSED_TAGS, Subtree, undrawn_of

_SELF_CLOSED = re.compile(r"<(script|title|div|a|span|iframe|textarea|style)(\s[^<>]*)?/>")


def estimated(
    capture: Capture, settings: RenderSettings, limits: Limits, selectors: bool
) -> Rendered:
    """It reads saved pictures, but no stylesheet, and runs no script.
    Raises PageError, as the renderer does.

    `selectors` keeps what CSS selectors are made from.
    """
    first = opened(capture)
    document, tree, base = _follow_redirects(first, limits)
    check_shows_without_scripts(document, "--no-render")
    layout = laid_out(tree, document.html, settings.width, limits)
    model = assembled(
        (settings.width, settings.height),
        layout.boxes,
        layout.runs,
        _title(tree),
        tree.root.attributes if tree.root else {},
        layout.attributes,
        elements=_elements(tree, layout) if selectors else Elements(),
        fields=_fields(tree, layout),
        canonical=rendered.canonical_url(_tags(tree, "link", "rel"), base),
        generator=rendered.generator_of(_tags(tree, "meta", "name")),
        undrawn=_undrawn(tree, layout, first, base, capture.live),
    )
    _refuse_non_content(model)
    moved_to = None if document is first else document.address
    flags = {"unrendered", *document.flags, *(["redirected"] if moved_to else [])}
    hrefs = [link.attrs.get("href") or "" for link in tree.tags("a")]
    links = rendered.absolute_links(hrefs, capture.url if base == first.address else base)
    return Rendered(rendered.info_of(capture, model, flags, 0), model, b"", links, moved_to)


def _follow_redirects(document: Document, limits: Limits) -> tuple[Document, LexborHTMLParser, str]:
    """The document, or the one that it sends its visitors on to; its tree; and its base URL."""
    for _ in range(rendered.MOST_REFRESHES + 1):
        check_markup(document.html, limits)
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", document.html) if document.xhtml else document.html
        tree = LexborHTMLParser(html)
        written = next(_tags(tree, "base", "href"), {"href": ""})["href"]
        base = (written and rendered.resolve(document.address, written)) or document.address
        target = rendered.refresh_target(_tags(tree, "meta", "http-equiv", not_in="noscript"), base)
        following = rendered.fetch_page(document, target) if target else None
        if following is None:
            return document, tree, base
        document = following
    raise rendered.refresh_loop()


def _tags(
    tree: LexborHTMLParser, tag: str, attribute: str, not_in: str = ""
) -> Iterator[dict[str, str]]:
    """The attributes of each such element that has the one named, unless its parent is `not_in`."""
    for node in tree.tags(tag):
        if attribute in node.attrs and not (not_in and node.parent and node.parent.tag == not_in):
            yield {name: value or "" for name, value in node.attributes.items()}


def _title(tree: LexborHTMLParser) -> str:
    title = tree.head.css_first("title") if tree.head else None
    title = title or tree.css_first("title:not(svg title)")
    return title.text() if title else ""


def _refuse_non_content(model: BoxModel) -> None:
    chars = model.runs.chars.sum()
    if chars and (error := verdicts.non_content(model)):
        raise error
    if chars >= verdicts.NEARLY_EMPTY_CHARS or model.has_password:
        return
    if not chars or verdicts.asks_for_scripts(model) or verdicts.is_loading(model):
        detail = "its markup holds no content; index it without --no-render"
        raise PageError(NEEDS_RENDERING, detail, skipped=True)


def _fields(tree: LexborHTMLParser, layout: FlowLayout) -> Fields:
    boxes = layout.boxes
    if not (boxes.kind >= Kind.FIELD).any():
        return Fields()
    labels = {label.attrs.get("for"): label for label in tree.tags("label")}

    def attributes_and_label(box: int) -> tuple[dict[str, str], str]:
        own = {name: value or "" for name, value in layout.attributes[box].items()}
        parent = int(boxes.parent[box])
        around = layout.nodes[parent] if boxes.tag[parent] == "label" else None
        label = labels.get(own.get("id", "")) or around
        return own, own.get("aria-label") or (label.text() if label else "")

    return fields_of(boxes, attributes_and_label)


def _undrawn(
    tree: LexborHTMLParser, layout: FlowLayout, first: Document, base: str, is_live: bool
) -> Undrawn:
    digest_at = (lambda _: "") if is_live else RecordedResources(first.resources).picture_digest
    bases, subtrees = (first.address, base), _subtrees(tree, layout)
    return undrawn_of(layout.boxes, layout.attributes, bases, {}, subtrees, digest_at)


def _subtrees(tree: LexborHTMLParser, layout: FlowLayout) -> Iterator[Subtree]:
    closed = [node for tag in (*CLOSED_TAGS, "svg") for node in tree.tags(tag)]
    if not (closed or layout.hidden or layout.closed):
        return
    box_of = {node.mem_id: box for box, node in enumerate(layout.nodes)}
    for node, text in layout.closed:
        yield Subtree(box_of.get(node.mem_id, 0), "", text, (), is_closed=True)
    for place, node in enumerate([*closed, *layout.hidden]):
        has_no_box = place >= len(closed) or node.tag == "audio"
        around = node.parent if has_no_box else node
        if around and (box := box_of.get(around.mem_id)) is not None:
            text = node.text(separator=" ")
            inside = list(node.traverse())
            for code in (each for each in inside if each.tag in ("script", "style")):
                text = text.replace(code.text(), "", 1)
            skipped = () if node.tag == "svg" else ("script", "use")
            elements = [each.attributes for each in inside if each.tag not in skipped]
            is_closed = place < len(closed) or around.tag == "details"
            yield Subtree(box, node.tag or "", text, elements, is_closed)


def _elements(tree: LexborHTMLParser, layout: FlowLayout) -> Elements:
    strings = {"": 0}
    number_of: dict[int, int] = {}
    rows: list[tuple[int, ...]] = []
    for node in tree.css("*"):
        above = number_of.get(node.parent.mem_id) if node.parent else None
        texts = node.tag, node.id, node.attrs.get("class")
        indexes = (strings.setdefault(text or "", len(strings)) for text in texts)
        number_of[node.mem_id] = len(rows)
        rows.append((0 if above is None else rows[above][0] + 1, *indexes))
    depth, tag, ids, classes = np.array(rows, np.int32).T.copy()
    offset = [number_of[node.mem_id] - box for box, node in enumerate(layout.nodes)]
    return Elements(depth, tag, ids, classes, list(strings), np.array(offset, np.int32))
