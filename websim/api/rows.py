"""Results as JSON values, the same for the command line and the server."""

import dataclasses
from collections.abc import Mapping
from datetime import datetime
from typing import Any


def as_row(result: Any) -> dict[str, Any]:
    """A result's fields. Private ones, and those that were not asked for, are left out."""
    row = {}
    for field in dataclasses.fields(result):
        value = getattr(result, field.name)
        if not field.name.startswith("_") and (value is not None or not _on_request(field)):
            row[field.name] = _plain(value)
    return row


def row_keys(kind: Any) -> list[str]:
    """The keys that every row of a result type has."""
    return [
        field.name
        for field in dataclasses.fields(kind)
        if not field.name.startswith("_") and not _on_request(field)
    ]


def _on_request(field: dataclasses.Field[Any]) -> bool:
    return bool(field.metadata.get("on_request"))


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return as_row(value)
