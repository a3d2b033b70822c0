import base64
import io
import json
from dataclasses import replace

import pytest
from PIL import Image

import websim
from tests.clones.sign_in_pages import BRANDS, clone, sign_in
from tests.store.made_pages import made_store
from websim import Html
from websim.indexer.store.reader import Reader
from websim.search.clones import gallery
from websim.search.clones.owners import Owners
from websim.search.clones.verdicts import defang

PROTECTED = 20
RECIPE = "<h1>Rye bread</h1><p>" + "Knead the dough, and let it rise overnight. " * 20
CHALLENGE = "<title>Just a moment...</title><p>Checking your browser before you go on."


def url_of(number):
    return f"https://www.{BRANDS[number].lower()}.example/sign-in"


def suspects(*pages):
    return [Html(page, url=f"https://suspect{n}.test/") for n, page in enumerate(pages)]


def as_picture(jpeg, over=""):
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return f'<img src="{source}" width=1240><div style="position:absolute;top:330px">{over}</div>'


def protecting(path, numbers):
    opened = websim.Index.open(path, create=True)
    opened.add(*(Html(sign_in(number), url=url_of(number)) for number in numbers))
    return opened


@pytest.fixture(scope="module")
def brands(tmp_path_factory):
    with protecting(tmp_path_factory.mktemp("brands") / "index", range(PROTECTED)) as opened:
        yield opened


@pytest.fixture(scope="module")
def one_brand(tmp_path_factory):
    with protecting(tmp_path_factory.mktemp("brand") / "index", [8]) as opened:
        yield opened


def test_among_sign_in_pages_that_share_their_wording_a_clone_matches_only_its_original(brands):
    cloned = [0, 5, 7, 12, 14, 19]
    verdicts = list(brands.match(*suspects(*map(clone, cloned))))
    assert [(v.status, v.match) for v in verdicts] == [("imitation", url_of(n)) for n in cloned]
    others = brands.match(*suspects(*map(sign_in, range(PROTECTED, len(BRANDS)))))
    # The last two have the words and about the colours of a protected page, under another name.
    assert {(v.status, v.reason) for v in others} == {("clean", "same_theme")}


def test_an_index_of_one_page_gives_the_same_verdicts(brands, one_brand):
    pages = suspects(clone(8), sign_in(20), RECIPE)  # 20 differs from 8 in name and colour alone
    alone, among_others = list(one_brand.match(*pages)), list(brands.match(*pages))
    assert [verdict.status for verdict in alone] == ["imitation", "clean", "clean"]
    assert alone[0].likeness == pytest.approx(among_others[0].likeness, abs=0.05)
    assert alone[1].nearest == url_of(8)


def test_a_screenshot_of_a_page_is_caught_by_its_picture(brands):
    form = "Password <input type=password>"
    pages = (
        as_picture(brands.screenshot(url_of(1))),
        as_picture(brands.screenshot(url_of(13)), form),
    )
    verdicts = list(brands.match(*suspects(*pages)))
    assert [verdict.match for verdict in verdicts] == [url_of(1), url_of(13)]
    assert {verdict.reason for verdict in verdicts} == {"same_picture"}


def test_the_thumbnails_of_many_pages_are_made_once(brands, tmp_path, monkeypatch):
    page = brands.load(url_of(2))
    copies = [replace(page, info=replace(page.info, url=f"{page.info.url}{n}")) for n in range(4)]
    monkeypatch.setattr(gallery, "_WORTH_KEEPING", len(copies))
    with made_store(tmp_path, copies) as store:
        picture = gallery.Picture.of(page.rendering.screenshot)
        first = gallery.Gallery(store.reader(), store).nearest(picture, 3)
        monkeypatch.setattr(Reader, "page", lambda *_: pytest.fail("read again"))
        assert gallery.Gallery(store.reader(), store).nearest(picture, 3) == first
    assert len(first) == 3


def test_a_suspect_that_was_not_seen_is_never_clean(one_brand, serve):
    site = serve(
        {"/check": CHALLENGE.encode(), "/empty": b"<html></html>", "/busy": (500, {}, b"")}
    )
    urls = (site.url + path for path in ("/check", "/empty", "/busy", "/no"))
    verdicts = one_brand.match(*urls, no_sandbox=True)
    assert {v.url.removeprefix(site.url): (v.status, v.reason) for v in verdicts} == {
        "/check": ("challenge", "challenge"),
        "/empty": ("failed", "blank"),
        "/busy": ("failed", "http_error"),
        "/no": ("failed", "http_error"),
    }


def test_the_owner_is_known_by_the_final_url(one_brand, serve):
    def refresh(url):
        return f'<meta http-equiv="refresh" content="0;url={url}">'.encode()

    page = sign_in(8).encode()
    stranger, owner = serve({"/kit": page}), serve({"/": page}, "127.0.0.2")
    stranger.routes |= {"/moved": (302, {"Location": owner.url}, b""), "/meta": refresh(owner.url)}
    kit = f"{stranger.url}/kit"
    owner.routes |= {"/open": (302, {"Location": kit}, b""), "/meta": refresh(kit)}
    expected = {
        f"{stranger.url}/moved": ("own", f"{owner.url}/"),
        f"{stranger.url}/meta": ("own", f"{owner.url}/"),
        f"{owner.url}/open": ("imitation", kit),
        f"{owner.url}/meta": ("imitation", kit),
    }
    with websim.Index.open(one_brand.path, allow_private=True) as opened:
        verdicts = opened.match(*expected, own="127.0.0.2", no_sandbox=True)
        assert {v.url: (v.status, v.final_url) for v in verdicts} == expected


def test_a_canonical_link_to_the_original_exempts_nothing(one_brand):
    page = f'<link rel="canonical" href="{url_of(8)}">{sign_in(8)}'
    urls = ("https://login.kestrel.test/", "https://app.ironbridge.example/", None)
    verdicts = one_brand.match(*(Html(page, url=url) for url in urls))
    assert [verdict.status for verdict in verdicts] == ["imitation", "own", "imitation"]
    assert next(one_brand.match(Html(page, url=urls[1]), only_own=True)).status == "imitation"


@pytest.mark.parametrize(
    ("url", "is_own"),
    [
        ("https://shop.bank.example/", True),
        ("https://BANK.example.:8443/", True),
        ("https://a.partner.test/", True),
        ("http://127.0.0.1:8000/other", True),
        ("http://127.0.0.1:8001/", False),
        ("https://bank.example.evil.test/", False),
        ("https://bank.example@evil.test/", False),
        ("https://notpartner.test/", False),
        ("https://other.github.io/", False),
        ("file:///bank.example/index.html", False),
    ],
)
def test_only_the_owner_s_own_hosts_are_exempt(url, is_own):
    protected = ("https://www.bank.example/", "https://bank.github.io/", "http://127.0.0.1:8000/")
    assert Owners(["*.Partner.test"], [*protected, "file:///saved.html"]).owns(url) is is_own


def test_a_list_resumes_and_tries_again_only_what_failed(cli, one_brand, serve, tmp_path):
    site = serve({"/kit": clone(8).encode(), "/bread": RECIPE.encode()})
    urls, journal = tmp_path / "urls.txt", tmp_path / "journal"
    urls.write_text("\n".join(defang(site.url + path) for path in ("/kit", "/bread", "/late")))
    command = ("match", urls, "-i", one_brand.path, "--resume", journal, "--format", "json")
    command += ("--allow-private", "--no-sandbox")
    first = cli(*command, "--evidence", tmp_path / "evidence")
    rows = {row["status"]: row for row in first.rows}
    assert (first.status, sorted(rows)) == (4, ["clean", "failed", "imitation"])
    assert Image.open(rows["imitation"]["evidence"]).width > 1280

    journal.write_text(journal.read_text() + '{"key": "cut sho')
    site.routes["/late"], site.requests[:] = RECIPE.encode(), []
    second = cli(*command)
    assert (second.status, site.requests) == (4, ["/late"])
    assert sorted(row["status"] for row in second.rows) == ["clean", "clean", "imitation"]
    assert rows["imitation"] in second.rows

    site.requests.clear()
    defanged = cli(*command, "--defang")
    assert not site.requests
    assert "127.0.0.1" not in defanged.out and "hxxp://127[.]0[.]0[.]1" in defanged.out
    assert "name a new file" in cli(*command, "--threshold", 0.9).err


def test_the_exit_status_tells_clean_from_unseen(cli, one_brand, tmp_path):
    (tmp_path / "bread.html").write_text(RECIPE)
    assert cli("match", tmp_path, "-i", one_brand.path).status == 0
    (tmp_path / "check.html").write_text(CHALLENGE)
    ran = cli("match", tmp_path, "-i", one_brand.path, "--format", "jsonl")
    assert ran.status == 3
    assert [json.loads(line)["status"] for line in ran.out.splitlines()] == ["clean", "challenge"]


def test_the_evidence_shows_both_pages(one_brand):
    [verdict] = one_brand.match(*suspects(sign_in(8, hue_shift=0.5)), defang=True)
    picture = Image.open(io.BytesIO(verdict.png()))
    original = Image.open(io.BytesIO(one_brand.screenshot(url_of(8)))).getpixel((400, 10))
    # What the two share is tinted.
    assert picture.getpixel((688 + 400, 126)) == pytest.approx(original, abs=25)
    assert picture.getpixel((24 + 400, 126)) != pytest.approx(original, abs=50)


def test_arguments_that_cannot_work_are_refused_before_any_page(one_brand, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("Not a journal")
    for wrong in ({"threshold": 0}, {"own": "a.test,b.test"}, {"own": ""}, {"resume": notes}):
        with pytest.raises(websim.UsageError):
            one_brand.match(*suspects(RECIPE), **wrong)
    assert notes.read_text() == "Not a journal"
    empty = websim.Index.open(tmp_path / "empty", create=True)
    with empty, pytest.raises(websim.UsageError, match="holds no page"):
        empty.match(*suspects(RECIPE))


LOGO = """<svg width=150 height=48><path fill="#b3261e" d="M2 44 24 4 46 44 34 44 24 24 14 44z
M54 4h12v28h20v12H54z M94 4h50v10h-19v30h-12V14H94z"/></svg>"""
OWNED = sign_in(2).replace("<header>", f'<header style="background:#fff">{LOGO}')
OTHER_DESIGN = """<body style="background:#eee;font:20px serif"><div style="margin:220px 0 0 640px">
{}<form><p><input placeholder="Member number"><p><input type=password><p>{}</form></div>"""


@pytest.fixture(scope="module")
def with_logo(tmp_path_factory):
    with websim.Index.open(tmp_path_factory.mktemp("logo") / "index", create=True) as opened:
        opened.add(Html(OWNED, url=url_of(2)), Html(sign_in(5), url=url_of(5)))
        yield opened


def test_a_logo_beside_a_password_is_suspicious_and_one_on_a_button_is_not(
    with_logo, cli, tmp_path
):
    button = f"<button>Sign in with {LOGO}</button>"
    beside, borrowed = (
        OTHER_DESIGN.format(LOGO, ""),
        OTHER_DESIGN.format("<h1>Chess club</h1>", button),
    )
    first, second = with_logo.match(*suspects(beside, borrowed))
    assert (first.status, first.reason, first.match) == ("suspicious", "same_logo", None)
    assert (first.nearest, first.fields) == (url_of(2), ("Member number", "password"))
    assert second.status == "clean"
    (tmp_path / "beside.html").write_text(beside)
    ran = cli("match", tmp_path / "beside.html", "-i", with_logo.path, "--evidence", tmp_path / "e")
    assert ran.status == 0 and len(list((tmp_path / "e").iterdir())) == 1


def test_a_dialog_over_a_dimmed_picture_of_the_page_is_caught(with_logo):
    dialog = """<div style="position:fixed;inset:0;background:#000a"><form style="background:#fff;
    width:380px;height:260px;margin:300px auto;padding:20px"><h2>Your session has ended</h2>
    <input placeholder=Mail><input type=password><button>Go on</button></form></div>"""
    [verdict] = with_logo.match(*suspects(as_picture(with_logo.screenshot(url_of(5))) + dialog))
    assert (verdict.status, verdict.match) == ("imitation", url_of(5))


def test_a_folder_of_screenshots_is_judged_in_any_format_and_width(with_logo, tmp_path):
    shown = Image.open(io.BytesIO(with_logo.screenshot(url_of(2))))
    for name, width in (("a.png", 1280), ("b.webp", 2560), ("c.bmp", 1280)):
        shown.resize((width, width * shown.height // shown.width)).save(tmp_path / name)
    first, second, third = with_logo.match(tmp_path)
    assert [(v.status, v.match) for v in (first, second)] == [("imitation", url_of(2))] * 2
    assert Image.open(io.BytesIO(second.png())).width > 1000
    assert third.status == "skipped" and "BMP" in third.detail
