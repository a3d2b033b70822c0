"""What each form field asks for."""

from collections.abc import Callable

import numpy as np

from websim.core.boxes import Boxes, Fields, Kind
from websim.indexer.rendering.painting import Painting
from websim.indexer.rendering.snapshot import Snapshot
from websim.indexer.rendering.white_space import clean_text

_TAGS = ("input", "select", "textarea")
_CAPTIONS = {"submit": "value", "button": "value", "reset": "value", "image": "alt"}  # by type
_MOST_FIELDS, _LONGEST = 200, 200


def fields_of(
    boxes: Boxes, attributes_and_label: Callable[[int], tuple[dict[str, str], str]]
) -> Fields:
    """The function takes a field's box. A field without a label goes by its caption or title."""
    fields, controls = Fields(), np.flatnonzero(boxes.kind >= Kind.FIELD).tolist()
    for box in [box for box in controls if boxes.tag[box] in _TAGS][:_MOST_FIELDS]:
        tag, (own, label) = boxes.tag[box], attributes_and_label(box)
        input_type = _short(own.get("type", "")).lower()
        fields.box.append(box)
        fields.type.append(input_type or "text" if tag == "input" else tag)
        fields.name.append(_short(own.get("name", "")))
        fields.autocomplete.append(_short(own.get("autocomplete", "")).lower())
        fields.placeholder.append(_short(own.get("placeholder", "")))
        caption = own.get(_CAPTIONS.get(input_type, ""), "")
        fields.label.append(_short(label) or _short(caption) or _short(own.get("title", "")))
    return fields


def form_fields(painting: Painting, boxes: Boxes) -> Fields:
    snapshot = painting.snapshot
    if not boxes.tagged(*_TAGS).any():
        return Fields()
    by_id, by_target = _first_with(snapshot, "id"), _first_with(snapshot, "for")
    label_around = snapshot.tree.nearest(snapshot.tag == "label")

    def text(*nodes: int | None) -> str:
        return _short(" ".join(snapshot.text_within(node) for node in nodes if node))

    def attributes_and_label(box: int) -> tuple[dict[str, str], str]:
        """Labels are tried in the order in which a screen reader looks for them."""
        own = painting.attributes[box]
        return own, (
            text(*map(by_id.get, own.get("aria-labelledby", "").split()[:5]))
            or _short(own.get("aria-label", ""))
            or text(by_target.get(own.get("id", "")))
            or text(label_around[painting.node[box]])
        )

    return fields_of(boxes, attributes_and_label)


def _first_with(snapshot: Snapshot, attribute: str) -> dict[str, int]:
    """For each value of the attribute, the first node that has it."""
    values = snapshot.attribute(attribute)
    nodes = np.flatnonzero(values >= 0)[::-1].tolist()
    return {snapshot.strings[values[node]]: node for node in nodes}


def _short(text: str) -> str:
    return clean_text(text[: 10 * _LONGEST])[:_LONGEST]
