"""What each form field asks for."""

import functools

import numpy as np

from websim.core.boxes import Boxes, Fields, Kind
from websim.indexer.rendering.painting import Painting
from websim.indexer.rendering.snapshot import Snapshot
from websim.indexer.rendering.text_runs import clean_text

_TAGS = ("input", "select", "textarea")
_CAPTIONS = {"submit": "value", "button": "value", "reset": "value", "image": "alt"}  # by type
_MOST_FIELDS, _LONGEST = 200, 200


def form_fields(painting: Painting, boxes: Boxes) -> Fields:
    fields, labels = Fields(), _Labels(painting.snapshot)
    for box in field_boxes(boxes):
        node = int(painting.node[box])
        own = painting.snapshot.attributes(node)
        add_field(fields, box, boxes.tag[box], own, labels.of(node, own))
    return fields


def field_boxes(boxes: Boxes) -> list[int]:
    controls = np.flatnonzero(boxes.kind >= Kind.FIELD).tolist()
    return [box for box in controls if boxes.tag[box] in _TAGS][:_MOST_FIELDS]


def add_field(fields: Fields, box: int, tag: str, own: dict[str, str], label: str) -> None:
    """`own` has its attributes. Without a `label`, its caption or title names it."""
    wants = _short(own.get("type", "")).lower()
    fields.box.append(box)
    fields.type.append(wants or "text" if tag == "input" else tag)
    fields.name.append(_short(own.get("name", "")))
    fields.autocomplete.append(_short(own.get("autocomplete", "")).lower())
    fields.placeholder.append(_short(own.get("placeholder", "")))
    caption = own.get(_CAPTIONS.get(wants, ""), "")
    fields.label.append(_short(label) or _short(caption) or _short(own.get("title", "")))


class _Labels:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def of(self, node: int, own: dict[str, str]) -> str:
        """In the order in which a screen reader looks for a field's name."""
        named = own.get("aria-labelledby", "").split()[:5]
        return (
            self._text(*(self._by_id.get(name) for name in named))
            or _short(own.get("aria-label", ""))
            or self._text(self._by_target.get(own.get("id", "")))
            or self._text(self._around[node])
        )

    def _text(self, *nodes: int | None) -> str:
        return _short(" ".join(self._snapshot.text_within(node) for node in nodes if node))

    @functools.cached_property
    def _by_id(self) -> dict[str, int]:
        return self._first_with("id")

    @functools.cached_property
    def _by_target(self) -> dict[str, int]:
        return self._first_with("for")

    @functools.cached_property
    def _around(self) -> list[int]:
        return list(self._snapshot.tree.nearest(self._snapshot.tag == "label").tolist())

    def _first_with(self, attribute: str) -> dict[str, int]:
        values = self._snapshot.attribute(attribute)
        nodes = np.flatnonzero(values >= 0)[::-1].tolist()
        return {self._snapshot.strings[values[node]]: node for node in nodes}


def _short(text: str) -> str:
    return clean_text(text[: 10 * _LONGEST])[:_LONGEST]
