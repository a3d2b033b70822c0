"""Further ways to see a suspect whose likeness may lie in a picture that it shows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from PIL import Image

from websim.core.boxes import BoxModel
from websim.core.page import Page
from websim.core.screenshot import Field
from websim.indexer.derive import finish
from websim.indexer.pixels import ocr
from websim.indexer.pixels.reading import flags_of, model_of, stored_jpeg
from websim.indexer.pixels.screens import scaled, window_of
from websim.indexer.rendering.rendered import Rendered
from websim.search.clones import dialogs
from websim.search.clones.profiles import Suspect
from websim.search.layout.pictures import decode

_LARGE = 0.3  # of the first screen
_WIDE_SCREEN = 0.59  # its height over its width; CSS may stretch a picture of one to any shape


def readings(suspect: Suspect) -> Iterator[Suspect]:
    """Each costs as much as a screenshot does, so it is made only when it is asked for."""
    model, sharp = suspect.model, suspect.page.sharp_screen
    boxes, screen = model.boxes, decode(sharp) if sharp else suspect.screen
    shown = boxes.is_picture & (boxes.rect[:, 1] < model.height)
    is_large = (boxes.rect[shown, 2:].prod(axis=1) >= _LARGE * model.width * model.height).any()
    fields, dialog = _fields(model), dialogs.dialog_in(model)
    if fields and is_large and not dialog:  # white on a veil may be white on white in the markup
        dialog = dialogs.dialog_in(model_of(screen.resize((model.width, model.height)), (), fields))
    may_be_veiled = dialog and (is_large or suspect.is_screenshot)  # else its text has told all
    if dialog and may_be_veiled and (behind := dialogs.unveiled(screen, dialog, is_large)):
        heights = [behind.height]
        if is_large and behind.height > 1.1 * _WIDE_SCREEN * behind.width:
            heights.append(round(_WIDE_SCREEN * behind.width))
        for height in heights:
            picture = behind.resize((behind.width, height))
            picture = scaled(picture, max(window_of(picture), model.width), model.height)
            yield suspect.seen_as(_page(suspect, picture, bool(sharp)), height / behind.height)
    if sharp and (is_large or ocr.is_installed()):
        read = suspect.seen_as(_page(suspect, screen, True, model.title, fields))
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


def _page(
    suspect: Suspect,
    screen: Image.Image,
    is_sharp: bool,
    title: str = "",
    fields: Sequence[Field] | None = None,
) -> Page:
    lines = ocr.lines_in(screen) if is_sharp and ocr.is_installed() else ()
    model = model_of(screen, lines, fields, title)
    info = replace(suspect.page.info, title=title, flags=flags_of(model, by_ocr=True))
    return finish(Rendered(info, model, stored_jpeg(screen), ()))
