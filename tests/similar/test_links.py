"""Link_Sim against a plain implementation, on made pages."""

import math
import random
from dataclasses import replace

import pytest

import websim
from tests.store.made_pages import made_page, made_store
from websim.indexer.links import link_key, links_of

PAGES = 60


def linked_pages():
    rng = random.Random(0)
    pages = [made_page(number, flags=()) for number in range(PAGES)]
    urls = [page.info.url for page in pages]
    # The last five pages have no links, in or out.
    graph = {url: set(rng.sample([*urls[:-5], "https://far.example/"], 4)) - {url} for url in urls}
    graph |= {url: set() for url in urls[-5:]}
    links = {url: links_of(url, "", targets) for url, targets in graph.items()}
    return [replace(p, derived=replace(p.derived, links=links[p.info.url])) for p in pages], graph


def expected(graph, a, b):
    def unit(weights, square):
        length = math.sqrt(sum(weight**2 for weight in weights.values()))
        return {key: weight / length * math.sqrt(square) for key, weight in weights.items()}

    def vector(url):
        sources = [source for source in graph if url in graph[source]]
        incoming = {("from", s): len(graph[s] & graph.keys()) for s in sources}
        outgoing = {("to", t): sum(t in each for each in graph.values()) for t in graph[url]}
        halves = [
            unit({key: math.log1p(len(graph) / count) for key, count in half.items()}, share)
            for half, share in ((incoming, 0.9), (outgoing, 0.1))
        ]
        return unit(halves[0] | halves[1], 1)

    ours, theirs = vector(a), vector(b)
    return 0.02 + 0.98 * sum(weight * theirs.get(key, 0) for key, weight in ours.items())


@pytest.fixture(params=[1, 3], ids=["one shard", "three shards"])
def linked(request, tmp_path):
    pages, graph = linked_pages()
    random.Random(request.param).shuffle(pages)
    made_store(tmp_path / "i", pages[:40], pages[40:], shards=request.param).close()
    with websim.Index.open(tmp_path / "i") as index:
        yield index, graph


def check(index, graph, url):
    hits = index.similar(url, link_power=1, k=PAGES)
    assert len(hits) == len(graph) - 1
    for hit in hits:
        assert hit.link_sim == pytest.approx(expected(graph, url, hit.url), abs=1e-5)
        assert hit.score == pytest.approx(hit.text_sim * hit.vis_sim * hit.link_sim)
    assert index.similar(url, link_power=1, k=5) == hits[:5]


def test_link_sim_holds_in_any_order_and_shard_and_after_a_removal(linked):
    index, graph = linked
    urls = list(graph)
    for url in (urls[0], urls[7], urls[-1]):
        check(index, graph, url)
    source = next(url for url in urls if urls[0] in graph[url])
    index.remove(source)
    del graph[source]
    check(index, graph, urls[0])


def test_all_pages_at_once_get_the_hits_of_single_queries(linked):
    index, graph = linked
    together = list(index.similar_all(link_power=2, k=3))
    for url in list(graph)[::6]:
        alone = index.similar(url, link_power=2, k=3)
        own = [hit for hit in together if hit.query == url]
        assert [hit.id for hit in own] == [hit.id for hit in alone]
        assert [h.link_sim for h in own] == pytest.approx([h.link_sim for h in alone], abs=1e-5)


def test_the_evidence_names_the_pages_that_link_to_both(linked):
    index, graph = linked
    url = next(iter(graph))
    (hit,) = index.similar(url, text_power=0, vis_power=0, link_power=1, k=1, explain=True)
    both = {f"from {source}" for source, to in graph.items() if {url, hit.url} <= to}
    assert both
    assert {name for name in hit.links if name.startswith("from ")} == both
    assert sum(hit.links.values()) == pytest.approx(hit.link_sim - 0.02, abs=1e-5)


def test_spellings_of_one_address_are_one_target():
    spellings = ["https://a.example/x/", "http://www.a.example/x/index.html?utm_source=m#top"]
    assert link_key(spellings[0]) == link_key(spellings[1]) != link_key("https://a.example/x?p=2")
