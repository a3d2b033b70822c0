"""Whether two captures show the same picture in one place."""

import io

import numpy as np
from PIL import Image, ImageFilter

from websim.core.addresses import address_of
from websim.search.changes.items import Item, Items, Rect

# The largest difference of a blurred pixel, of 255. Saving a picture again stays below the first.
_SAME, _OTHER = 20, 64


def is_same_picture(old: Items, ours: Item, new: Items, theirs: Item) -> bool:
    """By their bytes. Where those differ or are unknown, the screenshots have a say."""

    def look_alike(margin: int, if_unseen: bool) -> bool:
        a, b = _cropped(old, old.rect(ours)), _cropped(new, new.rect(theirs))
        return _are_within(a, b, margin) if a and b and a.size == b.size else if_unseen

    if ours.text != theirs.text:
        return False
    has_bytes = [item.key != address_of(item.target) for item in (ours, theirs)]
    if all(has_bytes):
        return ours.key == theirs.key or look_alike(_SAME, if_unseen=False)
    if address_of(ours.target) != address_of(theirs.target):
        return False
    return any(has_bytes) or bool(ours.target) or look_alike(_OTHER, if_unseen=True)


def is_same_screen(old: Items, new: Items) -> bool:
    """JPEG blurs the edges of vivid colours, so hue has a wider margin than brightness."""
    a, b = (_cropped(page, (0, 0, page.model.width, page.model.height)) for page in (old, new))
    if not (a and b and a.size == b.size):
        return False
    return _are_within(a, b, _OTHER) and _are_within(a.convert("L"), b.convert("L"), _SAME)


def _are_within(a: Image.Image, b: Image.Image, margin: int) -> bool:
    return bool(np.abs(np.asarray(a, int) - np.asarray(b, int)).max() < margin)


def _cropped(page: Items, rect: Rect) -> Image.Image | None:
    """None unless all of it is in the first screen."""
    x, y, width, height = rect
    if not page.screenshot or x + width > page.model.width or y + height > page.model.height:
        return None
    with Image.open(io.BytesIO(page.screenshot)) as screen:
        scale = screen.width / page.model.width
        box = x * scale, y * scale, (x + width) * scale, (y + height) * scale
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        return (
            screen.convert("RGB")
            .transform(size, Image.Transform.EXTENT, box, Image.Resampling.BILINEAR)
            .filter(ImageFilter.BoxBlur(1))
        )
