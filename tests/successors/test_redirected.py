"""How far the server's own redirects are believed."""

import pytest

from tests.successors.pages import NEW, OLD, article, page, site, slug, targets, text, title
from websim.search.successors.deciding import SURE

KEPT = site(OLD, range(5)) | {OLD: article("home"), f"{OLD}sorry": article("sorry")}
A, B, C = (OLD + slug(name) for name in "abc")


def test_a_chain_of_redirects_names_a_target_that_has_no_capture(decide):
    found = decide(KEPT | site(OLD, "a"), KEPT | {A: f"{OLD}hop", f"{OLD}hop": f"{NEW}end"})[A]
    assert (found.to, found.reason) == (f"{NEW}end", "redirect")
    assert found.to not in {each.url for each in found.candidates}
    assert found.confidence >= SURE


def test_a_redirect_names_a_rewritten_page_and_chooses_between_copies(decide):
    copies = {f"{OLD}copy/{n}": article("b") for n in range(3)}
    new = KEPT | copies | {f"{OLD}anew": article("anew"), A: f"{OLD}anew", B: f"{OLD}copy/1"}
    found = decide(KEPT | site(OLD, "ab"), new)
    assert targets(found) == {A: f"{OLD}anew", B: f"{OLD}copy/1"}
    assert all(
        each.confidence >= SURE and each.candidates[0].url == each.to for each in found.values()
    )


@pytest.mark.parametrize(
    "redirects",
    [
        {A: OLD},
        {A: f"{NEW}en/"},
        dict.fromkeys((A, B, C), f"{OLD}sorry"),
        {url: f"{OLD}404?from=%2F{url.removeprefix(OLD)}" for url in (A, B, C)},
    ],
)
def test_a_soft_404_is_no_move(decide, redirects):
    found = decide(KEPT | site(OLD, "abc"), KEPT | redirects)[A]
    assert (found.to, found.reason) == (None, "redirects to a landing page")


@pytest.mark.parametrize("answers", [{A: B, B: A}, {A: f"{OLD}dead", f"{OLD}dead": 404}])
def test_a_redirect_that_loops_or_ends_at_no_page_is_no_move(decide, answers):
    assert decide(KEPT | site(OLD, "ab"), KEPT | answers)[A].to is None


def test_a_page_is_found_though_its_url_leads_home(decide):
    found = decide(KEPT | site(OLD, "a"), KEPT | {A: OLD} | site(f"{OLD}blog/", "a"))[A]
    assert found.to == f"{OLD}blog/{slug('a')}" and found.confidence >= SURE


def test_many_redirects_to_the_page_that_holds_them_all_are_a_merge(decide):
    whole = {f"{OLD}all": page(title("all"), *map(text, "abc"))}
    new = KEPT | whole | dict.fromkeys((A, B, C), f"{OLD}all")
    assert set(targets(decide(KEPT | site(OLD, "abc"), new)).values()) == {f"{OLD}all"}
