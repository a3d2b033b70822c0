import random

import pytest

import websim
from tests.archive.test_copies import STORY, page, reprint
from tests.sources.samples import redirect, response


def text(seed, first=0, last=300):
    rng = random.Random(seed)
    words = ["".join(rng.choices("aeioulmnrst", k=6)) for _ in range(600)][first:last]
    return "".join(f"<p>{' '.join(words[at : at + 50])}." for at in range(0, len(words), 50))


def decided(folder, pages, **options):
    with websim.Index.open(folder, create=True) as index:
        index.add([websim.Html(body, f"https://a.test/{n}") for n, body in pages], no_render=True)
        rows = index.dedupe(**options)
        return {d.url[15:]: d.duplicate_of_url and d.duplicate_of_url[15:] for d in rows}


@pytest.mark.parametrize("order", [1, -1])
def test_the_canonical_page_is_kept_then_the_fullest_then_the_plainest(tmp_path, order):
    canonical = '<link rel=canonical href="https://a.test/one/the-long-way">'
    pages = {
        "one": canonical + text(1),
        "one/the-long-way": canonical + text(1),
        "two": text(2, last=250),
        "two/in-full": text(2),
        "three?print=1": text(3),
        "three/story": text(3),
    }
    found = decided(tmp_path, list(pages.items())[::order])
    assert {name: kept for name, kept in found.items() if kept} == {
        "one": "one/the-long-way",
        "two": "two/in-full",
        "three?print=1": "three/story",
    }


def test_no_page_is_dropped_through_a_chain_or_for_lack_of_text(tmp_path):
    chain = [(name, text(4, at, at + 300)) for name, at in (("a", 0), ("bb", 100), ("ccc", 200))]
    pictures = [
        (f"picture{n}", f"<h1>{n}</h1><img src={n}.png width=400 height=300>") for n in "xy"
    ]
    found = decided(tmp_path, chain + pictures, overlap=0.6)
    assert {name: kept for name, kept in found.items() if kept} == {"bb": "a"}


def test_a_tracking_parameter_may_come_before_the_page_s_own(tmp_path):
    menu = "<nav><a href=/>Home</a> <a href=/town>Town</a></nav><img src=a.png><!-- {} -->"
    urls = ["photo?id=3", "photo?utm_source=feed&id=3", "photo?id=4"]
    found = decided(tmp_path, [(url, menu.format(url)) for url in urls])
    assert found == {urls[0]: None, urls[1]: urls[0], urls[2]: None}


MARCH, JUNE, JULY = (f"2025-{month}-01T00:00:00Z" for month in ("03", "06", "07"))


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """Each site has one story at several URLs."""
    story, folder = page().encode(), tmp_path_factory.mktemp("crawled")
    edited = page([*STORY[:3], "It cost 900 crowns."], "The harbour gets its tide gauge").encode()
    urls = [f"https://{site}.test/{path}" for site in "abcd" for path in ("a", "a-copy")]
    urls += [f"https://editions.test/{tag}/a" for tag in ("de", "en", "fr")]
    records = [response(url, story, date=MARCH) for url in urls]
    records += [
        response("https://a.test/a", b"", status=404, date=JUNE),
        response("https://a.test/edited", edited, date=JUNE),
        redirect("https://b.test/a", "https://b.test/a-copy", date=JUNE),
        response("https://b.test/a-copy", story, date=JUNE),
        response("https://c.test/a", b"", status=503, date=JUNE),
        redirect("https://d.test/a", "https://d.test/a-copy", date=JUNE),
        response("https://d.test/a", story, date=JULY),
    ]
    (folder / "crawl.warc").write_bytes(b"".join(records))
    with websim.Index.open(folder / "index", create=True) as index:
        index.add(folder / "crawl.warc", no_render=True)
        yield index


@pytest.mark.parametrize(
    ("prefer", "kept"), [((), "en"), ("/fr/", "fr"), (["/xx/", "de/*", "/fr/"], "de")]
)
def test_of_equal_copies_the_preferred_is_kept_else_that_of_its_language(crawled, prefer, kept):
    rows = crawled.dedupe(site="editions.test", prefer=prefer)
    assert [row.url for row in rows if row.keep] == [f"https://editions.test/{kept}/a"]


@pytest.mark.parametrize(
    ("site", "kept"),
    [("a", "a-copy"), ("b", "a-copy"), ("c", "a"), ("d", "a")],
    ids=["not found", "redirected", "failed", "back again"],
)
def test_a_dead_url_is_not_kept_in_place_of_a_live_one(crawled, site, kept):
    rows = crawled.dedupe(url_prefix=f"{site}.test/a", prefer="*/a")
    assert [row.url for row in rows if row.keep] == [f"https://{site}.test/{kept}"]


def test_a_page_that_was_edited_as_it_moved_is_found_by_changes(crawled):
    [row] = crawled.changes("2025-04", page="https://a.test/a")
    assert (row.change, row.moved_to) == ("moved", "https://a.test/edited")


def test_explain_shows_the_words_that_differ_and_export_leaves_the_copy_out(tmp_path, cli):
    decided(tmp_path, [("a", page()), ("copy", reprint(swap=("hopes", "trusts"))), ("b", text(1))])
    assert "She [-hopes-] {+trusts+} that" in cli("dedupe", "-i", tmp_path, "--explain").out
    row = cli("dedupe", "-i", tmp_path, "--explain", "--format", "json").rows[1]
    assert list(row)[-2:] == ["reason", "passages"]
    assert {"kind": "added", "text": "trusts ", "ignored": False} in row["passages"]

    def exported(*options):
        rows = cli("export", "-i", tmp_path, "--format", "json", *options).rows
        return sorted(row["url"][15:] for row in rows)

    assert exported("--kept") == exported("--kept", "--all-captures") == ["a", "b"]
    assert exported("--kept", "--prefer", "copy") == ["b", "copy"]
    assert exported("--kept", "--url-prefix", "a.test/copy") == ["copy"]
    assert "give `kept` too" in cli("export", "-i", tmp_path, "--prefer", "copy").err
    assert "a part of a URL" in cli("dedupe", "-i", tmp_path, "--prefer", "").err
