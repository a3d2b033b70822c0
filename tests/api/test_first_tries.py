"""The calls that a newcomer to the Python API tries first."""

import cProfile
import json

import numpy as np
import pandas
import pytest
from playwright.sync_api import sync_playwright

import websim
from tests.similar.test_meaning import Dictionary
from websim import Html
from websim.indexer.rendering.browser import find_browser
from websim.search.engine.kernels import kernel

TEXTS = {
    "bridge": "A bridge spans the river, and the river is wide.",
    "bread": "Put the bread in the oven for an hour.",
    "ferry": "A ferry crosses the river where no bridge stands.",
}
STYLED = "<link rel=stylesheet href=a.css><h1>Ferry</h1><p>A ferry crosses.<b> Hidden</b>"
CSS = "b { display: none } body { background: #036; color: white }"


def page(name):
    return Html(f"<h1>{name}</h1><p>{TEXTS[name]}", url=f"https://{name}.example/")


@pytest.fixture
def new(tmp_path):
    with websim.Index.open(tmp_path / "index", create=True) as index:
        yield index


@pytest.mark.parametrize("collect", [list, iter, lambda pages: [tuple(pages)]])
def test_add_takes_lists_and_generators_and_needs_no_browser(tmp_path, collect):
    with websim.Index.open(tmp_path, create=True, browser="/no/such/browser") as index:
        assert index.add(collect(map(page, TEXTS)), render=False).added == 3
        assert index.similar("https://ferry.example/")[0].url == "https://bridge.example/"


def test_a_feed_is_a_source_and_an_export_saves_as_parquet(new, tmp_path):
    rows = [{"url": each.url, "html": each.text} for each in map(page, TEXTS)]
    (tmp_path / "feed.jsonl").write_text("\n".join(map(json.dumps, rows[:2])))
    pandas.DataFrame(rows).to_parquet(tmp_path / "feed.parquet")
    for feed, labels in (("feed.jsonl", None), ("feed.parquet", {"run": "2"})):
        new.add(tmp_path / feed, render=False, meta=labels)
        pandas.DataFrame(new.export()).to_parquet(tmp_path / "pages.parquet")
        saved = pandas.read_parquet(tmp_path / "pages.parquet")
        assert saved.meta.tolist() == [labels] * len(new)
        assert [record.meta for record in new.export()] == [labels or {}] * len(new)
    assert sorted(saved.url) == sorted(row["url"] for row in rows)


def test_html_with_its_resources_and_an_open_page_keep_their_style(new):
    url = "https://a.example/"
    new.add(Html(STYLED, url, resources={"a.css": CSS}), Html(STYLED, "https://plain.example/"))
    assert "Hidden" not in new.get(url).main_text
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=find_browser()).new_page()
        tab.route("**/", lambda route: route.fulfill(body=STYLED, content_type="text/html"))
        tab.route("**/a.css", lambda route: route.fulfill(body=CSS, content_type="text/css"))
        tab.goto("http://127.0.0.1/")
        best = new.similar(tab)[0]
        assert (best.url, best.vis_sim) == (url, pytest.approx(1, abs=0.01))
        assert new.add(tab).added == 1
    assert new.get("http://127.0.0.1/").flags == new.get(url).flags


def test_vectors_have_meanings_and_tell_of_looks_also_for_a_new_page(new):
    new.add(page("bridge"), encoder=Dictionary())
    new.add(page("bread"), render=False)
    held, outside = new.vectors(), new.vectors(page("ferry"))
    assert dict(zip(held.urls, held.has_look, strict=True)) == {
        "https://bridge.example/": True,
        "https://bread.example/": False,
    }
    [hit] = new.similar(page("ferry"), meaning_power=1)
    row = held.ids.index(hit.id)
    assert (outside.text @ held.text.T)[0, row] == pytest.approx(hit.text_sim, abs=1e-6)
    assert outside.visual[0] @ held.visual[row] == pytest.approx(hit.vis_sim, abs=1e-6)
    assert outside.meaning[0] @ held.meaning[row] == pytest.approx(hit.meaning_sim, abs=1e-6)
    assert np.allclose(new.vectors(hit.url).text.toarray(), held.text[[row]].toarray())


@pytest.mark.skipif(not kernel, reason="installed without a C compiler")
def test_a_warm_query_makes_at_most_200_calls(index):
    url = next(index.export(exclude_flag="unstyled")).url
    assert len(index.similar(url)) == 10

    def calls():
        with cProfile.Profile() as profile:
            index.similar(url)
        return sum(entry.callcount for entry in profile.getstats())

    assert min(calls() for _ in range(3)) <= 200  # newer Pythons count other threads' calls too
