"""From what was painted to the box model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import Boxes, BoxModel, Kind, Runs
from websim.indexer.rendering import styles
from websim.indexer.rendering.painting import FAINT, FRAME_TAGS, Painting, packed_colors, to_rects
from websim.indexer.rendering.text_runs import visible_runs
from websim.indexer.rendering.white_space import clean_text

_IMAGE_TAGS = ("img", "svg", "canvas", "video", "embed", "object")
_BUTTON_TYPES = ("submit", "button", "reset", "image")
_NAMING = ("role", "id", "class", "itemprop", "rel")  # attributes
_LONGEST_NAMES, _LONGEST_TITLE, _MOST_PROMPTS = 200, 1000, 200
_SIDES = ("top", "right", "bottom", "left")

Attributes = Mapping[str, str | None]


def box_model(painting: Painting) -> BoxModel:
    kind = _kinds(painting)
    runs = visible_runs(painting, kind)
    size, boxes = (painting.width, painting.height), _boxes(painting, kind, runs)
    root = next(painting.snapshot.tags("html"), {})
    return assembled(size, boxes, runs, painting.snapshot.title, root, painting.attributes)


def assembled(
    size: tuple[int, int],
    boxes: Boxes,
    runs: Runs,
    title: str,
    root: Attributes,
    attributes: Sequence[Attributes],
    **rest: Any,
) -> BoxModel:
    """`root` has the attributes of the `html` element, and `attributes` those of each box."""
    language = clean_text(root.get("lang") or root.get("xml:lang") or "")[:20].lower()
    title = clean_text(title)[:_LONGEST_TITLE]
    return BoxModel(*size, boxes, runs, title, language, _prompts(boxes, attributes), **rest)


def _kinds(painting: Painting) -> NDArray[np.uint8]:
    inline = painting.style("display", lambda value: value.startswith(("inline", "ruby", "math")))
    inline |= (painting.tag == "br") | (painting.tag == "::first-letter")
    inline |= painting.tree.within(painting.tag == "math") & (painting.tag != "math")
    kind = np.where(inline, Kind.INLINE, Kind.BLOCK).astype(np.uint8)
    kind[np.isin(painting.tag, _IMAGE_TAGS)] = Kind.IMAGE
    kind[np.isin(painting.tag, ("select", "textarea"))] = Kind.FIELD
    kind[np.isin(painting.tag, FRAME_TAGS)] = Kind.FRAME
    kind[painting.tag == "button"] = Kind.BUTTON
    for box in np.flatnonzero(painting.tag == "input"):
        kind[box] = input_kind(painting.attributes[box])
    kind[~painting.shows & (kind > Kind.INLINE)] = Kind.INLINE
    kind[0] = Kind.BLOCK
    return kind


def input_kind(attributes: Attributes) -> Kind:
    input_type = (attributes.get("type") or "").lower()
    if input_type == "password":
        return Kind.PASSWORD
    return Kind.BUTTON if input_type in _BUTTON_TYPES else Kind.FIELD


def _boxes(painting: Painting, kind: NDArray[np.uint8], runs: Runs) -> Boxes:
    tree, shows, attributes = painting.tree, painting.shows, painting.attributes
    rect = to_rects(painting.edges)
    rect[~shows, 2:] = 0
    background = packed_colors(painting.background)
    sides = np.stack([painting.style(f"border-{side}", styles.border) for side in _SIDES], axis=1)
    drawn = (sides[:, :, 3] > FAINT) & shows[:, None]
    first_drawn = sides[np.arange(len(sides)), drawn.argmax(axis=1)]
    borders = (drawn @ (1 << np.arange(4))).astype(np.uint8)
    filled = (background != background[tree.up]) & shows
    pictured = painting.pictured & shows
    pictured[0] = painting.pictured[0]
    marks = np.vstack([rect[filled | pictured | (borders > 0) | (kind > Kind.INLINE)], runs.rect])
    rect[0] = 0, 0, painting.width, (marks[:, 1] + marks[:, 3]).max(initial=1)
    radius = painting.style("border-top-left-radius", styles.number)
    is_link = painting.tag == "a"
    is_link[is_link] = ["href" in attributes[box] for box in np.flatnonzero(is_link)]
    return Boxes(
        rect=rect,
        parent=tree.parent.astype(np.int32),
        kind=kind,
        background=background,
        filled=filled,
        pictured=pictured,
        borders=borders,
        border_color=packed_colors(first_drawn[:, :3]) * (borders > 0),
        radius=np.minimum(radius, rect[:, 2:].min(axis=1) / 2).astype(np.float32),
        link=tree.within(is_link),
        tag=[clean_text(tag)[:40] if not tag.isascii() else tag[:40] for tag in painting.tag],
        names=[joined_names([own[name] for name in _NAMING if name in own]) for own in attributes],
    )


def joined_names(values: list[str]) -> str:
    """From the values of those of the naming attributes that an element has."""
    names = " ".join(values)[:_LONGEST_NAMES].lower()
    return names if names.isascii() else clean_text(names)


def _prompts(boxes: Boxes, attributes: Sequence[Attributes]) -> list[str]:
    controls = np.flatnonzero(boxes.is_field | (boxes.kind == Kind.BUTTON))
    prompts = []
    for box in controls[:_MOST_PROMPTS]:
        is_caption = boxes.kind[box] == Kind.BUTTON and boxes.tag[box] == "input"
        prompts.append(attributes[box].get("value" if is_caption else "placeholder") or "")
    return [text[:_LONGEST_NAMES] for text in map(clean_text, prompts) if text]
