"""Hits that do not mislead: weak ones, unstyled queries, screenshots, and powers by kind."""

import io
from dataclasses import replace

import pytest
from PIL import Image

import websim
from tests.store.made_pages import made_page, made_store
from websim import Html

TIDES = "https://harbour-ledger.example/spring-tides-flood-quay"


def test_an_unstyled_query_is_ranked_by_text_unless_n_is_set(index):
    plain = index.load(
        Html(
            "<link rel=stylesheet href=lost.css><p>The moon raises the tide.",
            url="https://plain.example/",
        )
    )
    hits = index.similar(plain)
    assert [(h.text_power, h.vis_power, h.score) for h in hits] == [
        (1, 0, h.text_sim) for h in hits
    ]
    for chosen in ({"vis_power": 1}, {"preset": "paper"}, {"text_power": 0}):
        assert index.similar(plain, **chosen)[0].vis_power == 1
    assert index.similar(TIDES)[0].vis_power == 1


def test_all_pages_at_once_follow_the_rule_for_unstyled_ones(tmp_path):
    made_store(tmp_path / "i", [made_page(number) for number in range(20)]).close()
    with websim.Index.open(tmp_path / "i") as index:
        plain = {page.url for page in index.export() if "unstyled" in page.flags}
        assert {hit.query for hit in index.similar_all() if hit.vis_power == 0} == plain != set()


def test_only_chance_hits_are_weak(index, cli, demo):
    assert not index.similar(TIDES)[0].weak
    stranger = Html("<p>Quarterly invoices fall due, and auditors reconcile ledgers each day.</p>")
    hits = index.similar(stranger)
    assert hits
    assert all(hit.weak for hit in hits)
    assert not index.similar(text="tide")[0].weak
    assert "weak" in cli("similar", TIDES, "-k", 30, "-i", demo / "index").out


@pytest.mark.parametrize(("kind", "width"), [("PNG", 1280), ("JPEG", 1920), ("WEBP", 1440)])
def test_a_screenshot_finds_its_design(index, tmp_path, kind, width):
    picture = Image.open(io.BytesIO(index.screenshot(TIDES)))
    picture.resize((width, width * 1000 // 1280)).save(tmp_path / "shot", kind)
    hits = index.similar(tmp_path / "shot", k=3)
    assert {(hit.site, hit.text_power) for hit in hits} == {("harbour-ledger.example", 0)}
    compared = index.compare(tmp_path / "shot", hits[0].id)
    assert compared.score == pytest.approx(hits[0].score, abs=1e-4)


def test_a_picture_of_another_format_is_named(index, tmp_path):
    Image.new("RGB", (800, 600)).save(tmp_path / "shot.bmp")
    with pytest.raises(websim.PageError, match="BMP"):
        index.similar(tmp_path / "shot.bmp")


def test_tuning_by_kind_learns_what_each_kind_needs(tmp_path):
    """Forums are labelled by their template, and products by their topic."""
    pages = [made_page(number, flags=()) for number in range(168)]
    kinds = ["forum"] * 84 + ["product"] * 84
    pages = [
        replace(p, derived=replace(p.derived, kind=k)) for p, k in zip(pages, kinds, strict=True)
    ]
    labels = {p.info.id: (n < 84, n % 7 if n < 84 else n % 12) for n, p in enumerate(pages)}
    made_store(tmp_path / "i", pages).close()
    with websim.Index.open(tmp_path / "i") as index:
        tuning = index.tune(labels, by_kind=True)
        assert tuning.saved
        forum, product = (index.similar(pages[n].info.id, preset="auto")[0] for n in (0, 100))
        assert (forum.text_power, forum.vis_power) == tuning.powers_by_kind["forum"]
        assert forum.vis_power > forum.text_power
        assert product.vis_power < forum.vis_power
        assert index.similar(pages[0].info.id)[0].vis_power == 1
        assert index.similar(pages[0].info.id, preset="auto", vis_power=3)[0].vis_power == 3
