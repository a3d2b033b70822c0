import asyncio
import subprocess
import sys
from datetime import UTC, datetime

import pandas as pd
import pytest

import websim
from websim.demo import QUERY

GUIDE = "https://workbench.example/read-a-tide-table"
SIGN_IN = "https://quayside-savings.example/sign-in"
TIDES = {
    QUERY,
    GUIDE,
    "https://harbour-ledger.example/new-tide-gauge",
    "https://field-notes.example/rock-pools-at-low-tide",
    "https://lumen.example/why-two-tides",
}
PAGE = "<h1>Kites</h1><p>A kite flies because the wind presses on its sail from below.</p>"


def test_the_best_hit_has_the_same_topic_and_the_same_design(index):
    assert index.similar(QUERY)[0].url == "https://harbour-ledger.example/new-tide-gauge"


def test_text_alone_finds_the_topic_across_sites(index):
    assert {hit.url for hit in index.similar(QUERY, k=4, vis_power=0)} == TIDES - {QUERY}


def test_look_alone_finds_the_site_across_topics(index):
    assert {hit.site for hit in index.similar(QUERY, k=4, text_power=0)} == {
        "harbour-ledger.example"
    }


def test_scores_are_the_products_of_the_exported_vectors(index):
    vectors = index.vectors()
    query = vectors.urls.index(QUERY)
    text = (vectors.text @ vectors.text.T).toarray()[query]
    hits = index.similar(QUERY, text_power=2, vis_power=3)
    assert len(hits) == 10
    for hit in hits:
        row = vectors.ids.index(hit.id)
        vis_sim = vectors.visual[row] @ vectors.visual[query]
        assert hit.score == pytest.approx(text[row] ** 2 * vis_sim**3, rel=1e-3)


def test_hits_make_a_data_frame(index):
    frame = pd.DataFrame(index.similar(QUERY, k=3))
    assert list(frame["rank"]) == [1, 2, 3]
    assert frame["captured_at"][0] == datetime(2025, 3, 14, 9, tzinfo=UTC)


def test_a_hit_explains_both_of_its_factors(index):
    hit = index.similar(QUERY, k=1, explain=True)[0]
    assert any(word.startswith("tide") for word in list(hit.terms)[:3])
    assert sum(hit.look.values()) == pytest.approx(hit.vis_sim, abs=1e-3)


def test_words_are_a_query_without_a_look(index):
    hits = index.similar(text="neap tides and the moon", k=5)
    assert {hit.url for hit in hits} == TIDES
    assert hits[0].vis_sim is None


def test_a_file_is_rendered_and_finds_what_it_imitates(index, demo):
    hit = index.similar(demo / "suspect.html", k=1)[0]
    assert (hit.query, hit.url) == ((demo / "suspect.html").as_uri(), SIGN_IN)


def test_every_page_gets_the_hits_that_it_gets_alone(index):
    together = [hit for hit in index.similar_all(k=2) if hit.query == QUERY]
    assert [hit.id for hit in together] == [hit.id for hit in index.similar(QUERY, k=2)]


@pytest.mark.parametrize("site", ["lumen.example", "https://www.lumen.example/space"])
def test_a_site_may_be_named_by_any_of_its_urls(index, site):
    assert {hit.site for hit in index.similar(QUERY, site=site)} == {"lumen.example"}


@pytest.mark.parametrize(
    ("window", "years"),
    [
        ({}, [2025]),
        ({"until": "2024"}, [2023, 2024]),
        ({"until": "2024-03-13"}, [2023]),
        ({"until": "2024-03-14"}, [2023, 2024]),
        ({"since": 2024}, [2024, 2025]),
        ({"since": "2024-04"}, [2025]),
        ({"at": "20240314090000"}, [2024]),
        ({"at": datetime(2024, 3, 14, 8)}, [2023]),
    ],
)
def test_dates_pick_captures(index, window, years):
    hits = index.similar(text="tide table", k=50, **window)
    assert sorted(hit.captured_at.year for hit in hits if hit.url == GUIDE) == years


def test_history_tells_a_redesign_from_a_rewrite(index):
    first, redesigned, rewritten = index.history(GUIDE)
    assert first.text_sim is None
    assert redesigned.text_sim > rewritten.text_sim
    assert redesigned.vis_sim < rewritten.vis_sim


def test_compare_agrees_with_similar_and_with_no_index_says_so(index, demo):
    hit = index.similar(QUERY, k=1)[0]
    assert index.compare(QUERY, hit.id).score == pytest.approx(hit.score, abs=1e-4)
    alone = websim.compare(demo / "suspect.html", websim.Html((demo / "suspect.html").read_text()))
    assert (alone.score, alone.midf) == (pytest.approx(1, abs=1e-3), False)


def test_inspect_finds_the_heading_and_the_article(index):
    classes = {block.text[:20]: block.block_class for block in index.inspect(QUERY).blocks}
    assert classes["Spring tides flood t"] == "heading"
    assert classes["The highest tide of "] == "main_text"


def test_a_misspelt_option_is_refused(index):
    with pytest.raises(TypeError, match="persite"):
        index.similar(QUERY, persite=1)


def test_a_notebook_can_open_an_index_twice_inside_its_running_loop(tmp_path):
    async def cell():
        first = websim.Index.open(tmp_path / "index", create=True)
        second = websim.Index.open(tmp_path / "index")
        first.add(websim.Html(PAGE, url="https://a.example/"))
        first.close()
        hits = second.similar(text="kite")
        second.close()
        return hits

    assert [hit.url for hit in asyncio.run(cell())] == ["https://a.example/"]


def test_a_query_on_an_indexed_page_loads_no_browser_and_no_classifier(demo):
    script = (
        "import sys; from websim.cli.group import run;"
        f"run(['similar', {QUERY!r}, '--index', sys.argv[1], '--format', 'csv']);"
        "print(*sys.modules, file=sys.stderr)"
    )
    ran = subprocess.run([sys.executable, "-c", script, demo / "index"], capture_output=True)
    assert b"new-tide-gauge" in ran.stdout
    for heavy in ("playwright", "sklearn", "warcio", "websim.indexer.classifier", "rich"):
        assert heavy not in ran.stderr.decode().split()


def test_removing_by_id_url_and_site(index_copy):
    with websim.Index.open(index_copy) as index:
        latest = index.get(GUIDE).id
        assert index.remove(latest) == [latest]
        assert index.get(GUIDE).captured_at.year == 2024
        assert len(index.remove(GUIDE, site="lumen.example")) == 2 + 4
        assert GUIDE not in index
        assert len(index) == 20 - 5


def test_merging_two_parts_scores_like_the_whole(index, index_copy, demo, tmp_path):
    with websim.Index.open(index_copy) as part:
        part.remove(site="lumen.example")
    with websim.Index.open(tmp_path / "merged", create=True, shards=2) as merged:
        assert merged.merge(index_copy, demo / "index").new == 22
        scores = [hit.score for hit in merged.similar(QUERY)]
    assert scores == pytest.approx([hit.score for hit in index.similar(QUERY)], abs=1e-5)


def test_tuning_to_sites_leans_on_the_look_and_is_kept(index_copy):
    with websim.Index.open(index_copy) as index:
        index.set_scoring(vis_power=0)
        sites = {record.url: record.site for record in index.export()}
        assert not index.tune(sites, dry_run=True).saved
        assert index.info().vis_power == 0
        tuning = index.tune(sites)
    assert tuning.saved
    assert tuning.after > tuning.before
    with websim.Index.open(index_copy) as index:
        assert {hit.site for hit in index.similar(QUERY, k=4)} == {"harbour-ledger.example"}


def test_labels_are_scored_and_written_for_trec_eval(index, tmp_path):
    labels = dict.fromkeys(TIDES, "tides")
    run, qrels = tmp_path / "run", tmp_path / "qrels"
    result = index.bench_labels(labels, k=5, vis_power=0, run=run, qrels=qrels)
    found = sum(hit.url in TIDES for url in TIDES for hit in index.similar(url, k=5, vis_power=0))
    assert (result.precision, result.recall) == pytest.approx((found / 25, found / 20))
    assert run.read_text().split()[1::6] == ["Q0"] * 25
    assert index.bench_labels(qrels, k=5, vis_power=0) == result
