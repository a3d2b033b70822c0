"""Further ways to see a suspect whose likeness may lie in a picture that it shows.

A phishing kit often shows its form in a dialog, over a dimmed picture of its target.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image
from scipy import ndimage

from websim.core.boxes import BoxModel
from websim.core.screenshot import Field
from websim.indexer.derive import finish
from websim.indexer.pixels import ocr
from websim.indexer.pixels.reading import flags_of, model_of, stored_jpeg
from websim.indexer.pixels.screens import scaled, window_of
from websim.indexer.rendering.rendered import Rendered
from websim.search.clones.profiles import Suspect
from websim.search.layout.pictures import decode

Corners = tuple[float, ...]  # left, top, right and bottom, in shares of the screen's width

_SMALLEST, _LARGEST = 0.01, 0.6  # of the screen's area
_SHADOW = 0.01  # of the screen's width
_DIMMED, _DARKEST = 0.85, 0.08  # the shares of light that a veil may let through
_NEUTRAL = 10  # levels between the channels of a grey
_LARGE = 0.3  # of the first screen
_WIDE_SCREEN = 0.59  # its height over its width; CSS may stretch a picture of one to any shape


def readings(suspect: Suspect) -> Iterator[Suspect]:
    """Each costs as much as a screenshot does, so it is made only when it is asked for."""
    model, sharp = suspect.model, suspect.page.sharp_screen
    boxes, screen = model.boxes, decode(sharp) if sharp else suspect.screen
    shown = boxes.is_picture & (boxes.rect[:, 1] < model.height)
    is_large = (boxes.rect[shown, 2:].prod(axis=1) >= _LARGE * model.width * model.height).any()
    fields, dialog = _fields(model), _dialog_in(model)
    if fields and is_large and not dialog:  # white on a veil may be white on white in the markup
        dialog = _dialog_in(model_of(screen.resize((model.width, model.height)), (), fields))
    may_be_veiled = dialog and (is_large or suspect.is_screenshot)  # else its text has told all
    if dialog and may_be_veiled and (behind := _unveiled(screen, dialog, is_large)):
        heights = [behind.height]
        if is_large and behind.height > 1.1 * _WIDE_SCREEN * behind.width:
            heights.append(round(_WIDE_SCREEN * behind.width))
        for height in heights:
            picture = behind.resize((behind.width, height))
            picture = scaled(picture, max(window_of(picture), model.width), model.height)
            read = _read(suspect, picture, bool(sharp))
            yield replace(read, is_backdrop=True, stretch=height / behind.height)
    if sharp and (is_large or ocr.is_installed()):
        read = _read(suspect, screen, True, model.title, fields)
        if is_large or not read.wording.spellings <= suspect.wording.spellings:
            yield read


def _fields(model: BoxModel) -> list[Field]:
    boxes, known = model.boxes, model.fields
    return [
        Field(kind, label or hint, tuple(boxes.rect[box].tolist()))
        for box, kind, label, hint in zip(
            known.box, known.type, known.label, known.placeholder, strict=True
        )
        if boxes.is_field[box] and boxes.rect[box, 1] < model.height
    ]


def _read(
    suspect: Suspect,
    screen: Image.Image,
    is_sharp: bool,
    title: str = "",
    fields: Sequence[Field] | None = None,
) -> Suspect:
    lines = ocr.lines_in(screen) if is_sharp and ocr.is_installed() else ()
    model = model_of(screen, lines, fields, title)
    info = replace(suspect.page.info, title=title, flags=flags_of(model, by_ocr=True))
    page = finish(Rendered(info, model, stored_jpeg(screen), ()))
    return Suspect(page, suspect.statistics, read_from=suspect)


def _dialog_in(model: BoxModel) -> Corners | None:
    """The outermost painted box around the first screen's password, or else its other field."""
    boxes = model.boxes
    candidates = np.flatnonzero(boxes.is_field & (boxes.rect[:, 1] < model.height))
    is_framed = boxes.painted | (boxes.radius != 0)
    # A dialog comes after what it covers.
    box = max(candidates, key=lambda field: (boxes.kind[field], field), default=0)
    found = None
    while (box := boxes.parent[box]) > 0:
        left, top, width, height = (boxes.rect[box] / model.width).tolist()
        share = width * height * model.width / model.height
        if _SMALLEST < share < _LARGEST and width < 0.9 and is_framed[box]:
            found = left, top, left + width, top + height
    return found


def _unveiled(screen: Image.Image, dialog: Corners, may_be_pale: bool) -> Image.Image | None:
    """The screen without its dialog and the veil around it; None if it has no veil.

    A page is taken to have some white, and under a veil that is not black, some full colour too.
    """
    area = np.add(dialog, np.array([-1, -1, 1, 1]) * _SHADOW) * screen.width
    left, top, right, bottom = area.round().clip(0).astype(int)
    pixels, covered = np.asarray(screen), np.zeros((screen.height, screen.width), bool)
    covered[top:bottom, left:right] = True
    if covered.all():
        return None
    # JPEG rings around edges, so the ends are taken from pixels that were averaged.
    colors = np.asarray(screen.reduce(2))[~covered[::2, ::2]]
    lightest = colors.sum(axis=1) >= np.quantile(colors.sum(axis=1), 0.998)
    low, high = np.quantile(colors, 0.0003, axis=0), np.median(colors[lightest], axis=0)
    is_black = np.ptp(high) < _NEUTRAL and high.max() < 255 * _DIMMED
    high = np.full(3, high.mean()) if is_black else high
    light = (high.max() if is_black else (high - low).max()) / 255
    if not _DARKEST < light < _DIMMED or (high.max() > 255 * _DIMMED and not may_be_pale):
        return None
    nearest = ndimage.distance_transform_edt(covered, return_distances=False, return_indices=True)
    levels = (np.arange(256)[:, None] - high) / light + 255
    return Image.fromarray(pixels[*nearest]).point(
        levels.clip(0, 255).T.astype(int).ravel().tolist()
    )
