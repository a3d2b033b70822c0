"""Lossless codes that make the columns of a page compress better. `packing` applies them.

A code turns a value into parts, which are bytes and JSON values. It gives None for a value that it
cannot hold exactly, such as rectangles with fractions of a pixel.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from websim.core.arrays import factorize

Parts = dict[str, Any]
Numbers = NDArray[np.int64]

_LAST_CODE_POINT = 0x10FFFF


@dataclass(frozen=True)
class Code:
    encode: Callable[[Any], Parts | None]
    decode: Callable[..., Any]  # takes the parts by name


def _to_varints(numbers: Numbers, **others: Any) -> Parts | None:
    """As code points in UTF-8, which is a variable-length code that Python has compiled."""
    if numbers.size and not 0 <= numbers.min() <= numbers.max() <= _LAST_CODE_POINT:
        return None
    text = numbers.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
    return {"varints": text.encode(errors="surrogatepass"), **others}


def _from_varints(varints: bytes) -> Numbers:
    text = varints.decode(errors="surrogatepass")
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)


def _to_zigzag(numbers: Numbers) -> Numbers:
    """0, -1, 1, -2 become 0, 1, 2, 3."""
    return (numbers << 1) ^ (numbers >> 63)


def _from_zigzag(numbers: Numbers) -> Numbers:
    return (numbers >> 1) ^ -(numbers & 1)


def _encode_deltas(column: NDArray[np.int32]) -> Parts | None:
    deltas = column.astype(np.int64)
    deltas[1:] -= column[:-1]
    return _to_varints(_to_zigzag(deltas)) if column.dtype == np.int32 else None


def _decode_deltas(varints: bytes) -> NDArray[np.int32]:
    return _from_zigzag(_from_varints(varints)).cumsum().astype(np.int32)


def _encode_rects(rects: NDArray[np.float32]) -> Parts | None:
    """y counts from the rectangle before. So does x, from its right edge, if y is the same."""
    with np.errstate(invalid="ignore"):
        whole = rects.astype(np.int64)
    if rects.shape[1:] != (4,) or whole.astype(np.float32).tobytes() != rects.tobytes():
        return None
    x, y, width, _ = whole.T
    y[1:] = y[1:] - y[:-1]
    x[1:] -= (x[:-1] + width[:-1]) * (y[1:] == 0)
    whole[:, :2] = _to_zigzag(whole[:, :2])
    return _to_varints(whole)


def _decode_rects(varints: bytes) -> NDArray[np.float32]:
    whole = _from_varints(varints).reshape(-1, 4)
    whole[:, :2] = _from_zigzag(whole[:, :2])
    x, y, width, _ = whole.T
    line_start = np.maximum.accumulate(np.arange(len(y)) * (y != 0))
    before = (x + width).cumsum() - x - width
    x += before - before[line_start]
    y[:] = y.cumsum()
    return whole.astype(np.float32)


def _encode_texts(texts: list[str]) -> Parts | None:
    """With nothing between them, a paragraph's runs are one match for the text of its block."""
    return _to_varints(np.fromiter(map(len, texts), np.int64, len(texts)), text="".join(texts))


def _decode_texts(varints: bytes, text: str) -> list[str]:
    ends = _from_varints(varints).cumsum().tolist()
    return [text[start:end] for start, end in itertools.pairwise([0, *ends])]


def _encode_words(words: list[str]) -> Parts | None:
    """With spaces between them, as in the text that they come from."""
    text = " ".join(words)
    return {"text": text} if text.count(" ") == len(words) - 1 else None


def _decode_words(text: str) -> list[str]:
    return text.split(" ")


def _encode_rows(columns: dict[str, Any]) -> Parts | None:
    """Each distinct row of some columns once, and each row's number among those."""
    lists = {name: each for name, each in columns.items() if isinstance(each, list)}
    arrays = {name: each for name, each in columns.items() if name not in lists}
    if len(lengths := set(map(len, columns.values()))) != 1:
        return None
    dtype = [(name, each.dtype.str) for name, each in arrays.items()]
    table = np.empty(lengths.pop(), dtype)
    for name, each in arrays.items():
        table[name] = each
    keys = table.view(f"V{table.itemsize}").tolist()
    distinct, numbers = factorize(zip(keys, *lists.values(), strict=True))
    rows, *others = zip(*distinct, strict=True) if distinct else [()] * (1 + len(lists))
    return _to_varints(
        numbers.astype(np.int64),
        dtype=dtype,
        rows=b"".join(rows),
        **dict(zip(lists, others, strict=True)),
    )


def _decode_rows(
    varints: bytes,
    dtype: Sequence[Sequence[str]],
    rows: bytes,
    **lists: list[str],
) -> dict[str, Any]:
    numbers, table = _from_varints(varints), np.frombuffer(rows, [*map(tuple, dtype)])
    arrays = {name: table[name].take(numbers) for name, _ in dtype}
    listed = numbers.tolist()
    return arrays | {name: [each[n] for n in listed] for name, each in lists.items()}


CODES = {
    "deltas": Code(_encode_deltas, _decode_deltas),
    "rects": Code(_encode_rects, _decode_rects),
    "texts": Code(_encode_texts, _decode_texts),
    "words": Code(_encode_words, _decode_words),
    "rows": Code(_encode_rows, _decode_rows),
}
