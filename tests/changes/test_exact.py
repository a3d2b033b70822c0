"""The difference, applied to the old content, gives the new."""

import html
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.changes.pages import MARCH, PROSE, crawled, page
from websim.search.overlap.difference import text_difference

WORDS = ["a", "b", "A", "ping", "-4", "’", "'", ">=", "3 views", "例", "文", "é", "·", "9:00"]
TEXTS = st.lists(st.sampled_from([*WORDS, " ", " ", "  ", "\n", "\t"])).map("".join)


def side(passages, lacking):
    return "".join(passage.text for passage in passages if passage.kind != lacking)


@given(TEXTS, TEXTS, TEXTS, TEXTS)
@settings(max_examples=300, derandomize=True, deadline=None)
def test_any_two_texts_come_back_letter_for_letter(start, old, new, end):
    old, new = start + old + end, start + new + end
    found = text_difference(old, new)
    assert side(found.passages, "added") == f"{old}\n"
    assert side(found.passages, "removed") == f"{new}\n"
    assert bool(found.removed or found.added) or "".join(old.split()) == "".join(new.split())


def markup(lines):
    return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for tag, text in lines)


def test_the_content_of_edited_pages_comes_back_line_for_line(tmp_path):
    rng = random.Random(0)

    def line():
        text = " ".join(rng.choices([*WORDS, "Updated 3 March 2025"], k=rng.randint(1, 6)))
        tag = rng.choice(["p", "p", "div", "h2", "pre"])
        return tag, "  " * rng.randrange(3) * (tag == "pre") + text

    old = [[line() for _ in range(rng.randint(0, 6))] for _ in range(60)]
    new = [[rng.choice([each, each, line(), rng.choice(own)]) for each in own] for own in old]
    for own in new:
        own[rng.randint(0, len(own)) : rng.randint(0, len(own))] = [line()] * rng.randrange(2)
    crawls = (
        {
            f"https://s{n}.example/": page(markup(own) + PROSE, prose="<p>Read on.")
            for n, own in enumerate(pages)
        }
        for pages in (old, new)
    )
    with crawled(tmp_path / "i", *crawls, render=False) as index:
        changes = index.changes(MARCH)
    for number, versions in enumerate(zip(old, new, strict=True)):
        passages = changes.difference(f"https://s{number}.example/").passages
        for lines, lacking in zip(versions, ("added", "removed"), strict=True):
            assert side(passages, lacking).split("\n")[2:-3] == [text for _, text in lines]


def test_a_new_line_is_shown_although_the_menu_has_its_words(tmp_path):
    menu = "<a href=/ping>npm ping</a> <br><a href=/pack>npm pack</a>"
    old, new = (
        {"https://a.example/": page(f"<pre>{code}</pre>", menu)} for code in ("ping -r", "npm ping")
    )
    with crawled(tmp_path / "i", old, new, render=False) as index:
        passages = index.changes(MARCH).difference("https://a.example/").passages
    assert side(passages, "added").endswith("\nping -r\n")
    assert side(passages, "removed").endswith("\nnpm ping\n")
