"""Block features that can be read off the screen: the paper's attributes, and their context."""

import functools
import re
import unicodedata
from itertools import compress

import numpy as np

from websim.core.arrays import factorize
from websim.core.boxes import Kind
from websim.core.colors import contrast, luminosity
from websim.indexer.classifier import columns as c
from websim.indexer.classifier.columns import Columns, Values
from websim.indexer.segmentation.geometry import gaps
from websim.indexer.segmentation.layout import Layout

_CHARACTER_KINDS = ("lower", "upper", "digit", "space", "stop", "comma", "quote", "wide", "sign")
_LOWER, _UPPER, _DIGIT, _SPACE, _STOP, _COMMA, _QUOTE, _WIDE, _SIGN = range(9)
_DATE = re.compile(r"\b(19|20)\d\d\b|\b\d\d?[:./]\d\d\b|\d年")
SENTENCE_CHARS = 80


@functools.cache
def _kind_of(code: int) -> int:
    character = chr(code)
    if character in ".!?。！？।؟…":
        return _STOP
    if character in ",;、，،":
        return _COMMA
    if character in "\"'”’»)」":
        return _QUOTE
    category = unicodedata.category(character)
    if category[0] in "LM":
        wide = unicodedata.east_asian_width(character) == "W"
        return _WIDE if wide else _UPPER if category == "Lu" else _LOWER
    return _DIGIT if category[0] == "N" else _SPACE if character.isspace() else _SIGN


def _character_counts(texts: list[str]) -> tuple[Values, Values]:
    """How many characters of each kind each text has, and the kinds of its first and last."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    present = np.flatnonzero(np.bincount(codes))
    table = np.zeros(present.max(initial=0) + 1, np.intp)
    table[present] = [_kind_of(code) for code in present.tolist()]
    kinds, lengths = table[codes], np.fromiter(map(len, texts), np.intp, len(texts))
    width = len(_CHARACTER_KINDS)
    cells = np.repeat(np.arange(len(texts)) * width, lengths) + kinds
    ends = np.cumsum(lengths)
    counts = np.bincount(cells, minlength=len(texts) * width).reshape(-1, width)
    return counts, np.stack([kinds[ends - lengths], kinds[ends - 1]], axis=1)


def matching(pattern: re.Pattern[str], texts: list[str], asked: Values) -> Values:
    """Whether each text is one of those asked about, and holds the pattern."""
    found = asked.copy()
    found[asked] = [pattern.search(text) is not None for text in compress(texts, asked.tolist())]
    return found


def drawn_features(layout: Layout) -> Columns:
    features = _text(layout) | _style(layout) | _place(layout)
    return features | _surroundings(layout, features)


def _text(layout: Layout) -> Columns:
    texts = layout.blocks.text
    counts, ends = _character_counts(texts)
    chars = counts.sum(axis=1)
    length = chars + 1.5 * counts[:, _WIDE]  # one ideograph says about as much as 2.5 letters
    words = counts[:, _SPACE] + 1 + counts[:, _WIDE] / 2
    return {
        "length": length,
        "items": layout.items,
        "item_length": length / layout.items,
        "word_length": chars / words,
        "capitals_per_word": counts[:, _UPPER] / words,
        **{f"{kind}_share": counts[:, i] / chars for i, kind in enumerate(_CHARACTER_KINDS)},
        "stops": counts[:, _STOP],
        "commas": counts[:, _COMMA],
        "begins_with": ends[:, 0],
        "ends_with": ends[:, 1],
        "ends_sentence": (ends[:, 1] == _STOP) | (ends[:, 1] == _QUOTE),
        "ends_cut": np.array([text.endswith(("…", "...", "…]", "...]")) for text in texts]),
        "has_date": matching(_DATE, texts, (chars < 300) & (counts[:, _DIGIT] > 0)),
        "repeats": c.group_size(factorize(texts)[1]),
    }


def _style(layout: Layout) -> Columns:
    runs, typography, typical = layout.model.runs, layout.typography, layout.typical
    color, background = runs.color[typical], layout.model.boxes.background[layout.main_box]
    body, size = typography.body[0], layout.font_size
    return {
        "font_size": size,
        "size_to_body": size / runs.font_size[body],
        "size_to_largest": size / size.max(),
        "larger_blocks": len(size) - np.searchsorted(np.sort(size), size, side="right"),
        "bold": layout.share(typography.bold),
        "italic": layout.share(runs.italic),
        "underline": layout.share(runs.underline),
        "accented": layout.share(typography.accented),
        "body_font": layout.share(typography.font == typography.font[body]),
        "body_style": layout.share(typography.style == typography.style[body]),
        "monospace": np.array(["mono" in f for f in typography.fonts])[typography.font[typical]],
        "luminosity": luminosity(color),
        "background_luminosity": luminosity(background),
        "body_background": background == layout.model.boxes.background[runs.box[body]],
        "contrast": contrast(color, background),
    }


def _place(layout: Layout) -> Columns:
    model, rect = layout.model, layout.blocks.rect
    x, y, width, height = rect.T
    across, down = gaps(rect)
    page_height = model.boxes.rect[0, 3]
    pictures = model.boxes.rect[(model.boxes.kind == Kind.IMAGE) & (model.boxes.rect[:, 3] > 10)]
    bottoms = np.sort(np.append(pictures[:, 1] + pictures[:, 3], [-1e4]))
    return {
        "left": x / model.width,
        "right": (x + width) / model.width,
        "width": width / model.width,
        "top": y,
        "from_bottom": page_height - y - height,
        "top_share": y / page_height,
        "lines": height / layout.font_size,
        "gap_before": np.append([0], down) / layout.font_size,
        "gap_after": np.append(down, [0]) / layout.font_size,
        "beside_before": np.append([0], across),
        "indent": x - c.shifted(x, -1, 0),
        "below_picture": y - bottoms[np.searchsorted(bottoms, y + 4) - 1],
    }


def _surroundings(layout: Layout, own: Columns) -> Columns:
    blocks, length, accented = layout.blocks, own["length"], own["accented"]
    prose = length * (own["item_length"] >= SENTENCE_CHARS) * (1 - own["underline"])
    ones, order = np.ones(len(layout)), np.arange(len(layout))
    style = layout.typography.style[layout.typical]
    column = np.rint(blocks.rect[:, 0] / 8).astype(np.intp)
    column -= min(column.min(), 0)  # vertical text runs on to the left of the page
    headline = int(np.argmax(layout.font_size * (length > 12) - 1e-4 * order))
    features: Columns = {
        "page_blocks": np.array(len(layout)),
        "page_colors": np.array(len(np.unique(layout.model.runs.color))),
        "page_indent": np.array(c.shares(length) @ blocks.rect[:, 0] / layout.model.width),
        "page_prose": np.array(prose.sum()),
        "order": order,
        "order_share": order / len(layout),
        "prose_before": c.share_before(prose),
        "since_prose": c.steps_since(prose > 0),
        "until_prose": c.steps_until(prose > 0),
        "from_headline": order - headline,
        "left_of_prose": blocks.rect[:, 0] - c.shares(prose) @ blocks.rect[:, 0],
        "column_prose": c.group_sum(c.shares(prose), column),
        "style_prose": c.group_sum(c.shares(prose), style),
        "style_blocks": c.group_size(style),
        "style_length": c.group_mean(own["item_length"], ones, style),
        "area_width": blocks.area_rect[blocks.area, 2] / layout.model.width,
        "area_blocks": c.group_size(blocks.area),
        "area_prose": c.group_sum(c.shares(prose), blocks.area),
        "area_accented": c.group_mean(accented, length, blocks.area),
    }
    for by in (-2, -1, 1, 2):
        for name in ("item_length", "size_to_body", "accented"):
            features[f"{name}{by:+}"] = c.shifted(own[name], by)
    for first, last in ((-12, -1), (-4, -1), (1, 4), (1, 12)):
        features[f"prose{first:+}{last:+}"] = c.window_sum(prose, first, last)
        features[f"accented{first:+}{last:+}"] = c.window_mean(accented, length, first, last)
    return features
