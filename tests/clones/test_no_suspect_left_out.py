import io

import pytest
from PIL import Image

import websim
from tests.clones.sign_in_pages import clone, sign_in
from tests.sources.conftest import names  # noqa: F401
from tests.sources.samples import page, redirect, response, wacz, write
from websim import Html

URL = "https://www.ironbridge.example/sign-in"
RECIPE = "<h1>Rye bread</h1><p>" + "Knead the dough, and let it rise overnight. " * 20


@pytest.fixture(scope="module")
def brand(tmp_path_factory):
    with websim.Index.open(tmp_path_factory.mktemp("brand") / "index", create=True) as index:
        index.add(Html(sign_in(8), URL))
        yield index


def plain(color):
    file = io.BytesIO()
    Image.new("RGB", (1280, 1000), color).save(file, "PNG")
    return file.getvalue()


def by_name(verdicts):
    return {verdict.url.rpartition("/")[2]: verdict.status for verdict in verdicts}


def test_a_picture_is_a_suspect_unless_a_page_uses_it(brand, tmp_path, without_ocr):
    head = "<link rel=icon href=i.png><link rel=stylesheet href=css/s.css>"
    body = """<img src="a%20b.png" srcset="wide.png 9x"><a href=shots/shot.jpg>A link</a>
        <script>document.body.append(Object.assign(new Image, {src: "late" + ".png"}))</script>"""
    used = ("i.png", "a b.png", "wide.png", "late.png", "css/hover.png", "p_files/x.png")
    files = dict.fromkeys(used, plain("red")) | {
        "p.html": page(RECIPE + body, head),
        "css/s.css": b"a:hover { background: url('hover.png') }",
        "shots/shot.jpg": brand.screenshot(URL),
        "shots/i.png": plain("white"),
        "shots/no suffix": brand.screenshot(URL),
    }
    folder, journal = write(tmp_path / "suspects", files), tmp_path / "journal"
    expected = {"p.html": "clean", "shot.jpg": "imitation", "no%20suffix": "imitation"}
    for _ in range(2):
        verdicts = list(brand.match(folder, resume=journal))
        assert (by_name(verdicts), len(verdicts)) == (expected | {"i.png": "failed"}, 4)


@pytest.mark.parametrize(
    "more",
    [
        {"a.warc": redirect("http://a.test/", "http://b.test/")},
        {"a.warc": response("http://a.test/", page(RECIPE))[:-200]},
        {"a.pdf": b"%PDF-1.4"},
        {"a.gif": b"GIF89a" + bytes(99)},
        {"a.zip": wacz(io.BytesIO(), {"index.html": clone(8)}).getvalue()},
    ],
    ids=["redirect", "damage", "pdf", "gif", "zip"],
)
def test_a_suspect_that_was_not_judged_has_a_row_and_is_no_success(cli, brand, tmp_path, more):
    folder = write(tmp_path, {"p.html": page(RECIPE), **more})
    ran = cli("match", folder, "-i", brand.path, "--format", "json")
    assert ran.status == 3
    assert [row for row in ran.rows if row["status"] in ("skipped", "failed")]


def test_a_resumed_run_judges_a_page_again_if_its_script_has_changed(brand, tmp_path):
    folder = write(tmp_path / "kit", {"p.html": b"<script src=a.js></script>"})
    statuses = []
    for html in (RECIPE, clone(8)):
        (folder / "a.js").write_text(f"document.write(`{html}`)")
        statuses += by_name(brand.match(folder, resume=tmp_path / "journal")).values()
    assert statuses == ["clean", "imitation"]


def test_a_suspect_is_not_fetched_from_a_private_address(cli, brand, serve, names, tmp_path):  # noqa: F811
    site = serve({"/": page(RECIPE)})
    names["kit.test"] = ["127.0.0.1"]
    named = f"http://kit.test:{site.port}/"
    listed = write(tmp_path, {"urls.txt": f"{named}\n{site.url}/".encode()}) / "urls.txt"

    def reasons(*arguments):
        ran = cli("match", *arguments, "-i", brand.path, "--no-sandbox", "--format", "json")
        return [row["reason"] for row in ran.rows]

    assert reasons(listed) + reasons(named) == ["private_address"] * 3
    assert site.requests == []
    assert reasons(listed, "--allow-private") + reasons(site.url) == ["unlike"] * 3


def test_a_page_without_a_look_is_protected_by_its_words(tmp_path, caplog):
    with websim.Index.open(tmp_path / "index", create=True) as index:
        index.add(Html(sign_in(8), URL))
        index.add(Html(RECIPE, "https://bread.example/"), no_render=True)
        other = "<h1>Tides</h1><p>The sea rises twice a day."
        copy, imitation, unlike = index.match(*map(Html, (RECIPE, clone(8), other)))
    assert (copy.status, copy.reason, copy.vis_sim) == ("imitation", "same_words", None)
    assert Image.open(io.BytesIO(copy.png())).width > 1280
    assert (imitation.match, unlike.status) == (URL, "clean")
    assert "1 of 2 protected pages have no look" in caplog.text
