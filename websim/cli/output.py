"""Results: rows on stdout as a table, JSON, JSON lines, CSV or Parquet, which all stream."""

import csv
import importlib.util
import itertools
import json
import re
import sys
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from websim.cli.messages import one_line, say
from websim.cli.tables import print_fields, print_table
from websim.core.errors import UsageError
from websim.core.rows import as_row, row_keys

Row = Mapping[str, Any]

FORMATS = ("table", "json", "jsonl", "csv", "parquet")
_TABLE_ROWS = 500  # a table measures its columns before it prints, so long ones go in pieces
_FORMULA_STARTS = ("=", "+", "-", "@")
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def check_format(_: object, __: object, format_: str) -> str:
    """Refuses a format that cannot be written, before any work is done."""
    if format_ == "parquet" and importlib.util.find_spec("pyarrow") is None:
        raise UsageError("Parquet needs pyarrow; run `pip install 'websim[parquet]'`")
    if format_ == "parquet" and sys.stdout.isatty():
        raise UsageError("Parquet is not text; send it to a file, as with `> rows.parquet`")
    return format_


def print_rows(
    results: Iterable[Any], format_: str, kind: type | None, table: Sequence[str] = ()
) -> int:
    """Prints results, or dicts made from them, and returns how many there were.

    `kind` is their dataclass, which gives the columns where there is no row, and Parquet's types.
    `table` picks the columns of a table.
    """
    counter = itertools.count()
    counted = (result for result, _ in zip(results, counter, strict=False))
    rows = (result if isinstance(result, dict) else as_row(result) for result in counted)
    if format_ == "table":
        while piece := list(itertools.islice(rows, _TABLE_ROWS)):
            print_table(piece, table or list(piece[0]))
    elif format_ == "csv":
        _print_csv(rows, kind)
    elif format_ == "parquet":
        from websim.cli.parquet import write_parquet

        write_parquet(rows, kind, sys.stdout.buffer)
    elif format_ == "jsonl":
        sys.stdout.writelines(f"{_json(row)}\n" for row in rows)
    else:
        _print_array(rows)
    return next(counter)


def print_record(result: Any, format_: str, hidden: Container[str] = ()) -> None:
    """One result. As a table, its fields stand one below the other, except the `hidden` ones."""
    if format_ == "table":
        print_fields({key: value for key, value in as_row(result).items() if key not in hidden})
    else:
        print_rows([result], format_, type(result))


def write_file(path: Path, content: str | bytes) -> None:
    path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    say(f"Wrote {path}.")


def _json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _RAW_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _print_array(rows: Iterator[Row]) -> None:
    opening = "["
    for row in rows:
        sys.stdout.write(f"{opening}\n  {_json(row)}")
        opening = ","
    sys.stdout.write("[]\n" if opening == "[" else "\n]\n")


def _print_csv(rows: Iterator[Row], kind: type | None) -> None:
    first = list(itertools.islice(rows, 1))
    keys = list(first[0]) if first else row_keys(kind)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(keys)
    writer.writerows(
        [_csv_cell(row.get(key)) for key in keys] for row in itertools.chain(first, rows)
    )


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = " ".join(value)
    if isinstance(value, dict | list | bool):
        return _json(value)
    if not isinstance(value, str):
        return value
    text = "\n".join(map(one_line, value.split("\n")))
    # A spreadsheet would run it as a formula.
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
