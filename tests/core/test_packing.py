"""Packing loses nothing, whether or not a code can hold a column."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
import zstandard

from websim.core.boxes import BoxColumn, RectColumn, TextColumn
from websim.core.packing import Table, pack, serialize, unpack

TEXTS = ["", " ", "tide", "two words", 'a "b"\n\\', "\0", "潮汐", "🌊"]
# Around the ends of UTF-8's lengths, its surrogates and its range, before and after doubling.
EDGES = [127, 128, 0x7FF, 0x800, 0x6C00, 0x6E00, 0xD800, 0xDC00, 0xFFFF, 0x87FFF, 0x10FFFF]
ODD = [0.5, -0.0, -3, np.nan, np.inf, 1e30, 0x110000]


@dataclass(frozen=True)
class Lines(Table):
    rect: RectColumn
    box: BoxColumn
    text: TextColumn
    word: Annotated[list[str], "words"]
    size: np.ndarray
    bold: np.ndarray
    font: list[str]


def made_lines(seed):
    rng = np.random.default_rng(seed)
    count = rng.choice([0, 1, 2, 30, 400])
    rect = rng.integers(0, [3, 3, 900, 40], (count, 4)).astype(np.float32)
    rect[:, :2] -= 1
    box = rng.integers(-1, 300, count, np.int32)
    if count and seed % 3:
        rect.flat[rng.integers(rect.size, size=2)] = rng.choice(EDGES if seed % 3 == 1 else ODD, 2)
        box[rng.integers(count)] = rng.choice([*EDGES, -(2**31), 2**31 - 1])
    text, word, font = ([TEXTS[n] for n in rng.integers(len(TEXTS), size=count)] for _ in range(3))
    if seed % 2:
        word = [each.replace(" ", "") for each in word]
    size = rng.choice([*ODD, 0], count).astype(np.float32)
    return Lines(rect, box, text, word, size, rng.random(count) < 0.5, font)


def exactly(lines):
    return [
        (each.dtype, each.shape, each.tobytes()) if isinstance(each, np.ndarray) else each
        for each in vars(lines).values()
    ]


@pytest.mark.parametrize("write", [pack, serialize])
def test_every_bit_of_every_column_comes_back(write):
    for lines in map(made_lines, range(300)):
        assert exactly(unpack(Lines, write(lines))) == exactly(lines)


def test_a_table_with_a_column_of_another_length_comes_back():
    lines = dataclasses.replace(made_lines(0), font=["serif"] * 7)
    assert exactly(unpack(Lines, pack(lines))) == exactly(lines)


def test_lines_that_follow_each_other_take_almost_no_room():
    numbers = np.arange(5000, dtype=np.int32)
    rect = np.array([[8 + 50 * (n % 5), 18 * (n // 5), 50, 18] for n in numbers], np.float32)
    same = ["tide"] * len(rect)
    assert len(pack(Lines(rect, numbers, same, same, rect[:, 3], numbers < 0, same))) < 500


def test_text_that_the_context_holds_is_not_stored_again():
    rng = np.random.default_rng(0)
    texts = [rng.bytes(100).hex() for _ in range(500)]
    runs = dataclasses.replace(made_lines(0), text=texts)
    paragraphs = ["".join(texts[n : n + 5]) for n in range(0, 500, 5)]
    context = pack(runs)
    packed = pack(dataclasses.replace(runs, text=paragraphs), context)
    assert len(packed) < len(context) / 20
    assert unpack(Lines, packed, context=context).text == paragraphs


def test_a_frame_with_no_dictionary_and_no_codes_is_read():
    """Classifiers that users have trained are such files."""
    kind = dataclasses.make_dataclass("Model", [("box", BoxColumn)])
    header = json.dumps({"box": {"dtype": "<i4", "shape": [2], "at": 0}}).encode()
    raw = len(header).to_bytes(4, "little") + header + b"\7\0\0\0\xff\xff\xff\xff"
    assert unpack(kind, zstandard.compress(raw)).box.tolist() == [7, -1]
