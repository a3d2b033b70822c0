"""Results as JSON values, the same for the command line and the server."""

import dataclasses
import functools
import typing
from collections.abc import Mapping
from datetime import datetime
from typing import Any


def as_row(result: Any) -> dict[str, Any]:
    """A result's fields. Private ones, and those that were not asked for, are left out."""
    row = {}
    for name, on_request in _public_fields(result.__class__).items():
        value = getattr(result, name)
        if value is not None or not on_request:
            row[name] = _plain(value)
    return row


def row_keys(kind: Any) -> list[str]:
    """The keys that every row of a result type has."""
    return [name for name, on_request in _public_fields(kind).items() if not on_request]


def field_types(kind: Any) -> dict[str, Any]:
    """The type of each public field."""
    hints = typing.get_type_hints(kind)
    return {name: hints[name] for name in _public_fields(kind)}


@functools.cache
def _public_fields(kind: Any) -> dict[str, bool]:
    """For each, whether it is filled only on request."""
    return {
        field.name: bool(field.metadata.get("on_request"))
        for field in dataclasses.fields(kind)
        if not field.name.startswith("_")
    }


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


# Marks a field that is filled only on request. Rows leave it out while it is None.
ON_REQUEST = {"on_request": True}
