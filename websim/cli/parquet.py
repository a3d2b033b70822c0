"""Rows as a Parquet file. A column's type is that of its field, also where no row has a value."""

import dataclasses
import itertools
import json
import types
import typing
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from websim.core.rows import field_types, row_keys

Row = Mapping[str, Any]

# A row group is held in memory until it is written.
GROUP_ROWS, GROUP_CHARACTERS = 10_000, 16 << 20
_TIME = pa.timestamp("us", "UTC")
_SCALARS = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), datetime: _TIME}


def write_parquet(rows: Iterator[Row], kind: type | None, out: BinaryIO) -> None:
    """After an error or an interruption, the file is whole up to the last full row group."""
    group = _next_group(rows)
    hints = field_types(kind) if kind else {}
    schema = pa.schema(
        (name, _arrow_type(hints[name]) if name in hints else _inferred_type(name, group))
        for name in dict.fromkeys(itertools.chain(*group) if group else row_keys(kind))
    )
    with pq.ParquetWriter(pa.PythonFile(out, "w"), schema, compression="zstd") as writer:
        while group:
            columns = {
                c.name: [_converted(row.get(c.name), c.type) for row in group] for c in schema
            }
            writer.write_table(pa.table(columns, schema))
            group = _next_group(rows)


def _next_group(rows: Iterator[Row]) -> list[Row]:
    group, characters = [], 0
    for row in rows:
        group.append(row)
        characters += sum(len(value) for value in row.values() if isinstance(value, str))
        if len(group) >= GROUP_ROWS or characters >= GROUP_CHARACTERS:
            break
    return group


def _arrow_type(hint: Any) -> pa.DataType:
    """What has no one type is stored as text, in JSON if it is no string."""
    origin = typing.get_origin(hint)
    members = [member for member in typing.get_args(hint) if member is not type(None)]
    if origin in (types.UnionType, typing.Union) and len(members) == 1:
        return _arrow_type(members[0])
    if origin is dict:
        return pa.map_(pa.string(), _arrow_type(members[1]))
    if origin in (list, tuple):
        return pa.list_(_arrow_type(members[0]))
    if dataclasses.is_dataclass(hint):
        return pa.struct({name: _arrow_type(each) for name, each in field_types(hint).items()})
    return _SCALARS.get(hint, pa.string())


def _inferred_type(name: str, rows: list[Row]) -> pa.DataType:
    try:
        return pa.array([row.get(name) for row in rows]).type
    except (TypeError, ValueError):
        return pa.string()


def _converted(value: Any, type_: pa.DataType) -> Any:
    if value is None:
        return None
    if type_ == pa.string():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        # A file's name may hold a lone surrogate, which UTF-8 cannot.
        return text if text.isascii() else text.encode(errors="backslashreplace").decode()
    if type_ == _TIME:
        return datetime.fromisoformat(value)
    if pa.types.is_map(type_):
        return [
            (_converted(k, pa.string()), _converted(v, type_.item_type)) for k, v in value.items()
        ]
    if pa.types.is_list(type_):
        return [_converted(item, type_.value_type) for item in value]
    if pa.types.is_struct(type_):
        return {field.name: _converted(value.get(field.name), field.type) for field in type_}
    return value
