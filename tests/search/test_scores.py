import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.search.reference import Reference, m_and_n
from tests.store.made_pages import made_look, made_page, made_store, term_counts
from websim.core.errors import UnknownPageError, UsageError
from websim.core.filters import Filters
from websim.core.settings import Powers, Scoring
from websim.indexer.store.reader import Reader
from websim.indexer.store.rows import State
from websim.indexer.store.settings import IndexSettings
from websim.indexer.store.writer import Writer
from websim.indexer.vectors.traits import LATEST
from websim.search.contents.info import describe
from websim.search.contents.vectors import latest_vectors
from websim.search.engine.query import Options, Query
from websim.search.engine.scoring import compare, text_factor
from websim.search.engine.search import search

POWERS = [(1, 1), (1, 3), (3, 1), (1, 0), (0, 1), (0.5, 2.5)]
NO_LOOK = np.zeros(LATEST.size, np.float16)
OTHER_WEIGHTS = tuple(float(n % 3) for n in range(len(LATEST.names)))


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    """Several segments, tombstones, earlier captures and a tail."""
    pages = [made_page(n, at=10) for n in range(560)]
    pages[8::70] = [made_page(n, at=10, look=NO_LOOK) for n in range(8, 560, 70)]
    later = [made_page(n, at=20, seed=1000 + n) for n in range(0, 400, 16)]
    older = [made_page(n, at=5, seed=2000 + n) for n in range(3, 400, 40)]
    path = tmp_path_factory.mktemp("crawl")
    with made_store(path, pages[:420], pages[420:520] + later) as store, Writer(store) as writer:
        writer.add(pages[520:] + older)
        gone = pages[1:500:20] + later[:4]
        writer.remove(page.info.id for page in gone)
        manifest = store.reader().shards[0].manifest()
        states = np.concatenate([each.state for each in store.reader().collection().segments])
        assert (len(manifest.segments), manifest.tail, sum(states == State.REMOVED)) == (2, 50, 29)
        removed = {page.info.id for page in gone}
        yield store, [p for p in pages + later + older if p.info.id not in removed]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("powers", POWERS)
def test_scores_follow_the_paper_after_batches_and_removals(crawl, powers, exact):
    store, pages = crawl
    reference = Reference(pages, Scoring(m_and_n(*powers)))
    for page in pages[::60]:
        reference.assert_agrees(store, page, exact=exact)


@pytest.mark.parametrize("powers", [(1, 1), (0, 1), (1, 0)])
def test_filters_lose_no_hit(crawl, powers):
    store, pages = crawl
    reference = Reference(pages, Scoring(m_and_n(*powers)))
    for filters in (
        Filters(site=("site1.example", "site2.example")),
        Filters(site=("site1.example",), flag=("unstyled",)),
        Filters(site=("nowhere.example",)),
        Filters(exclude_site=("site0.example",), exclude_flag=("unstyled",)),
        Filters(per_site=1),
        Filters(per_site=2, since=10),
        Filters(per_url=1, since=0),
        Filters(per_url=1, per_site=3, since=0),
        Filters(since=15),
        Filters(until=10),
        Filters(at=7),
        Filters(at=15),
        Filters(min_image_share=0.3, max_image_share=0.6),
    ):
        for page in pages[::190]:
            reference.assert_agrees(store, page, filters=filters)


@pytest.mark.parametrize(
    "scoring",
    [Scoring(coefficients=(1, 1, 0, 3, 1, 0)), Scoring(look_weights=OTHER_WEIGHTS)],
)
def test_a_query_can_bring_its_own_weights(crawl, scoring):
    store, pages = crawl
    Reference(pages, scoring).assert_agrees(store, pages[7])
    Reference(pages).assert_agrees(store, pages[7])


def test_new_content_classes_recount_the_statistics(tmp_path):
    pages = [made_page(n) for n in range(150)]
    scoring = Scoring(coefficients=(0, 1, 0, 2, 0, 0), look_weights=OTHER_WEIGHTS)
    with made_store(tmp_path, pages) as store:
        with Writer(store) as writer:
            writer.configure(scoring=scoring)
        reference = Reference(pages, scoring)
        reference.assert_agrees(store, pages[0])
        assert store.settings.scoring == scoring
        assert (describe(store.reader()).segments, describe(store.reader()).terms) == (
            1,
            len(reference.holders),
        )


def test_products_of_the_exported_vectors_are_the_scores(crawl):
    store, pages = crawl
    vectors = latest_vectors(store.reader())
    assert sorted(vectors.ids) == sorted(page.info.id for page in Reference(pages).latest)
    text_sims = (vectors.text @ vectors.text[[6]].T).toarray()[:, 0]
    for match in search(store.reader(), vectors.urls[6], Options(k=50)).hits:
        row = vectors.ids.index(match.info.id)
        assert text_sims[row] == pytest.approx(match.sims.get("text"), abs=1e-5)
        assert vectors.visual[row] @ vectors.visual[6] == pytest.approx(
            match.sims.get("vis", 0), abs=1e-5
        )


def test_compare_gives_a_hits_score_and_its_evidence_adds_up(crawl):
    store, pages = crawl
    hit = search(store.reader(), pages[9].info.id).hits[0]
    comparison = compare(store.reader(), pages[9].info.id, hit.info.id)
    assert comparison.score == hit.score
    assert sum(comparison.evidence["text"].shares.values()) == pytest.approx(
        hit.sims["text"], abs=1e-5
    )
    assert sum(comparison.shares("vis").values()) == pytest.approx(hit.sims["vis"], abs=1e-5)
    words = store.reader().derived(hit.info.id).counts.words
    assert {*comparison.shares("text")} <= {*words} & {*pages[9].derived.counts.words}


def test_compare_without_an_index_takes_midf_as_one():
    a = Query(term_counts({"fox": [1, 0, 0, 0, 0, 0], "dog": 1, "menu": [0, 0, 0, 9, 0, 0]}))
    b = Query(term_counts({"fox": 3, "hen": 4, "menu": [0, 0, 0, 9, 0, 0]}))
    reader = Reader.without_index(IndexSettings())
    comparison = compare(reader, a, b)
    assert comparison.score == pytest.approx(5 * 3 / (math.hypot(5, 2) * 5))
    assert (comparison.sim("vis"), [*comparison.shares("text")]) == (None, ["fox"])
    assert text_factor(reader.collection()).scorer(b).top_terms(1) == {"hen": pytest.approx(0.8)}


def test_a_zero_exponent_ignores_a_similarity_of_zero_and_a_zero_score_is_no_hit(tmp_path):
    even = np.arange(len(made_look(0))) % 2 == 0
    look, blank = made_look(0) * even, made_look(0) * ~even
    pages = [
        made_page(0, counts={"fox": 1}, look=look),
        made_page(1, counts={"hen": 1}, look=look),
        made_page(2, counts={"fox": 1}, look=blank),
        made_page(3, counts={}, look=blank),
    ]
    with made_store(tmp_path, pages) as store:

        def hits(page, *powers):
            result = search(
                store.reader(), page.info.url, Options(scoring=Scoring(m_and_n(*powers)))
            )
            return [(match.info.title, round(match.score, 5)) for match in result.hits]

        assert hits(pages[0], 1, 1) == []
        assert hits(pages[0], 0, 1) == [("Page 1", 1.0)]
        assert hits(pages[0], 1, 0) == [("Page 2", 1.0)]
        assert hits(pages[3], 1, 0) == []


@pytest.mark.parametrize("exact", [False, True])
def test_an_unrendered_page_counts_with_a_neutral_look_and_asks_by_text(crawl, exact):
    store, pages = crawl
    reference, bare = Reference(pages), next(p for p in pages if not p.derived.look.any())
    reference.assert_agrees(store, bare, exact=exact)
    reference.assert_agrees(store, pages[0], k=600, exact=exact)
    hits = search(store.reader(), pages[0].info.id, Options(600, exact=exact)).hits
    hit = next(hit for hit in hits if "vis" not in hit.sims)
    assert hit.score == pytest.approx(0.3 * hit.sims["text"])
    assert compare(store.reader(), pages[0].info.id, hit.info.id).score == pytest.approx(hit.score)


@pytest.mark.parametrize("exact", [False, True])
def test_no_hit_lies_below_the_least_score(crawl, exact):
    store, pages = crawl
    reference = Reference(pages)
    for page in pages[::140]:
        least = reference.scores(page, Filters())[3][0] - 1e-6
        reference.assert_agrees(store, page, exact=exact, min_score=least)


def test_words_and_outside_pages_are_queries(crawl):
    store, pages = crawl
    words = Query(term_counts({"topic3x1": 1, "unheard": 1}))
    matches = search(store.reader(), words).hits
    assert len(matches) == 10
    for match in matches:
        assert "topic3x1" in store.reader().derived(match.info.id).counts.words
        assert (match.score, match.sims.get("vis")) == (match.sims.get("text"), None)
    with pytest.raises(UsageError, match="no look"):
        search(store.reader(), words, Options(scoring=Scoring(Powers(text=0, vis=1))))
    twin = search(store.reader(), Query.of(pages[9].derived)).hits[0]
    assert (twin.info.id, twin.score) == (pages[9].info.id, pytest.approx(1))
    with pytest.raises(UnknownPageError):
        search(store.reader(), "https://nowhere.example/")


@pytest.mark.parametrize("count", [0, 1, 5])
def test_a_tiny_index_gives_all_it_has_and_no_padding(tmp_path, count):
    pages = [made_page(n) for n in range(count)]
    with made_store(tmp_path, pages) as store:
        for powers in POWERS:
            options = Options(k=10**9, scoring=Scoring(m_and_n(*powers)))
            assert (
                len(search(store.reader(), Query.of(made_page(9).derived), options).hits) == count
            )
            for page in pages:
                Reference(pages, Scoring(m_and_n(*powers))).assert_agrees(store, page)
        assert latest_vectors(store.reader()).text.shape[0] == count


def test_ten_thousand_pages_of_one_template_lose_no_hit_and_ties_go_by_id(tmp_path):
    look = made_look(0)
    rng = np.random.default_rng(0)
    pages = [
        made_page(n, counts={"shop": 1, f"a{a}": 2, f"b{b}": 1}, look=look, site="shop.example")
        for n, (a, b) in enumerate(rng.integers(0, 60, (10_000, 2)))
    ]
    other = made_page(10_000, counts={"shop": 1}, site="other.example")
    with made_store(tmp_path, [*pages, other]) as store:
        query = pages[0].info.id
        for powers in POWERS:
            found = search(store.reader(), query, Options(scoring=Scoring(m_and_n(*powers))))
            exact = search(
                store.reader(), query, Options(scoring=Scoring(m_and_n(*powers)), exact=True)
            )
            assert found.hits == exact.hits
        by_look = search(
            store.reader(), query, Options(scoring=Scoring(Powers(text=0, vis=1)))
        ).hits
        assert [m.info.id for m in by_look] == sorted(p.info.id for p in pages[1:])[:10]
        capped = search(
            store.reader(), query, Options(10, Scoring(Powers(text=0, vis=1)), per_site=1)
        ).hits
        assert [match.info.site for match in capped] == ["shop.example", "other.example"]
        assert search(store.reader(), query).scored < 1000
        hurried = Options(scoring=Scoring(Powers(vis=1)), any_of_a_crowd=True)
        found = search(store.reader(), query, hurried)
        assert found.scored < 1000 and [hit.score for hit in found.hits] == [by_look[0].score] * 10


@pytest.mark.parametrize("shards", [1, 3])
def test_a_crowd_hides_no_better_page_from_a_hurried_search(tmp_path, shards):
    words = {f"word{n}": 1 + n % 3 for n in range(40)}
    crowds = [
        lambda n: made_page(n, counts=words, look=made_look(1)),
        lambda n: made_page(n, counts=words, look=made_look(2)),
        lambda n: made_page(n, counts=words | {"more": 2}, look=made_look(2)),
        lambda n: made_page(n, counts=words | {f"own{n}": 1}, look=made_look(1, n % 50, 0.05)),
    ]
    pages = [crowds[n // 1500](n) for n in range(6000)]
    pages += [made_page(n, look=made_look(3 + n % 20, n)) for n in range(6000, 6400)]
    with made_store(tmp_path, pages, shards=shards) as store:
        for page in pages[150::200]:
            for powers in ((1, 1), (1, 0), (0, 1)):
                found, exact = (
                    search(
                        store.reader(),
                        page.info.id,
                        Options(scoring=Scoring(m_and_n(*powers)), **how),
                    )
                    for how in ({"any_of_a_crowd": True}, {"exact": True})
                )
                scores = [hit.score for hit in exact.hits]
                assert [hit.score for hit in found.hits] == pytest.approx(scores, rel=0.021)
        assert search(store.reader(), pages[0].info.id, Options(any_of_a_crowd=True)).scored < 1000


def test_a_twin_comes_first_among_thousands_of_near_copies(tmp_path):
    words = {f"word{n}": 9 for n in range(200)}
    pages = [
        made_page(n, counts=words | {f"own{n % 4999}": 1}, look=made_look(1)) for n in range(5000)
    ]
    with made_store(tmp_path, pages) as store:
        found = search(store.reader(), pages[0].info.id, Options(any_of_a_crowd=True))
    assert found.hits[0].info.id == pages[-1].info.id and found.scored < 100
    assert len(found.hits) == 10 and 0.98 < found.hits[1].score < found.hits[0].score


@pytest.mark.parametrize("in_tail", [0, 40])
def test_a_page_finds_its_copy_where_only_a_few_of_a_crowd_are_read_whole(tmp_path, in_tail):
    words = {f"word{n}": 3 for n in range(30)} | {f"light{n}": 1 for n in range(400)}
    pages = [made_page(n, counts=words | {f"own{n}": 1}, look=made_look(1)) for n in range(5000)]
    with made_store(tmp_path, pages[in_tail:]) as store, Writer(store) as writer:
        writer.add(pages[:in_tail])
        for page in pages[500::1500]:
            for hurried in (False, True):
                query, options = Query.of(page.derived, None), Options(any_of_a_crowd=hurried)
                assert search(store.reader(), query, options).hits[0].info.id == page.info.id


def test_a_crowd_on_a_full_site_hides_no_copy_on_another(tmp_path):
    sites = ["many.example"] * 5000 + ["one.example", "other.example"]
    pages = [made_page(n, seed=1, look=made_look(1), site=site) for n, site in enumerate(sites)]
    with made_store(tmp_path, pages) as store:
        options = Options(per_site=1, any_of_a_crowd=True)
        hits = search(store.reader(), pages[0].info.id, options).hits
    assert sorted(hit.info.site for hit in hits) == sorted(set(sites))


def test_threads_get_the_answers_of_one(crawl):
    store, pages = crawl
    ids = [page.info.id for page in pages[:80]]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda page: search(store.reader(), page), ids))
    assert [r.hits for r in together] == [search(store.reader(), page_id).hits for page_id in ids]


@pytest.mark.parametrize(
    "make",
    [
        lambda: Options(k=0),
        lambda: Options(k=2.5),
        lambda: Options(effort=0),
        lambda: Options(effort=math.nan),
        lambda: Options(per_site=0),
        lambda: Filters.of({"since": 2025, "until": 2024}),
        lambda: Filters.of({"max_image_share": 2}),
    ],
)
def test_options_that_cannot_work_are_refused(make):
    with pytest.raises(UsageError):
        make()
