import math
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

import websim
from tests.store.made_pages import made_look, made_page, made_store
from websim.core.filters import Filters
from websim.core.settings import Scoring
from websim.search.clusters.grouping import BANDS, cluster_labels, neighbour_links
from websim.search.clusters.linkage import merges
from websim.search.clusters.pages import Pages
from websim.search.engine.factors.factor import products

TOPICS = ("tide harbour moon", "hive queen honey", "rye dough oven")


def look(template, variant):
    return made_look(template, variant, spread=0.1) ** 4


def planted(number, templates=4):
    """Its title names its topic and its template."""
    topic, template = number % len(TOPICS), number % templates
    counts = dict.fromkeys(TOPICS[topic].split(), 5) | {"page": 2, f"own{number}": 1}
    return made_page(
        number, counts=counts, look=look(template, number), title=f"{topic} {template}"
    )


def stray(number):
    return made_page(number, counts={f"own{number}": 1}, look=look(number, 0), title="stray")


def groups(clustering):
    """The titles in each cluster."""
    return sorted(
        sorted({member.title for member in clustering if member.cluster == cluster.cluster})
        for cluster in clustering.clusters
    )


def opened(path, pages):
    made_store(path, pages).close()
    return websim.Index.open(path)


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    pages = [*map(planted, range(60)), stray(100), stray(101)]
    with opened(tmp_path_factory.mktemp("grid") / "index", pages) as index:
        yield index


def test_the_joins_are_those_of_scipy_s_average_linkage():
    points = np.random.default_rng(0).random((80, 6))
    table = np.exp(-np.linalg.norm(points[:, None] - points, axis=2))
    expected = 1 - linkage(squareform(1 - table), "average")[:, 2]
    found = [level for _, _, level in merges(table.astype(np.float32), np.ones(80, int), 0.0)]
    assert sorted(found) == pytest.approx(sorted(expected), abs=1e-5)


def test_text_finds_the_topics_look_the_templates_and_both_their_pairs(grid):
    titles = [[f"{topic} {template}" for template in range(4)] for topic in range(3)]
    assert groups(grid.cluster("text")) == titles
    assert groups(grid.cluster("look")) == list(map(list, zip(*titles, strict=True)))
    assert groups(grid.cluster()) == [[title] for row in titles for title in row]


def test_a_cluster_has_its_size_a_typical_page_and_its_terms(grid):
    found = grid.cluster("text")
    assert [member.title for member in found.outliers] == ["stray", "stray"]
    assert Counter(member.cluster for member in found) == {0: 20, 1: 20, 2: 20, -1: 2}
    for cluster in found.clusters:
        assert cluster.size == 20
        assert set(cluster.name.split(", ")) == set(TOPICS[int(cluster.title[0])].split())
        assert set(cluster.terms[:3]) == set(TOPICS[int(cluster.title[0])].split())
    assert [m.id for m in found if m.typical] == [cluster.typical for cluster in found.clusters]


def template(number, *pages):
    """Each page is a URL and its generator."""
    return [
        made_page(at, look=look(number, at), url=url, site=url.split("/")[2], generator=generator)
        for at, (url, generator) in enumerate(pages, 100 * number)
    ]


def test_by_look_a_cluster_is_named_by_its_sites_and_its_generator(tmp_path, cli):
    stated = "Quill 2.1 (https://quill.example/)"
    pages = [
        *template(0, *((f"https://a.example/{n}", stated) for n in range(9))),
        *template(
            1, *((f"https://{s}.example/{n}", f"Ink\u202e {n}") for n, s in enumerate("bbbbccde"))
        ),
        *template(2, *((f"https://f.example/%D0%AF%E2%80%AE/{n}", "") for n in range(7))),
        *template(3, *((f"https://f.example/blog/{n}", "Rare" * (n == 0)) for n in range(6))),
        *template(4, *((f"https://g.example/a{n}", "") for n in range(5))),
        *template(5, *((f"https://g.example/b{n}", "") for n in range(4))),
    ]
    with opened(tmp_path / "index", pages) as index:
        found = index.cluster("look")
    assert [(cluster.name, cluster.generator) for cluster in found.clusters] == [
        ("a.example · Quill 2.1", stated),
        ("b.example, c.example and 2 more · Ink", "Ink"),
        ("f.example · Я/", ""),
        ("f.example · blog/", ""),
        ("g.example", ""),
        ("g.example (2)", ""),
    ]
    table = cli("cluster", "-i", tmp_path / "index", "--by", "look").out
    assert "a.example · Quill 2.1" in table and "terms" not in table
    row = cli("cluster", "-i", tmp_path / "index", "--by", "look", "--summary", "--format", "json")
    assert list(row.rows[0])[-3:] == ["radius", "name", "generator"]


def test_the_typical_page_is_the_one_most_like_the_others(grid):
    vectors, found = grid.vectors(), grid.cluster("look")
    rows = [vectors.ids.index(member.id) for member in found if member.cluster == 0]
    sums = (vectors.visual[rows] @ vectors.visual[rows].T).sum(axis=1)
    assert vectors.ids[rows[sums.argmax()]] == found.clusters[0].typical


def test_on_the_map_discs_hold_their_members_and_do_not_overlap(grid):
    found = grid.cluster()
    for member in found:
        inside = [
            c.cluster
            for c in found.clusters
            if math.hypot(c.x - member.x, c.y - member.y) <= c.radius
        ]
        assert inside == ([] if member.cluster < 0 else [member.cluster])
        assert 0 <= member.x <= 1 and 0 <= member.y <= 1


def test_sizes_thresholds_and_filters_apply(grid):
    assert not grid.cluster(min_size=61).clusters
    assert len(grid.cluster("text", threshold=0.001).clusters) == 1  # all say "page"
    assert {member.site for member in grid.cluster(site="site1.example")} == {"site1.example"}
    assert len(grid.cluster(max_image_share=0.05)) == 7


@pytest.mark.parametrize("by", ["look", "text"])
def test_pieces_along_the_neighbour_graph_give_the_same_clusters(tmp_path, by):
    """Each template and topic is larger than a piece, and each page's neighbours are its twins."""
    pages = [planted(number, templates=5) for number in range(300)]
    with made_store(tmp_path / "index", [*pages, stray(700)]) as store:
        reader, scoring = store.reader(), Scoring().by(text=by == "text", vis=by == "look")
        held = Pages.of(reader, scoring, Filters())
        links = neighbour_links(reader, held, Filters(), BANDS[by], None)
    whole = cluster_labels(held, BANDS[by], 3, lambda: links)
    assert whole.max() + 1 == (3 if by == "text" else 5)
    assert cluster_labels(held, BANDS[by], 3, lambda: links, piece=60).tolist() == whole.tolist()


@pytest.mark.parametrize("by", list(BANDS))
def test_blocks_of_pages_and_shards_do_not_change_the_result(tmp_path, monkeypatch, by):
    pages = [*map(planted, range(70)), stray(100)]
    made_store(tmp_path / "shards", pages[:50], pages[50:], shards=3).close()
    with opened(tmp_path / "one", pages) as index:
        whole = index.cluster(by)
    for module in ("pages", "summaries"):
        monkeypatch.setattr(f"websim.search.clusters.{module}.BLOCK_PAGES", 13)
    with websim.Index.open(tmp_path / "shards") as index:
        blocked = index.cluster(by)
    assert len(whole.clusters) > 2
    assert {m.id: m.cluster for m in blocked} == {m.id: m.cluster for m in whole}
    for ours, theirs in zip(blocked.clusters, whole.clusters, strict=True):
        # By look a cluster's terms tie, and by text its members.
        assert by == "look" or ours.terms[:3] == theirs.terms[:3]
        assert by == "text" or ours.typical == theirs.typical


def test_a_crowd_of_equal_pages_is_linked_into_one_cluster(tmp_path):
    crowd = [made_page(number, seed=1, look=look(1, 1)) for number in range(900)]
    with made_store(tmp_path / "index", [*crowd, stray(1000)]) as store:
        held = Pages.of(store.reader(), Scoring(), Filters())
        links = neighbour_links(store.reader(), held, Filters(), BANDS["both"], None)
    assert np.diff(links.indptr)[:900].all()
    labels = cluster_labels(held, BANDS["both"], 3, lambda: links, piece=100)
    assert labels.tolist() == [0] * 900 + [-1]


def test_products_of_common_and_rare_terms_are_the_plain_ones():
    rng = np.random.default_rng(0)
    rows = (rng.random((90, 400)) * (rng.random((90, 400)) < 1 / np.arange(1, 401))).astype("f4")
    table = products(csr_array(rows[:50]), csr_array(rows[30:]))
    assert table == pytest.approx(rows[:50] @ rows[30:].T, abs=1e-5)


@pytest.mark.parametrize(("count", "clusters"), [(0, []), (1, [-1]), (2, [-1, -1]), (5, [0] * 5)])
def test_an_index_of_few_equal_pages(tmp_path, count, clusters):
    with opened(
        tmp_path / "index", [made_page(n, seed=1, look=look(1, 1)) for n in range(count)]
    ) as index:
        assert [member.cluster for member in index.cluster()] == clusters


def test_the_report_shows_thumbnails_and_keeps_titles_as_text(index):
    found = index.cluster("look")
    assert [list(cluster.sites.values()) for cluster in found.clusters] == [
        [cluster.size] for cluster in found.clusters
    ]
    hostile = '</ol><script>alert(1)</script>" onload="'
    page = replace(
        found,
        members=[replace(member, title=hostile, url=hostile) for member in found],
        clusters=[
            replace(c, terms=[hostile], sites={hostile: 1}, name=hostile, generator=hostile)
            for c in found.clusters
        ],
    ).html()
    assert "<script" not in page and '" onload' not in page
    assert len(re.findall("<img ", page)) >= 3 * len(found.clusters) >= 9


def test_the_command_prints_clusters_as_a_table_and_pages_as_rows(cli, grid):
    table = cli("cluster", "-i", grid.path, "--by", "text")
    assert len(table.out.splitlines()) == 4
    assert table.err == "62 pages: 3 clusters and 2 outliers.\n"
    rows = cli("cluster", "-i", grid.path, "--format", "json").rows
    assert len(rows) == 62 and {"id", "url", "cluster"} <= rows[0].keys()
    for wrong in (("--min-size", 1), ("--threshold", 0), ("--max-image-share", 2)):
        assert cli("cluster", "-i", grid.path, *wrong).status == 2
