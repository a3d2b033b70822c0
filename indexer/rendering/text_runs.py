"""The text of a snapshot that a visitor can see, as runs."""

import re
from itertools import compress, groupby

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import Kind, Runs, to_edges
from websim.core.tree import Indexes, Mask
from websim.indexer.rendering import styles
from websim.indexer.rendering.painting import (
    FAINT,
    FAR,
    SCREENS_WIDE,
    Painting,
    intersect,
    packed_colors,
    to_rects,
)
from websim.indexer.rendering.snapshot import Snapshot
from websim.indexer.rendering.white_space import CODE_TAGS, clean_code, clean_text, divide_gap

_SMALLEST_FONT = 4.0
_SAME_COLOR = 10  # text within this of its background in every channel cannot be read
_MOST_BACKDROPS = 500
_DROP_CAP = 1.4  # times the size of the text after it
_PRESERVING = ("preserve", "break-spaces")
_INITIAL = re.compile(r"[\"'“‘«„¿¡]?[^\W\d_]\s?")


def visible_runs(painting: Painting, kind: NDArray[np.uint8]) -> Runs:
    """`kind` is that of each box."""
    snapshot = painting.snapshot
    lines, texts = _lines_in_order(snapshot)
    layout = snapshot.line_layout[lines]
    box = painting.box_of_node[snapshot.layout_node[layout]]
    whole = to_edges(snapshot.line_rect[lines])
    edges = intersect(whole, _windows(painting, layout, box))
    size = snapshot.style(layout, "font-size", styles.number)
    ink = snapshot.style(layout, "-webkit-text-fill-color", styles.color)
    cut_out = painting.tree.within(painting.style("background-clip", "text".__eq__))[box]
    ink[cut_out & (ink[:, 3] < FAINT)] = (96, 96, 96, 1)  # letters cut out of a gradient
    color = ink[:, 3:] * ink[:, :3] + (1 - ink[:, 3:]) * painting.background[box]

    seen = snapshot.style(layout, "visibility", "visible".__eq__) & (size >= _SMALLEST_FONT)
    seen &= (painting.opacity[box] * ink[:, 3] >= FAINT) & (painting.tag[box] != "::marker")
    seen &= (edges[:, 2] - edges[:, 0] > 1) & (edges[:, 3] - edges[:, 1] >= 0.4 * size)
    blends = seen & (np.abs(color - painting.background[box]).max(axis=1) <= _SAME_COLOR)
    if blends.any():
        is_image = kind == Kind.IMAGE
        seen[blends] = _lies_over_something(painting, is_image, edges[blends], color[blends])

    kept, collapsed = _with_their_spaces(texts, seen)
    container = painting.tree.nearest(kind != Kind.INLINE)[box]
    code = _code_elements(painting, layout, box)
    texts = _with_code_as_written(collapsed, kept, texts, code, container, edges)
    kept, texts = _with_drop_caps(kept, texts, edges, size, box, painting)
    layout, box = layout[kept], box[kept]
    underlined = painting.style("text-decoration-line", lambda value: "underline" in value)
    return Runs(
        rect=to_rects(edges[kept]),
        box=box.astype(np.int32),
        text=texts,
        font_size=size[kept].astype(np.float32),
        font_weight=snapshot.style(layout, "font-weight", styles.number).astype(np.uint16),
        font=snapshot.style(layout, "font-family", styles.font_list).tolist(),
        color=packed_colors(color[kept]),
        italic=snapshot.style(layout, "font-style", "normal".__ne__),
        underline=painting.tree.within(underlined)[box],
        line_height=snapshot.style(layout, "line-height", styles.number).astype(np.float32),
    )


def _windows(painting: Painting, layout: Indexes, box: Indexes) -> NDArray[np.float64]:
    """Vertical text goes on sideways, where a visitor scrolls to it."""
    windows = painting.window[box]
    mode = painting.snapshot.style(layout, "writing-mode", lambda value: value[-2:])
    unclipped = windows[:, 2] == SCREENS_WIDE * painting.width
    windows[unclipped & (mode == "rl"), 0] = -FAR
    windows[unclipped & (mode == "lr"), 2] = FAR
    return windows


def _with_drop_caps(
    kept: Indexes,
    texts: list[str],
    edges: NDArray[np.float64],
    size: NDArray[np.float64],
    box: Indexes,
    painting: Painting,
) -> tuple[Indexes, list[str]]:
    """A paragraph's large or floated first letter goes into the line that it begins."""
    edges, size, box = edges[kept], size[kept], box[kept]
    heights = edges[:, 3] - edges[:, 1]
    large = np.maximum(size[:-1] / size[1:], heights[:-1] / heights[1:]) >= _DROP_CAP
    beside = (edges[1:, 1] < edges[:-1, 3]) & (edges[1:, 3] > edges[:-1, 1])
    holder = painting.tree.up[box[:-1]]
    inside = (holder <= box[1:]) & (box[1:] < painting.tree.end[holder])
    stays = np.ones(len(kept), bool)
    for at in np.flatnonzero(large & beside & inside).tolist():
        cap, rest = texts[at], texts[at + 1]
        # An avatar's initial beside the full name is not a drop cap.
        if _INITIAL.fullmatch(cap) and rest[0].isalpha() and not cap.startswith(rest[0]):
            stays[at], texts[at + 1] = False, cap.replace("\n", "") + rest
    return kept[stays], list(compress(texts, stays.tolist()))


def _lines_in_order(snapshot: Snapshot) -> tuple[Indexes, list[str]]:
    """Each line's text, with the white space that follows it, drawn or not."""
    by_start = np.lexsort((snapshot.line_start, snapshot.line_layout))
    firsts = np.searchsorted(
        snapshot.line_layout[by_start], np.arange(len(snapshot.layout_node) + 1)
    ).tolist()
    starts = snapshot.line_start[by_start].tolist()
    layouts = np.flatnonzero(snapshot.layout_text >= 0)
    layouts = layouts[np.argsort(snapshot.layout_node[layouts], kind="stable")]
    keeps_breaks = snapshot.style(layouts, "white-space-collapse", "collapse".__ne__)
    keeps_breaks |= snapshot.tag[snapshot.layout_node[layouts]] == "br"
    lines: list[int] = []
    texts: list[str] = []
    for layout, string, keeps in zip(
        layouts.tolist(), snapshot.layout_text[layouts].tolist(), keeps_breaks.tolist(), strict=True
    ):
        text = snapshot.strings[string] if keeps else snapshot.strings[string].replace("\n", " ")
        first, end = firsts[layout], firsts[layout + 1]
        if first == end:
            if texts and text.isspace():
                texts[-1] += text
        else:
            lines.extend(range(first, end))
            texts.extend(_cut(text, starts[first + 1 : end]) if end - first > 1 else (text,))
    return by_start[lines], texts


def _cut(text: str, places: list[int]) -> list[str]:
    """Cuts at offsets that count UTF-16 units, as the browser's do."""
    spans = zip([0, *places], [*places, 2 * len(text)], strict=True)
    if text.isascii():
        return [text[start:end] for start, end in spans]
    units = text.encode("utf-16-le", "surrogatepass")
    return [units[2 * start : 2 * end].decode("utf-16-le", "ignore") for start, end in spans]


def _with_their_spaces(texts: list[str], seen: Mask) -> tuple[Indexes, list[str]]:
    """Keeps the lines that show words. The space between two of them ends the first."""
    kept: list[int] = []
    result: list[str] = []
    for line, (text, shows) in enumerate(zip(texts, seen.tolist(), strict=True)):
        words = clean_text(text) if shows else ""
        if result and (text[:1].isspace() or (not words and text[-1:].isspace())):
            breaks = "\n" in (text[: len(text) - len(text.lstrip())] if words else text)
            if breaks or not result[-1][-1].isspace():
                result[-1] = result[-1].rstrip() + ("\n" if breaks else " ")
        if words:
            after = text[len(text.rstrip()) :]
            kept.append(line)
            result.append(words + ("\n" if "\n" in after else " " if after else ""))
    return np.array(kept, np.intp), result


def _code_elements(painting: Painting, layout: Indexes, box: Indexes) -> Indexes:
    """For each line, the box of the code that it is in, if its white space is kept; else 0."""
    tree = painting.tree
    element = tree.nearest(tree.outermost(np.isin(painting.tag, (*CODE_TAGS, "code"))))[box]
    preserved = painting.snapshot.style(layout, "white-space-collapse", _PRESERVING.__contains__)
    return np.where(preserved, element, 0)


def _with_code_as_written(
    collapsed: list[str],
    kept: Indexes,
    lines: list[str],
    code: Indexes,
    container: Indexes,
    edges: NDArray[np.float64],
) -> list[str]:
    """Gives the runs of code their white space back. `kept` holds the line of each run."""
    runs, run_of = list(collapsed), {line: run for run, line in enumerate(kept.tolist())}
    for element, group in groupby(np.flatnonzero(code).tolist(), code.__getitem__):
        gap: list[str] = []
        run = -1
        for line in group:
            text = clean_code(lines[line])
            if line not in run_of:
                if text.isspace():
                    gap.append(text)
                elif "\n" in text and "\n" not in gap[-1:]:
                    gap.append("\n")
                continue
            run, words = run_of[line], text.strip()
            space = "".join(gap) + text[: text.index(words)]
            before = kept[run - 1]
            follows_code = run > 0 and code[before] == element
            if run > 0 and container[before] == container[line]:
                end, indent = divide_gap(space)
                if not follows_code and runs[run - 1].endswith("\n"):
                    indent = space.rpartition("\n")[2]
            else:  # the first line, or one that is an element of its own
                is_below = edges[line, 1] > edges[before, 1::2].mean()
                end, indent = divide_gap(space if "\n" in space else "\n" + space)
                end = end if is_below or "\n" in space else ""
            if follows_code:
                runs[run - 1] = runs[run - 1].rstrip() + end
            runs[run], gap = indent + words, [text[len(text.rstrip()) :]]
        if run >= 0:
            end, after = divide_gap("".join(gap))[0], collapsed[run][-1]
            is_lacking = (after == "\n" and "\n" not in end) or (after == " " and not end)
            runs[run] += end + after * is_lacking
    return runs


def _lies_over_something(
    painting: Painting,
    is_image: Mask,
    edges: NDArray[np.float64],
    color: NDArray[np.float64],
) -> Mask:
    """Text of its background's colour may still be read over a picture or a neighbour's paint."""
    pictured = (painting.pictured | is_image) & painting.shows
    layered = (painting.position != "static") & (painting.paint[:, 3] > FAINT) & painting.shows
    middle = (edges[:, :2] + edges[:, 2:]) / 2
    over = np.full(len(edges), painting.pictured[0])
    for box in np.flatnonzero(pictured | layered)[:_MOST_BACKDROPS]:
        inside = ((middle >= painting.edges[box, :2]) & (middle <= painting.edges[box, 2:])).all(1)
        differs = np.abs(color - painting.background[box]).max(axis=1) > _SAME_COLOR
        over |= inside & (differs | pictured[box])
    return over
