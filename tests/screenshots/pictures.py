"""Screenshots of made-up pages, drawn without a browser."""

import io
import zipfile

from PIL import Image, ImageDraw

ARTICLE = "<title>Rye bread</title><h1>Rye bread</h1><p>" + "Knead it, and let it rise. " * 20
_DESIGNS = (("white", "navy", 0), ("black", "orange", 800), ("#fdb", "#080", 400))


def picture(design=0, variant=0, kind="PNG"):
    """The variants of one design differ in a small block."""
    paper, ink, left = _DESIGNS[design]
    image, file = Image.new("RGB", (1280, 1000), paper), io.BytesIO()
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 1280, 90 + 60 * design), ink)
    draw.rectangle((left, 300, left + 300, 900), ink)
    draw.rectangle((340 + 12 * variant, 240, 380 + 12 * variant, 280), "gray")
    image.save(file, kind)
    return file.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as bundle:
        for name, body in files.items():
            bundle.writestr(name, body)
    return file.getvalue()
