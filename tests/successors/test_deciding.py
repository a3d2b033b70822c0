"""Which page succeeds which, by the pages alone."""

import random

import numpy as np
import pytest

from tests.successors.pages import NEW, OLD, article, page, site, slug, targets, text, title, words
from websim.search.successors import profiles, shortlist
from websim.search.successors.deciding import SURE


@pytest.mark.parametrize("size", [1, 2, 5, 30])
def test_pages_are_followed_from_ids_to_slugs_and_a_removed_one_gets_none(decide, size):
    old = {f"{OLD}?p={seed}": article(seed) for seed in range(size + 1)}
    found = decide(old, site(NEW, [*range(size), "added"]))
    gone = found.pop(f"{OLD}?p={size}")
    assert targets(found) == {f"{OLD}?p={seed}": NEW + slug(seed) for seed in range(size)}
    for each in found.values():
        assert each.confidence >= SURE and each.reason.startswith("content, title")
        assert each.candidates[0].url == each.to
        assert each.candidates[0].confidence == each.confidence
    assert (gone.to, gone.reason) == (None, "no similar page")
    assert gone.confidence >= SURE and 0 < len(gone.candidates) <= 5
    assert gone.confidence + sum(each.confidence for each in gone.candidates) <= 1 + 1e-6


def test_a_site_that_lacks_nothing_is_not_read(decide):
    steps = []
    assert decide(site(OLD, range(3)), site(OLD, range(4)), lambda *at: steps.append(at)) == {}
    assert not steps


@pytest.mark.parametrize("new", [{}, {f"{NEW}x": page("", "1")}, site(NEW, "abc")])
def test_nothing_succeeds_a_page_on_an_empty_or_unrelated_site(decide, new):
    assert set(targets(decide(site(OLD, range(3)), new)).values()) == {None}


def test_chinese_pages_are_followed_to_translated_urls(decide):
    def chinese(seed, length):
        return "".join(map(chr, random.Random(seed).choices(range(0x4E00, 0x5600), k=length)))

    old = {f"{OLD}{chinese(n, 4)}": page(chinese(n, 4), chinese(n, 300)) for n in range(5)}
    new = {
        NEW + slug(n): page(chinese(n, 4), chinese(n, 220), chinese(-n - 9, 60)) for n in range(4)
    }
    found = {each.title: each.to for each in decide(old, new).values()}
    assert found == {chinese(n, 4): NEW + slug(n) if n < 4 else None for n in range(5)}


def _kettle(colour):
    return page(f"Kettle in {colour}", text("kettle"), f"This kettle is {colour}")


def test_variants_keep_apart_and_a_dropped_one_goes_to_no_sibling(decide):
    colours = ["red", "blue", "green", "black"]
    old = {f"{OLD}item?id={n}": _kettle(colour) for n, colour in enumerate(colours)}
    new = {f"{NEW}kettle-{colour}": _kettle(colour) for colour in colours[:3]}
    found = decide(old, new)
    assert [found[url].to for url in old] == [*new, None]
    assert found[f"{OLD}item?id=3"].reason == "only related pages"


def test_the_next_of_a_series_is_no_sure_move_in_a_partial_crawl(decide):
    def report(week):
        html = page(f"Tide report, week {week}", text("report"), text(week, 15))
        return {f"{OLD}reports/week-{week}": html}

    kept = site(OLD, range(5))
    found = decide(kept | site(OLD, "ab") | report(11) | report(12), kept | report(13))
    assert len(found) == 4
    assert not any(each.to and each.confidence >= SURE for each in found.values())


def test_equal_pages_of_two_versions_follow_their_folders(decide):
    old, new, right = {}, {}, {}
    for before, after in (("stable", "v1"), ("beta", "v2")):
        for seed in range(8):
            # The first four differ between the versions, which shows where each folder went.
            html = page(title(seed), text(seed), text((before, seed)) if seed < 4 else "")
            urls = f"{OLD}{before}/{slug(seed)}", f"{NEW}{after}/{slug(seed)}"
            old[urls[0]], new[urls[1]], right[urls[0]] = html, html, urls[1]
    found = decide(old, new)
    assert targets(found) == right
    assert "neighbours" in found[f"{OLD}beta/{slug(7)}"].reason


def test_links_tell_two_equal_pages_apart(decide):
    def linked(url_of):
        pages = {url_of(name): article("same") for name in "ab"}
        for seed in range(8):
            pages[url_of(seed)] = page(title(seed), text(seed), links=[url_of("ab"[seed % 2])])
        return pages

    found = decide(linked(lambda n: OLD + slug(("old", n))), linked(lambda n: NEW + slug(n)))
    for name in "ab":
        each = found[OLD + slug(("old", name))]
        assert each.to == NEW + slug(name) and "links" in each.reason


@pytest.mark.parametrize("sample", [2000, 2])
def test_a_page_merges_into_a_kept_one_only_if_that_gained_its_text(decide, monkeypatch, sample):
    monkeypatch.setattr(profiles, "_SAMPLE", sample)
    monkeypatch.setattr(profiles, "_RARE_WORD", 3)
    monkeypatch.setattr(profiles, "_KEPT_PER_LACKING", 0)
    kept, into, steps = site(OLD, range(12)), OLD + slug(4), []
    old = kept | {f"{OLD}part": page(title("part"), text("part"), links=[into])}
    new = kept | {into: page(title(4), text(4), text("part"))}
    (merged,) = decide(old, new, lambda *at: steps.append(at)).values()
    assert merged.to == into and merged.reason.endswith("merged")
    assert (steps[-1] == (25, 25)) == (sample > 12)
    assert targets(decide(old, kept)) == {f"{OLD}part": None}


def test_two_pages_share_the_new_one_that_holds_both(decide):
    both = {f"{NEW}both": page(title("a"), text("a"), text("b"))}
    found = decide(site(OLD, [*range(5), "a", "b"]), site(NEW, range(5)) | both)
    assert found[OLD + slug("a")].to == found[OLD + slug("b")].to == f"{NEW}both"


def test_an_unchanged_page_is_found_where_all_its_terms_are_too_common_to_search(
    decide, monkeypatch
):
    monkeypatch.setattr(shortlist, "_POSTINGS", 0)
    found = decide(site(OLD, range(4)), site(NEW, range(3)))
    assert targets(found) == {OLD + slug(n): NEW + slug(n) if n < 3 else None for n in range(4)}


@pytest.mark.parametrize("per_list", [1000, 2])
def test_meaning_speaks_for_a_page_in_other_words(decide, monkeypatch, per_list):
    monkeypatch.setattr(shortlist, "_MEANINGS_PER_LIST", per_list)

    class Synonyms:
        def encode(self, texts):
            subjects = [{*words(n, 40), *words(("anew", n), 40)} for n in range(8)]
            return np.array([[len(s & set(t.split())) + 0.01 for s in subjects] for t in texts])

    old = site(OLD, range(8))
    new = site(NEW, range(1, 8)) | {f"{NEW}anew": article(("anew", 0))}
    chances = []
    for encoder in (None, Synonyms()):
        candidates = decide(old, new, encoder=encoder)[OLD + slug(0)].candidates
        chances.append(sum(c.confidence for c in candidates if c.url == f"{NEW}anew"))
    assert chances[1] > 2 * chances[0] and candidates[0].url == f"{NEW}anew"


def test_the_order_of_the_pages_changes_nothing(decide):
    old, new = site(OLD, range(9)), {f"{NEW}{n}": article(n % 6) for n in range(12)}
    assert decide(old, new) == decide(*(dict(reversed(side.items())) for side in (old, new)))
