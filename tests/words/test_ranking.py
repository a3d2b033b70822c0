import random
import runpy
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest

import websim
from tests.similar.test_meaning import Dictionary
from tests.words.made import FILLER, SITE, index_of, marked, names, page
from websim.indexer.store import segment, word_index_builder
from websim.indexer.store.array_file import map_arrays
from websim.indexer.store.writer import Writer
from websim.search.words import kernel, pages

WORDS = [f"{a}{b}x" for a in ("ka", "lo", "mi", "su") for b in ("ran", "tel", "vod", "pish", "gu")]
QUERIES = ["karanx", "lotelx suvodx", '"karanx katelx"', "migux karanx lopishx", "sugu", "hub"]


def random_pages(count=90):
    rng = random.Random(0)

    def words(length):
        return " ".join(rng.choices(WORDS, range(len(WORDS), 0, -1), k=length))

    return [
        page(
            str(number),
            words(rng.randint(20, 90)),
            title=words(2),
            html=f"<p>See <a href=/{rng.randrange(count)}>hub {words(1)}</a> for {words(9)}",
            captured_at=datetime(2024, 1, 1),
        )
        for number in range(count)
    ]


def answers(index, **arguments):
    return [
        [
            (hit.url, round(hit.score, 9), hit.snippet, hit.marks, hit.weak, hit.corrected)
            for hit in index.similar(text=text, **arguments)
        ]
        for text in QUERIES
    ]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    with index_of(tmp_path_factory.mktemp("plain"), random_pages()) as index:
        assert all(answers(index))
        yield index


def test_title_and_headings_outweigh_content_and_menus_count_for_nothing(tmp_path):
    menu = "<nav><ul><li><a href=/x>Tide tables</a><li><a href=/y>Home</a></ul></nav>"
    made = [
        page("content", f"{FILLER} Buy tide tables here, since tide tables help.", title="Shop"),
        page("title", FILLER, title="Tide tables"),
        page("heading", FILLER, title="Help", html=f"<h2>Tide tables</h2><p>Yearly. {FILLER}"),
        page("apart", f"The tide turns. {FILLER} Tables are free.", title="Café"),
        page("menu", f"Other {FILLER}"),
    ]
    made = [replace(each, text=each.text + menu) for each in made]
    with index_of(tmp_path, made) as index:
        found = names(index.similar(text="tide tables"))
        assert set(found[:2]) == {"title", "heading"} and found[2:] == ["content", "apart"]


def test_of_pages_with_the_same_words_the_one_where_they_stand_nearest_is_first(tmp_path):
    texts = {
        "together": "Some water table here {}",
        "close": "Some table here water {}",
        "apart": "Some water here {} table",
    }
    with index_of(tmp_path, [page(n, text.format(FILLER)) for n, text in texts.items()]) as index:
        hits = index.similar(text="water table")
        assert names(hits) == list(texts) and len({hit.score for hit in hits}) == 3


def test_a_page_with_the_query_as_its_title_is_first(tmp_path):
    made = [
        page("own", "Ten euros a month for each seat.", title="Pricing | Harbour Ferries"),
        page(
            "faq", "Our pricing is simple. Pricing changes. Ask about pricing.", title="Pricing FAQ"
        ),
        page("home", "Welcome.", html="<p>Read about our <a href=/faq>pricing</a> first."),
    ]
    with index_of(tmp_path, made) as index:
        assert names(index.similar(text="pricing")) == ["own", "faq", "home"]
        best = index.similar(text="pricing - harbour ferries", explain=True)[0]
        assert names([best]) == ["own"] and "(the whole title)" in best.terms


@pytest.mark.parametrize("render", [True, False])
def test_a_closed_answer_is_searched_and_the_choices_of_a_field_are_not(tmp_path, render):
    html = "<details><summary>Refunds</summary><p>We refund by voucher.</details>"
    html += "<select><option>Norway<option>Zambia</select>"
    with websim.Index.open(tmp_path / "index", create=True) as index:
        index.add(page("faq", FILLER, html=f"{html}<p>{FILLER}"), render=render)
        assert [marked(hit) for hit in index.similar(text="voucher")] == [["voucher"]]
        assert index.similar(text="Zambia") == []


def test_the_words_of_a_link_find_its_target_while_the_link_is_there(tmp_path):
    link = "<p>Ask for the <a href='http://www.site.example/fares/#top'>timetable</a> on board."
    made = [page("fares", f"Prices. {FILLER}"), page("hub", FILLER, html=link)]
    with index_of(tmp_path, made, shards=4) as index:
        best = index.similar(text="timetable")[0]
        assert (names([best]), best.weak, best.marks) == (["fares"], False, ())
        assert best.snippet.startswith("Prices. The ferry")
        index.remove(SITE + "hub")
        assert index.similar(text="timetable") == index.similar(text="timetabel") == []


def test_links_of_a_saved_site_lead_from_its_top_to_a_folder(tmp_path):
    for name, html in (("a b/index.html", "Prices."), ("x/y.html", "<a href='/a b/'>fares</a>")):
        (tmp_path / "site" / name).parent.mkdir(parents=True)
        (tmp_path / "site" / name).write_text(f"<p>{FILLER} {html}")
    with index_of(tmp_path, [tmp_path / "site"]) as index:
        assert names(index.similar(text="fares")) == ["index.html", "y.html"]


def test_a_date_selects_the_captures_and_the_links_of_its_time(tmp_path):
    early, late = datetime(2020, 1, 1), datetime(2024, 1, 1)
    made = [
        page("fares", f"Tokens. {FILLER}", captured_at=early),
        page("fares", f"Tokens. {FILLER}", title="New", captured_at=late),
        page("hub", FILLER, html="<p>Our <a href=fares>tariff</a> is new.", captured_at=late),
    ]
    with index_of(tmp_path, made) as index:
        assert names(index.similar(text="tariff")) == ["fares", "hub"]
        assert index.similar(text="tariff", at="2021") == []
        assert names(index.similar(text="tokens", since="2019")) == ["fares", "fares"]
        assert names(index.similar(text="tokens", since="2019", per_url=1)) == ["fares"]


def test_copies_take_one_place_and_siblings_keep_theirs(tmp_path):
    text = "Moorings cost little. " + " ".join(random.Random(0).choices(WORDS, k=400))
    made = [page(f"copy{number}", text, title=f"Print {number}") for number in range(10, 70)]
    made += [
        page("a", text, title="Moorings"),
        page("retouched", f"{text} Updated today.", title="Moorings"),
        page("sibling", text.replace("little", "much"), title="Moorings"),
        page("last", f"{FILLER} Ask about moorings."),
    ]
    with index_of(tmp_path, made) as index:
        hits = index.similar(text="moorings")
        assert len(hits) == 3 and {"sibling", "last"} < set(names(hits))
        assert {url for hit in hits for url in (hit.url, *hit.copies)} == {m.url for m in made}
        assert len(index.similar(text="print", k=1)[0].copies) == 60
        assert names(index.similar(text="moorings", url_prefix=SITE + "copy42")) == ["copy42"]


def test_a_snippet_is_the_passage_with_most_of_the_words(tmp_path):
    text = f"Herons fish. {FILLER * 3} Grey herons (nest) in März. {FILLER * 3}"
    with index_of(tmp_path, [page("birds", text)]) as index:
        [hit] = index.similar(text="the heron nests in marz")
        assert marked(hit) == ["herons", "nest", "in", "März"]
        assert hit.snippet.strip("… ") in text and len(hit.snippet) < 220


def test_shards_segments_a_tail_and_removals_change_no_answer(plain, tmp_path, monkeypatch):
    monkeypatch.setattr(word_index_builder, "_MOST_PAGES", 7)
    made = random_pages()
    link = "<p>Also <a href=/3>karanx hub</a> and sugu."
    gone = [page(f"gone{number}", "karanx lotelx " * number, html=link) for number in range(1, 4)]
    with index_of(tmp_path, [*gone, *made[:60]], shards=3) as index:
        index.remove(*(each.url for each in gone))
        with plain._store.reader() as reader, Writer(index._store) as writer:
            writer.add(reader.page(each.url) for each in made[60:])
            assert answers(index) == answers(plain)
        index.compact()
        assert answers(index) == answers(plain)


def test_filters_and_limits_choose_among_hits_whose_scores_stay(plain):
    every = answers(plain, k=100, exact=True)
    assert answers(plain, k=3) == [hits[:3] for hits in every]
    prefix = SITE + "4"
    chosen = [[hit for hit in hits if hit[0].startswith(prefix)] for hits in every]
    assert answers(plain, k=100, url_prefix=prefix) == chosen
    assert answers(plain, k=100, min_score=0.5) == [[h for h in a if h[1] >= 0.5] for a in every]
    assert answers(plain, per_site=2) == [hits[:2] for hits in every]


def test_a_cap_per_site_reaches_pages_far_down(tmp_path):
    made = [page(str(number), f"Kites, kites and {number} kites.") for number in range(60)]
    made.append(page("far", f"{FILLER * 5} Kites.", site="https://other.example/"))
    with index_of(tmp_path, made) as index:
        assert names(index.similar(text="kites", per_site=1))[1:] == ["far"]


def test_meaning_multiplies_the_score_or_ranks_alone(tmp_path):
    made = [page("baking", "An hour for bread in the oven."), page("walk", "An hour by the river.")]
    with index_of(tmp_path, made, encoder=Dictionary()) as index:
        by_words = {hit.url: hit.score for hit in index.similar(text="hour Fluss")}
        hits = index.similar(text="hour Fluss", text_power=2, meaning_power=1)
        assert names(hits) == ["walk", "baking"]
        for hit in hits:
            assert hit.score == pytest.approx(by_words[hit.url] ** 2 * hit.meaning_sim)
        best = index.similar(text="Ofen", text_power=0, meaning_power=1)[0]
        assert (names([best]), best.text_sim, best.corrected) == (["baking"], 0, {})


def test_a_damaged_word_index_is_named_and_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setattr(segment, "_VERIFIED_BYTES", 0)
    index_of(tmp_path, [page("ferry", FILLER)]).close()
    [path] = tmp_path.glob("index/*/*.rows")
    with path.open("rb") as file:
        texts = map_arrays(file)["words/0/texts"].tobytes()
    path.write_bytes(path.read_bytes().replace(texts, b"\xff" * len(texts)))
    with websim.Index.open(tmp_path / "index") as index:
        with pytest.raises(websim.StoreError, match="websim rebuild"):
            index.similar(text="ferry")
        index.rebuild()
        assert names(index.similar(text="ferry")) == ["ferry"]


def test_an_empty_index_has_no_hits(tmp_path):
    with websim.Index.open(tmp_path / "index", create=True) as index:
        assert index.similar(text="kites") == []


def test_the_compiled_kernel_equals_its_source(plain, monkeypatch):
    source = Path(kernel.__file__).with_name("kernel.py")
    if Path(kernel.__file__) == source:
        pytest.skip("there was no C compiler")
    assert not hasattr(kernel.Sums, "_gather")
    expected, python = answers(plain), runpy.run_path(str(source))
    for name in ("Postings", "Sums", "Texts"):
        monkeypatch.setattr(pages, name, python[name])
    with websim.Index.open(plain.path) as index:
        assert answers(index) == expected
