import io
from xml.etree import ElementTree

import pytest
from PIL import Image

import websim
from websim import Html

SIGN_IN = "https://quayside-savings.example/sign-in"
FORM = """<form id="entry" style="width:300px;padding:20px;border:1px solid #444;font:16px serif">
<h2>Members' entrance</h2><p>Badge number</p><input><p>Passphrase</p><input type=password></form>"""
PAGES = {
    "https://a.example/": f"<h1>Tides of the estuary</h1><p>{'Spring tides run high. ' * 40}{FORM}",
    "https://b.example/": f"""<body style="margin:0"><div style="margin:90px 0 0 700px">{FORM}</div>
        <table><tr><td>Queen<td>Drone<tr><td>Worker<td>Larva</table><h1>Bees &lt;script></h1>""",
    "https://c.example/": """<body style="margin:0"><h1>Dusk on the estuary</h1><div style=
        "height:900px;background:linear-gradient(#d00,#008)"></div>""",
}
A, B, C = PAGES


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    with websim.Index.open(tmp_path_factory.mktemp("forms") / "index", create=True) as opened:
        opened.add(*(Html(html, url=url) for url, html in PAGES.items()))
        yield opened


def test_the_three_parts_sum_to_the_distance(forms):
    found = forms.compare(A, B)
    assert list(found.layout) == ["violations", "transformations", "missed"]
    assert sum(found.layout.values()) == pytest.approx(found.layout_distance)
    assert found.layout_distance == forms.compare(B, A).layout_distance > 0.5
    assert forms.compare(A, A).layout_distance == 0
    assert forms.compare(A, A).picture_sim == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("part", ["form", "FORM:1", "#entry", "badge  number"])
def test_one_form_on_two_unlike_pages_compares_as_equal(forms, part):
    found = forms.compare(A, B, part_a=part, part_b=part)
    assert found.layout_distance < 0.01
    assert found.text_sim == pytest.approx(1)
    assert found.vis_sim > 0.98
    assert found.picture_sim > 0.8
    boxes = found.boxes()
    assert [box.kind for box in boxes.a].count("field") == 2
    assert all(boxes.a[i].kind == boxes.b[j].kind for i, j in boxes.pairs)


def test_a_part_may_be_a_block_of_inspect_or_its_rectangle(forms):
    block = next(block for block in forms.inspect(A).blocks if "Spring" in block.text)
    rectangle = (block.x, block.y, block.width, block.height)
    for same in (rectangle, ",".join(map(str, rectangle)), f"{block.number}-{block.number}"):
        found = forms.compare(A, A, part_a=block.number, part_b=same)
        assert found.layout_distance < 0.01
        assert "spring" in found.terms
        assert "estuary" not in found.terms
    assert forms.compare(A, B, part_a="form", part_b="table").text_sim == 0


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (999, "numbered from 0"),
        ("3-1", "numbered from 0"),
        ("table", "no part 'table'"),
        ("form:2", "no part"),
        ("", "no part"),
        ("1,2,3", "X,Y,W,H"),
        ((0, 0, float("nan"), 5), "X,Y,W,H"),
        ((900, 5000, 50, 50), "nothing is drawn"),
    ],
)
def test_a_part_that_is_not_there_is_named(forms, part, message):
    with pytest.raises(websim.UsageError, match=f"^{A}: .*{message}"):
        forms.compare(A, B, part_a=part)


def test_a_blank_page_is_refused_by_name(forms):
    with pytest.raises(websim.PageError, match="blank"):
        forms.compare(A, Html("<html><body></body></html>"))


def test_a_wireframe_has_the_page_s_paint_and_none_of_its_words(index):
    drawn = index.wireframe(SIGN_IN)
    texts = [element.text for element in ElementTree.fromstring(drawn.svg()).findall("{*}text")]
    assert len(texts) > 10
    assert set("".join(texts)) == {"i", " "}
    picture = Image.open(io.BytesIO(drawn.png()))
    photo = Image.open(io.BytesIO(index.screenshot(SIGN_IN)))
    assert picture.size == (1280, 1000)
    for x, y in ((20, 20), (20, 300), (500, 268)):  # the header, the page, the button
        assert picture.getpixel((2 * x, 2 * y)) == pytest.approx(photo.getpixel((x, y)), abs=12)


def test_pages_whose_look_lies_in_pictures_can_be_left_out(forms):
    plain, pictured = forms.wireframe(A), forms.wireframe(C)
    assert plain.image_share == 0 and plain.wireframe_distance < 0.03
    assert pictured.image_share > 0.8 and pictured.wireframe_distance > 0.3
    first, second = forms.similar(text="estuary dusk")
    assert (first.url, second.url) == (C, A) and first.score > second.score
    [hit] = forms.similar(text="estuary dusk", k=1, max_wireframe_distance=0.1)
    assert hit.url == A


def test_rerank_orders_the_best_hits_by_layout(index):
    page = "https://lumen.example/why-two-tides"
    plain = index.similar(page, k=12)
    distances = {hit.url: index.compare(page, hit.url).layout_distance for hit in plain}
    reranked = index.similar(page, k=5, rerank=12)
    assert [hit.layout_distance for hit in reranked] == sorted(distances.values())[:5]
    assert [hit.url for hit in reranked] != [hit.url for hit in plain[:5]]
    assert [hit.rank for hit in reranked] == [1, 2, 3, 4, 5]
    assert [hit.url for hit in index.similar(page, k=12, rerank=3)[3:]] == list(distances)[3:]
    of_all = [hit for hit in index.similar_all(k=5, rerank=12) if hit.query == page]
    assert [hit.layout_distance for hit in of_all] == [hit.layout_distance for hit in reranked]


def test_the_commands_write_their_pictures(cli, forms, tmp_path):
    svg, png = tmp_path / "boxes.svg", tmp_path / "frame.PNG"
    ran = cli("compare", A, B, "-i", forms.path, "--picture", svg, "--format", "json")
    assert 0 < ran.rows[0]["layout_distance"] < 1
    assert len(ElementTree.parse(svg).findall("{*}image")) == 2
    assert cli("wireframe", B, "-i", forms.path, "-o", png, "--full").status == 0
    assert Image.open(png).format == "PNG"
    assert cli("wireframe", B, "-i", forms.path).out.startswith("<svg")


@pytest.mark.parametrize(
    "arguments",
    [
        ("compare", A, B, "--picture", "boxes.gif"),
        ("similar", A, "--rerank", 0),
        ("similar", A, "--max-wireframe-distance", 2),
        ("similar", "--text", "tides", "--rerank", 5),
    ],
)
def test_wrong_usage_gets_one_line(cli, forms, arguments):
    ran = cli(*arguments, "-i", forms.path)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
