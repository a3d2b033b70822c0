"""The box model of a screenshot."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from websim.core.boxes import ALL_BORDERS, UNREAD, Boxes, BoxModel, Fields, Kind, Runs
from websim.core.credentials import names_a_password
from websim.core.page import BLANK, NO_OCR, THUMBNAIL, WORDLESS
from websim.core.screenshot import Area, Field, Line, Screenshot
from websim.core.settings import RenderSettings
from websim.indexer.pixels import ocr
from websim.indexer.pixels.screens import ENLARGED, WIDEST_PHONE, decoded, first_screen, window_of
from websim.indexer.pixels.shapes import Edges, Ink, Shapes, area, levels_apart
from websim.indexer.rendering.white_space import clean_text

_QUALITY = 80
_JPEG_NOISE = 2  # grey levels
_STRAY_LETTERS = 8  # OCR finds so many in icons and photographs
_SAME_PAINT = 3  # levels
_BACKGROUND = 400_000  # square pixels; only a larger picture may have controls on it
_CONTROL_HEIGHTS, _WIDEST_BUTTON, _NARROWEST_FIELD = (18, 72), 700, 110


@dataclass
class _Box:
    edges: Edges
    kind: Kind = Kind.BLOCK
    color: int | None = None  # None: what lies behind it shows
    border: int | None = None
    radius: float = 0.0
    is_gradient: bool = False
    label: str = ""
    type: str = "text"  # of a field
    line: tuple[Ink, str] | None = None
    children: list["_Box"] = field(default_factory=list)

    def adopt(self, box: "_Box") -> None:
        """It goes into the innermost box around it."""
        around = [child for child in self.children if not child.line and child.holds(box)]
        if around:
            around[-1].adopt(box)
        else:
            self.children.append(box)

    def holds(self, box: "_Box") -> bool:
        left, top, right, bottom = (a - b for a, b in zip(box.edges, self.edges, strict=True))
        return min(left, top, -right, -bottom) >= -2

    def walk(self, into_pictures: bool = True) -> Iterator["_Box"]:
        yield self
        if self.kind == Kind.IMAGE and not into_pictures and area(self.edges) < _BACKGROUND:
            return
        for child in sorted(self.children, key=lambda box: (box.edges[3] // 12, box.edges[0])):
            yield from child.walk(into_pictures)


def read_pixels(
    shot: Screenshot, settings: RenderSettings
) -> tuple[BoxModel, bytes, tuple[str, ...]]:
    """With the first screen as JPEG, at the size that a rendered page's has, and the page's flags.

    Raises PageError for a picture that cannot be read.
    """
    screen, is_small = screen_of(shot, settings)
    is_read = shot.lines is not None or ocr.is_installed()
    lines = ocr.lines_in(screen) if shot.lines is None and is_read else shot.lines
    model = model_of(screen, lines or (), shot.fields, shot.title)
    is_blank = np.ptp(np.asarray(screen.reduce(2).convert("L"))) <= _JPEG_NOISE
    flags = (NO_OCR,) * (not is_read) + (THUMBNAIL,) * is_small + (BLANK,) * bool(is_blank)
    return model, stored_jpeg(screen), flags_of(model, by_ocr=shot.lines is None) + flags


def stored_jpeg(screen: Image.Image) -> bytes:
    jpeg = io.BytesIO()
    screen.reduce(1 if screen.width <= WIDEST_PHONE else 2).save(jpeg, "JPEG", quality=_QUALITY)
    return jpeg.getvalue()


def flags_of(model: BoxModel, by_ocr: bool) -> tuple[str, ...]:
    letters = sum(map(str.isalnum, "".join(model.runs.text)))
    return ("screenshot",) if letters > _STRAY_LETTERS * by_ocr else ("screenshot", WORDLESS)


def screen_of(shot: Screenshot, settings: RenderSettings) -> tuple[Image.Image, bool]:
    """And whether the picture was much smaller than the page."""
    picture = decoded(shot.picture)
    window = round(shot.width or window_of(picture))
    height = round(settings.height * max(window / settings.width, 1))  # a page may scale with it
    screen = first_screen(picture, window, height, may_be_framed=not shot.width)
    return screen, window >= ENLARGED * picture.width


def model_of(
    screen: Image.Image,
    lines: Sequence[Line] = (),
    fields: Sequence[Field] | None = None,
    title: str = "",
) -> BoxModel:
    """Without `lines`, text is found but not read. Without `fields`, their shape tells them."""
    shapes = Shapes(screen)
    texts = [(ink, clean_text(n.text)) for n in lines if (ink := shapes.ink(_edges(n.box)))]
    texts = [(ink, text) for ink, text in texts if text] or [
        (ink, UNREAD * round(2 * (ink.edges[2] - ink.edges[0]) / ink.size)) for ink in shapes.lines
    ]
    paints = shapes.paints
    page = _Box((0, 0, *screen.size), color=paints[0].color if paints else 0xFFFFFF)
    boxes = [_Box(edges, Kind.IMAGE) for edges in shapes.pictures([ink for ink, _ in texts])]
    given = [_given(each, shapes) for each in fields or ()]
    for paint in paints:
        is_framed = min(levels_apart(paint.rim, c) for c in (paint.color, paint.around)) > 12
        border = paint.rim if is_framed else None
        box = _Box(paint.edges, Kind.BLOCK, paint.color, border, paint.radius, paint.is_gradient)
        if twins := [each for each in given if each.holds(box) and box.holds(_inner(each))]:
            twins[0].border, twins[0].radius = border, paint.radius
        else:
            boxes.append(box)
    for box in sorted(boxes + given, key=lambda box: -area(box.edges)):
        page.adopt(box)
    for ink, text in texts:
        page.adopt(_Box(ink.edges, line=(ink, text)))
    for box in page.walk(into_pictures=False):
        _tell_control(box, find_fields=fields is None)
    if fields is None:
        _tell_passwords(list(page.walk()))
    return _flattened(page, clean_text(title))


def _edges(box: Area) -> Edges:
    return round(box[0]), round(box[1]), round(box[0] + box[2]), round(box[1] + box[3])


def _inner(box: _Box) -> _Box:
    left, top, right, bottom = box.edges
    return _Box((left + 4, top + 4, right - 4, bottom - 4))


def _given(known: Field, shapes: Shapes) -> _Box:
    kind, edges = Kind.PASSWORD if known.type == "password" else Kind.FIELD, _edges(known.box)
    color = shapes.color_around(edges, -3)
    return _Box(edges, kind, color, label=clean_text(known.label), type=known.type)


def _tell_control(box: _Box, find_fields: bool) -> None:
    """A button's caption is in its middle. A field is empty, or has a hint at its start."""
    left, top, right, bottom = box.edges
    lines = [child for child in box.children if child.line]
    is_low = _CONTROL_HEIGHTS[0] <= bottom - top <= _CONTROL_HEIGHTS[1]
    if box.kind != Kind.BLOCK or box.color is None or not is_low or left == 0 or len(lines) > 1:
        return
    if any(child.color is not None for child in box.children):
        return
    before, after = (lines[0].edges[0] - left, right - lines[0].edges[2]) if lines else (0, 99)
    is_central = abs(before - after) < min(max(12, 0.2 * (right - left)), before)
    if lines and is_central and right - left < _WIDEST_BUTTON:
        box.kind = Kind.BUTTON
    elif find_fields and before < 64 and right - left >= max(_NARROWEST_FIELD, 3 * (bottom - top)):
        box.kind, box.label = Kind.FIELD, lines[0].line[1] if lines and lines[0].line else ""


def _tell_passwords(boxes: list[_Box]) -> None:
    """By their hints and labels. Where words are unread, it is the second of two in a column."""
    fields = [box for box in boxes if box.kind == Kind.FIELD]
    lines = [(box.edges, box.line[1]) for box in boxes if box.line and box.line[1].strip(UNREAD)]
    for box in fields:
        left, top, right, bottom = box.edges
        labels = (
            text
            for (x0, _, x1, y1), text in lines
            if (abs(x0 - left) < 24 and -8 < top - y1 < 24)
            or (0 < left - x1 < 120 and top < y1 < bottom)
        )
        box.label = box.label.strip(UNREAD) or next(labels, "")
        column = [
            each for each in fields if abs(each.edges[0] - left) + abs(each.edges[2] - right) < 8
        ]
        is_second = len(column) == 2 and 0 < top - column[0].edges[3] < 80
        if names_a_password(box.label) if lines else is_second:
            box.kind, box.type = Kind.PASSWORD, "password"


def _flattened(page: _Box, title: str) -> BoxModel:
    boxes = list(page.walk())
    parents = {id(child): number for number, box in enumerate(boxes) for child in box.children}
    parent = np.array([parents.get(id(box), -1) for box in boxes], np.int32)
    background = np.zeros(len(boxes), np.uint32)
    for number, box in enumerate(boxes):
        behind = int(background[parent[number]])
        color = behind if box.color is None else box.color
        background[number] = (
            behind if number and levels_apart(color, behind) <= _SAME_PAINT else color
        )
    edges = np.array([box.edges for box in boxes], np.float32).clip(0, page.edges[2:] * 2)
    rect = np.hstack([edges[:, :2], edges[:, 2:] - edges[:, :2]]).astype(np.float32)
    tags = {Kind.IMAGE: "img", Kind.BUTTON: "button", Kind.FIELD: "input", Kind.PASSWORD: "input"}
    lines = {number: box.line for number, box in enumerate(boxes) if box.line}
    inks, no = [ink for ink, _ in lines.values()], np.zeros(len(boxes), bool)
    fields = {n: box for n, box in enumerate(boxes) if box.kind in (Kind.FIELD, Kind.PASSWORD)}
    blank, labels = [""] * len(fields), [box.label for box in fields.values()]
    return BoxModel(
        *page.edges[2:],
        Boxes(
            rect=rect,
            parent=parent,
            kind=np.array([box.kind for box in boxes], np.uint8),
            background=background,
            filled=background != background[parent.clip(0)],
            pictured=np.array([box.is_gradient for box in boxes]),
            borders=np.array([ALL_BORDERS * (box.border is not None) for box in boxes], np.uint8),
            border_color=np.array([box.border or 0 for box in boxes], np.uint32),
            radius=np.array([box.radius for box in boxes], np.float32).round(),
            link=no,
            tag=["html", *(tags.get(box.kind, "div") for box in boxes[1:])],
            names=[""] * len(boxes),
        ),
        Runs(
            rect=rect[list(lines)],
            box=np.array(list(lines), np.int32),
            text=[text for _, text in lines.values()],
            font_size=np.array([ink.size for ink in inks], np.float32).round(),
            font_weight=np.array([700 if ink.is_bold else 400 for ink in inks], np.uint16),
            font=["sans-serif"] * len(inks),
            color=np.array([ink.color for ink in inks], np.uint32),
            italic=no[: len(inks)],
            underline=no[: len(inks)],
            line_height=np.zeros(len(inks), np.float32),
        ),
        title=title,
        language="",
        prompts=list(filter(None, labels)),
        fields=Fields(
            list(fields), [box.type for box in fields.values()], blank, blank, blank, labels
        ),
    )
