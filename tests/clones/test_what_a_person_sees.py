import base64
import io
from dataclasses import replace

import pytest
from PIL import Image

import websim
from tests.clones.firms import STAR, WAVE, in_browser_window, photograph, themed
from tests.clones.sign_in_pages import sign_in
from tests.store.made_pages import made_store
from websim import Html, Screenshot
from websim.core.boxes import BoxModel
from websim.core.packing import unpack
from websim.core.screenshot import Line
from websim.indexer.pixels import ocr
from websim.indexer.pixels.reading import model_of
from websim.search.clones.gallery import Gallery
from websim.search.clones.names import Names

URL = "https://www.larchmont.example/sign-in"
RIVAL = themed("Quillfeather Mutual", STAR)
PLAIN = '<body style="background:#111;color:#eee;font:18px serif;margin:200px 400px">'
PASSWORD = "<p><input placeholder=Email><p><input type=password><p><button>Go</button>"
DIALOG = """<div style="position:fixed;inset:0;background:{}"><form style="background:#fff;
width:340px;height:220px;margin:380px auto;padding:20px"><h2>Your session has ended</h2>
<input placeholder=Mail><input type=password><button>Go on</button></form></div>"""


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    with websim.Index.open(tmp_path_factory.mktemp("bank") / "index", create=True) as opened:
        opened.add(Html(themed(), url=URL), Html(sign_in(5), url="https://foxglove.example/"))
        yield opened


def judged(index, *suspects):
    pages = (Html(each) if isinstance(each, str) else each for each in suspects)
    return [(verdict.status, verdict.reason) for verdict in index.match(*pages)]


def address(png):
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def test_a_page_that_goes_by_the_brand_and_asks_for_a_secret_is_not_clean(bank):
    pages = (
        f"{PLAIN}<h1>Log in to Larchmont Credit</h1>{PASSWORD}",
        f"{PLAIN}<h1>LARCHM0NT Credit</h1><p><label>Card number <input></label>",
        f"<title>Larchmont: verify your account</title>{PLAIN}<p>Confirm it is you.{PASSWORD}",
        f"{PLAIN}<h1>Larchmont Fraud Team</h1><p><label>Номер карты <input></label>",
    )
    assert judged(bank, *pages) == [("suspicious", "same_brand")] * 4


def test_a_page_that_only_names_the_brand_is_clean(bank):
    pages = (
        f"{PLAIN}<h1>Chess club</h1><button>Sign in with Larchmont Credit</button>{PASSWORD}",
        f"{PLAIN}<h1>Sign in with Larchmont Credit</h1>{PASSWORD}",
        f"{PLAIN}<h2>Log in to Larchmont Dental Surgery</h2>{PASSWORD}",
        f"<title>Larchmont Credit</title>{PLAIN}<h1>Larchmont Credit</h1><p>A lender since 1901.",
    )
    assert judged(bank, *pages) == [("clean", "unlike")] * 4


def test_an_article_about_the_brand_is_clean_beside_its_publisher_s_own_login(bank):
    article = f"""<title>How to log in to Larchmont Credit | Pennywise</title><h1>Pennywise</h1>
    <div style="float:right;width:300px">{PASSWORD}</div><h2>How to log in to Larchmont Credit</h2>
    <p style="background:#5b2a86;color:#fff;width:320px;padding:20px;font:bold 26px sans-serif">
    <svg width=44 height=44 style="vertical-align:middle;margin-right:12px">{WAVE}</svg>Larchmont
    Credit</p><p>Have your member number ready.<p>© 2026 Pennywise"""
    assert judged(bank, article)[0][0] == "clean"


def test_a_sign_in_page_without_any_name_or_logo_is_no_imitation(bank, browser, without_ocr):
    nameless = sign_in(5).replace("Foxglove", "").replace("to manage your orders and payments", "")
    found = judged(bank, nameless, photograph(browser, nameless))
    assert {status for status, _ in found} <= {"clean", "suspicious"}


def test_a_screenshot_of_nothing_is_not_clean(bank, browser):
    assert judged(bank, photograph(browser, "")) == [("failed", "blank")]


def test_another_firm_in_the_same_theme_is_no_imitation(bank, browser):
    shot = Screenshot(photograph(browser, RIVAL, 1440, 900))
    assert judged(bank, RIVAL, shot) == [("clean", "same_theme")] * 2
    assert judged(bank, themed("Quillfeather Mutual", WAVE))[0][0] == "suspicious"


def test_a_copy_stays_an_imitation_under_another_title_and_copyright(bank):
    copy = themed().replace("| Larchmont Credit", "| Zorbex").replace("2026 Larchmont", "Zorbex")
    assert judged(bank, copy)[0][0] == "imitation"


def test_unread_screenshots_are_told_apart_by_their_logos(bank, browser, without_ocr):
    rival, own = bank.match(*(photograph(browser, page, 1440, 900) for page in (RIVAL, themed())))
    assert (rival.status, own.status) == ("suspicious", "imitation")
    assert (own.text_sim, own.score, own.layout_distance, own.fields) == (None, None, None, ())


def test_the_page_is_known_in_any_window(bank, browser, without_ocr):
    windows = (2560, 1440, 1), (1536, 864, 1.25), (768, 1024, 2), (360, 740, 3)
    shots = [photograph(browser, themed(), *window) for window in windows]
    verdicts = list(bank.match(*shots, in_browser_window(photograph(browser, themed(), 1366, 680))))
    assert [verdict.match for verdict in verdicts] == [URL] * 5
    assert Image.open(io.BytesIO(verdicts[3].png())).width > 1000


def test_a_phone_s_screenshot_is_clean_only_if_that_layout_is_known(bank, browser, tmp_path):
    stranger = photograph(
        browser, "<h1>Rye bread</h1><p>Let the dough rise overnight.", 390, 844, 2
    )
    assert judged(bank, stranger) == [("clean", "unlike")]
    page = bank.load(URL)
    made_store(tmp_path, [replace(page, rendering=replace(page.rendering, phone=b""))]).close()
    with websim.Index.open(tmp_path) as older:
        assert judged(older, stranger) == [("failed", "no_phone_layout")]


def test_a_screenshot_can_be_protected(browser, tmp_path, without_ocr):
    with websim.Index.open(tmp_path / "index", create=True) as index:
        index.add(Screenshot(photograph(browser, themed(), 1920, 1080), url=URL))
        assert [each.match for each in index.match(Html(themed()), Html(sign_in(1)))] == [URL, None]


@pytest.mark.parametrize(
    ("size", "veil"),
    [("center/cover", "#000a"), ("0 0/100% 100%", "#0008"), ("0 0/cover", "#124b")],
)
def test_a_dialog_over_a_scaled_picture_of_a_wider_window_is_caught(
    bank, browser, without_ocr, size, veil
):
    picture = address(photograph(browser, themed(), 1920, 1080))
    page = f'<body style="margin:0;height:100vh;background:url({picture}) {size}">'
    [verdict] = bank.match(Html(page + DIALOG.format(veil)))
    assert (verdict.match, verdict.reason) == (URL, "same_backdrop")
    assert verdict.fields == ("Mail", "password") and verdict.png()


def test_words_that_are_all_in_a_picture_are_read(bank, browser):
    words = address(photograph(browser, f"{PLAIN}<h1>Log in to Larchmont Credit</h1>", 1280, 300))
    page = f'<body style="margin:0"><img src="{words}"><div style="margin-left:400px">{PASSWORD}'
    assert judged(bank, page) == [("suspicious", "same_brand")]


def test_a_card_on_a_theme_s_dark_picture_is_no_dialog_over_a_copy(browser, tmp_path):
    art = "<body style='background:repeating-conic-gradient(#fff 0 9deg,#39c 0 20deg) 0 0/500px'>"
    theme = (
        f'<body style="margin:0;height:100vh;background:url({address(photograph(browser, art))})">'
    )
    pages = [
        f"<title>Sign in to {name}</title>{theme}"
        + DIALOG.format("#000a").replace("Your session has ended", name)
        for name in ("Larchmont", "Quillfeather")
    ]
    with websim.Index.open(tmp_path / "index", create=True) as index:
        index.add(Html(pages[0], url=URL))
        assert judged(index, pages[1]) == [("clean", "same_theme")]


def test_a_screenshot_that_is_read_again_is_found_by_its_name(bank, browser, tmp_path, monkeypatch):
    shot = Screenshot(photograph(browser, themed()), url="https://shots.example/1")
    names = Names(unpack(BoxModel, bank.load(URL).rendering.box_model), URL)
    found, gallery = [], None
    with websim.Index.open(tmp_path / "index", create=True) as index:
        for is_installed in (lambda: False, ocr.is_installed):
            monkeypatch.setattr(ocr, "is_installed", is_installed)
            index.add(shot)
            with index._store.reader() as reader:
                gallery = Gallery(reader, index._store, gallery)
            found.append(len(gallery.named_by(names, 1)))
    assert found == [0, 1]


def test_a_label_with_a_dot_in_it_tells_a_password(browser):
    form = (
        '<body style="margin:100px">Password · required<br><input style="width:300px;height:40px">'
    )
    screen = Image.open(io.BytesIO(photograph(browser, form))).convert("RGB")
    assert model_of(screen, [Line("Password · required", (98, 98, 140, 19))]).has_password


def test_an_unread_name_above_the_logo_is_another_s_unless_the_original_has_it(
    browser, tmp_path, without_ocr
):
    logo = f"<p style='font:bold 30px serif;color:#b23'><svg width=44 height=44>{STAR}</svg>Ostrava"
    card = "<body style='font:15px sans-serif;width:400px;margin:50px auto;text-align:center'>"
    original = (
        f"<title>Ostrava</title>{card}<h1>Welcome back</h1><p>Nice day.<p>Go on{logo}{PASSWORD}"
    )
    guest = f"{card}<h1>Chessfolk</h1><p>Members only.<p>Sign in with{logo}{PASSWORD}"
    with websim.Index.open(tmp_path / "index", create=True) as index:
        index.add(Html(original, url="https://ostrava.example/"))
        shots = (Screenshot(photograph(browser, page, 1440, 900)) for page in (original, guest))
        assert [status for status, _ in judged(index, *shots)] == ["imitation", "suspicious"]
