import io
import random
import struct

import numpy as np
import pytest
from PIL import Image, ImageCms

from tests.clones.firms import in_browser_window, photograph, saved, themed
from tests.clones.sign_in_pages import sign_in
from websim import PageError, Screenshot
from websim.core.boxes import Kind
from websim.core.screenshot import Field, Line
from websim.core.settings import RenderSettings
from websim.indexer.build.producer import from_pixels
from websim.indexer.derive import derive, finish
from websim.indexer.pixels.reading import read_pixels
from websim.indexer.sources.reading import read_page
from websim.indexer.vectors.traits import visual_vectors


def read(picture, **known):
    return read_pixels(Screenshot(picture, **known), RenderSettings())[:2]


@pytest.fixture(scope="module")
def png(browser):
    return photograph(browser, themed())


def test_fields_buttons_and_paint_are_found_where_the_browser_drew_them(png, render_html):
    drawn, found = render_html(themed()).model.boxes, read(png)[0].boxes
    for kind in (Kind.FIELD, Kind.PASSWORD, Kind.BUTTON):
        assert found.rect[found.kind == kind] == pytest.approx(
            drawn.rect[drawn.kind == kind], abs=4
        )
    for color in (0x5B2A86, 0xBFE8DC):
        rects = (each.rect[each.filled & (each.background == color)] for each in (found, drawn))
        assert next(rects) == pytest.approx(next(rects), abs=3)


def test_unread_text_has_a_size_and_colour_and_gives_no_words(png):
    model, jpeg = read(png)
    heading = model.runs.font_size.argmax()
    assert model.runs.font_size[heading] == pytest.approx(32, abs=3)
    assert list(int(model.runs.color[heading]).to_bytes(3)) == pytest.approx([34, 17, 51], abs=8)
    derived = derive(model, jpeg)
    assert (derived.main_text, derived.counts.words) == ("", [])


def test_what_the_caller_knows_replaces_what_pixels_tell(png):
    lines, fields = (
        [Line("Larchmont", (84, 24, 150, 36))],
        [Field("tel", "Phone", (9, 600, 200, 30))],
    )
    model, _ = read(png, width=1280, lines=lines, fields=fields, title="Hello")
    assert (model.runs.text, model.title) == (["Larchmont"], "Hello")
    assert (model.fields.type, model.fields.label) == (["tel"], ["Phone"])


@pytest.mark.parametrize("window", [(1920, 1080, 1), (1440, 900, 2), (1024, 768, 1), (390, 844, 3)])
def test_the_window_s_width_is_told_from_the_picture(browser, window):
    assert read(photograph(browser, themed(), *window))[0].width == window[0]


@pytest.mark.parametrize("format_", ["PNG", "JPEG", "WEBP"])
def test_a_screenshot_of_a_whole_page_has_the_look_of_its_top(png, render_html, format_):
    def look(model, jpeg):
        return visual_vectors(derive(model, jpeg).look)

    whole_page = Image.new("RGB", (1280, 6000), "red")
    whole_page.paste(Image.open(io.BytesIO(png)))
    found = look(*read(saved(whole_page, format_)))
    own, other = (look(r.model, r.screenshot) for r in map(render_html, (themed(), sign_in(1))))
    assert found @ own > max(0.65, found @ other + 0.2)


def test_a_browser_s_frame_and_a_window_s_shadow_are_cut_off(png):
    shadowed = Image.new("RGBA", (1380, 1188), (0, 0, 0, 40))
    shadowed.paste(Image.open(io.BytesIO(in_browser_window(png))), (50, 50))
    assert read(saved(shadowed))[1] == read(png)[1]


def test_colours_are_those_that_the_profile_means(png):
    """In this profile the red and the blue channel have changed places."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red, blue = profile.index(b"rXYZ"), profile.index(b"bXYZ")
    struct.pack_into("4s", profile, red, b"bXYZ")
    struct.pack_into("4s", profile, blue, b"rXYZ")
    swapped = Image.fromarray(np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))[..., ::-1])
    for icc, header in ((bytes(profile), (0x5B, 0x2A, 0x86)), (b"damaged", (0x86, 0x2A, 0x5B))):
        screen = Image.open(io.BytesIO(read(saved(swapped, icc_profile=icc))[1]))
        assert screen.getpixel((500, 20)) == pytest.approx(header, abs=4)


@pytest.mark.parametrize("format_", ["PNG", "JPEG", "WEBP"])
def test_a_damaged_picture_gives_boxes_or_says_why_not(format_):
    data, rng = saved(Image.radial_gradient("L").resize((500, 220)), format_), random.Random(0)
    with pytest.raises(PageError, match="damaged or cut short"):
        read(data[: len(data) // 2])
    for _ in range(15):
        at = rng.randrange(200)
        try:
            model, jpeg = read(data[:at] + rng.randbytes(2) + data[at + 2 :])
        except PageError as error:
            assert "picture" in error.detail
        else:
            assert np.isfinite(derive(model, jpeg).look).all()


def test_a_thumbnail_is_flagged_and_still_has_its_page_s_look(png, render_html):
    page, other = render_html(themed()), render_html(sign_in(1))
    found = finish(from_pixels(read_page(Screenshot(page.screenshot)), RenderSettings()))
    assert (
        "thumbnail" in found.flags
        and "thumbnail" not in read_pixels(Screenshot(png), RenderSettings())[2]
    )
    looks = visual_vectors(
        np.array([each.derived.look for each in (found, finish(page), finish(other))])
    )
    assert looks[0] @ looks[1] > looks[0] @ looks[2] + 0.2
