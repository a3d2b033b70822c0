import random

import pytest

import websim


def text(seed, first=0, last=300):
    rng = random.Random(seed)
    words = ["".join(rng.choices("aeioulmnrst", k=6)) for _ in range(600)][first:last]
    return "".join(f"<p>{' '.join(words[at : at + 50])}." for at in range(0, len(words), 50))


def decided(folder, pages):
    with websim.Index.open(folder, create=True) as index:
        for name, body in pages:
            index.add(websim.Html(body, f"https://a.test/{name}"), no_render=True)
        return {d.url[15:]: d.duplicate_of_url and d.duplicate_of_url[15:] for d in index.dedupe()}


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
    found = decided(tmp_path, chain + pictures)
    assert {name: kept for name, kept in found.items() if kept} == {"bb": "a"}
