"""Rows as a Parquet file. A column's type is that of its field, also where no row has a value."""

import dataclasses
import itertools
import json
import types
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, BinaryIO, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from websim.core.rows import Keys

Row = Mapping[str, Any]

# A row group is held in memory until it is written.
GROUP_ROWS, GROUP_CHARACTERS = 10_000, 16 << 20
_TIME = pa.timestamp("us", "UTC")
_SCALARS = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}


def write_parquet(rows: Iterator[Row], keys: Sequence[str], out: BinaryIO) -> None:
    """After an error or an interruption, the file is whole up to the last full row group."""
    group = _next_group(rows)
    declared = _hints(keys.kind) if isinstance(keys, Keys) else {}
    schema = pa.schema(
        (name, _declared(declared.get(name)) or _seen(name, [row.get(name) for row in group]))
        for name in dict.fromkeys(itertools.chain(*group) if group else keys)
    )
    with pq.ParquetWriter(pa.PythonFile(out, "w"), schema, compression="zstd") as writer:
        while group:
            columns = {c.name: [_fitted(row.get(c.name), c.type) for row in group] for c in schema}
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


def _hints(kind: Any) -> dict[str, Any]:
    return {field.name: field.type for field in dataclasses.fields(kind)}


def _declared(hint: Any) -> pa.DataType | None:
    origin, members = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return _declared(next(member for member in members if member is not type(None)))
    if origin is Literal:
        return _declared(type(members[0]))
    if origin in (list, tuple, dict):
        inner = _declared(members[origin is dict])
        return inner and (pa.map_(pa.string(), inner) if origin is dict else pa.list_(inner))
    return _TIME if hint is datetime else _SCALARS.get(hint)


def _seen(name: str, values: Iterable[Any]) -> pa.DataType:
    """For a value without a plain field. What has no one type is stored as JSON text."""
    values = [value for value in values if value is not None]
    kinds = set(map(type, values))
    if kinds == {dict}:
        return pa.map_(pa.string(), _seen("", (v for each in values for v in each.values())))
    if kinds == {list}:
        items = list(itertools.chain(*values))
        if items and all(isinstance(item, dict) for item in items):
            names = dict.fromkeys(itertools.chain(*items))
            return pa.list_(pa.struct((n, _seen(n, (i.get(n) for i in items))) for n in names))
        return pa.list_(_seen("", items))
    if kinds == {str} and name.endswith("_at"):
        return _TIME
    if kinds == {int, float}:
        return pa.float64()
    return _SCALARS[kinds.pop()] if len(kinds) == 1 else pa.string()


def _fitted(value: Any, type_: pa.DataType) -> Any:
    if value is None:
        return None
    if type_ == pa.string():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        # A file's name may hold a lone surrogate, which UTF-8 cannot.
        return text if text.isascii() else text.encode(errors="backslashreplace").decode()
    if type_ == _TIME:
        return datetime.fromisoformat(value)
    if pa.types.is_map(type_):
        return [(_fitted(k, pa.string()), _fitted(v, type_.item_type)) for k, v in value.items()]
    if pa.types.is_list(type_):
        return [_fitted(item, type_.value_type) for item in value]
    if pa.types.is_struct(type_):
        return {field.name: _fitted(value.get(field.name), field.type) for field in type_}
    return value
