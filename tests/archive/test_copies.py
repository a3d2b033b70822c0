"""Which pages are copies of another, and which have something of their own to say."""

import pytest

import websim

STORY = [
    "The harbour board has installed a new tide gauge at the end of the old quay, and it began to "
    "send readings on Monday. Fishermen had asked for it since the flood of 2019, when the water "
    "came over the wall with no warning.",
    "The gauge uses radar to measure the height of the water, and it is accurate to a few "
    "centimetres. Its readings are shown on a board beside the office, where anyone can see them. "
    "The old float in its iron well will stay in place as a check.",
    "Harbour master Ingrid Solberg said that the crews had already changed their habits. Boats now "
    "leave later on spring tides, and they come home with time to spare. She hopes that the school "
    "will use the figures in its lessons about the sea.",
    "The work was paid for by the county, which plans to put similar gauges along the whole coast. "
    "Engineers will visit the other harbours in the autumn to choose the sites. The board thanked "
    "the volunteers who carried the equipment along the quay by hand.",
]
PARTS = [f"A {part} made of stainless steel" for part in ("mast", "box", "lid", "ladder")]
HEADLINE = "New tide gauge for the harbour"
LEDGER = (
    "<header class=top><b>Harbour Ledger</b> <nav class=menu><a href=/>Home</a> <a href=/town>Town"
    "</a> <a href=/sea>Sea</a></nav></header><main class=page>{}</main>"
    "<footer class=end>© Harbour Ledger <a href=/privacy>Privacy</a></footer>"
)
COURIER = (
    "<div id=bar><ul><li><a href=/>Front</a><li><a href=/sport>Sport</a><li><a href=/jobs>Jobs</a>"
    "</ul></div><article class=story>{}</article><div id=foot><a href=/ads>Advertise</a></div>"
)


def page(paragraphs=STORY, headline=HEADLINE, design=LEDGER, more="", swap=("", "")):
    text = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs).replace(*swap)
    return f"<title>{headline}</title>" + design.format(f"<h1>{headline}</h1>{text}{more}")


def reprint(**changes):
    return page(design=COURIER, **changes)


def table(*cells):
    rows = zip(("Radar", "Battery"), cells, strict=True)
    return f"<table>{''.join(f'<tr><td>{name}<td>{cell}' for name, cell in rows)}</table>"


COPIES = {
    "the same file": (page(), "same_file"),
    "a mirror": (page(design=LEDGER.replace("Harbour Ledger", "Ledger mirror")), "same_text"),
    "a print version": (page(design="{}", more="<p>Printed on 3 March 2025."), "same_text"),
    "another design": (reprint(), "same_text"),
    "with a credit": (reprint(more="<p>Reprinted by permission of the Ledger."), "same_text"),
    "other paragraphs": (reprint(paragraphs=[" ".join(STORY)]), "same_text"),
    "a new headline": (reprint(headline="Radar gauge watches the water"), "same_text"),
    "retouched": (reprint(swap=("began to send", "started sending")), "retouched"),
    "retouched in place": (page(swap=("hopes", "trusts")), "retouched"),
    "an extract": (page(STORY[1:3]), "extract"),
    "a short extract": (reprint(paragraphs=STORY[:1]), "extract"),
}
SIBLINGS = {
    "a number": (page(), reprint(swap=("2019", "2021"))),
    "a number in words": (page(swap=("a few", "two")), page(swap=("a few", "five"))),
    "a name": (page(), reprint(swap=("Solberg", "Okafor"))),
    "a negation": (page(swap=("will stay", "will not stay")), reprint()),
    "an opposite": (page(), reprint(swap=("accurate", "inaccurate"))),
    "a subject": (page(), page(swap=("quay", "pier"))),
    "a word of a short text": (page(STORY[:1]), page(STORY[:1], swap=("wall", "road"))),
    "a version": (page(headline="Gauge 2.4"), page(headline="Gauge 2.4.1")),
    "a colour": (page(headline="Tide gauge, red"), reprint(headline="Tide gauge, blue")),
    "a longer headline": (page(headline="Gauge"), page(headline="Gauge Pro")),
    "a sign in the headline": (page(headline="operator=="), page(headline="operator!=")),
    "a sign in code": (page(more="<pre>a == b</pre>"), reprint(more="<pre>a != b</pre>")),
    "a price": (page(more="<div>€19</div>"), page(more="<div>€24</div>")),
    "another shop's price": (page(more="<div>€19</div>"), reprint(more="<div>€24</div>")),
    "a date": (page(more="<time>3 May 2025</time>"), page(more="<time>9 June 2025</time>")),
    "swapped cells": (page(more=table("Yes", "No")), page(more=table("No", "Yes"))),
    "a list": (page([*PARTS, *STORY]), reprint(paragraphs=[*STORY, "All is well. " * 9])),
    "a sentence": (page([*STORY, "It has failed."]), reprint(paragraphs=[*STORY, "All is well."])),
    "a page that holds it": (
        page([*STORY, *(f"Item {n} " * 40 for n in range(9))], "News"),
        page(),
    ),
}


EDITED = page([*STORY[:3], "The gauge was stolen in June, and nobody has seen it since."])
PAIRS = {name: (page(), copy) for name, (copy, _) in COPIES.items()} | SIBLINGS
PAIRS["edited"] = page(), EDITED


@pytest.fixture(scope="module")
def dropped(tmp_path_factory):
    """For a pair, the path of each dropped page and the reason. Each pair has sites of its own."""
    sites = {name: (f"ledger{n}.test", f"courier{n}.test") for n, name in enumerate(PAIRS)}
    pages = [
        websim.Html(body, f"https://{sites[name]['id=bar' in body]}/{path}")
        for name, pair in PAIRS.items()
        for body, path in zip(pair, ("a", "another"), strict=True)
    ]
    with websim.Index.open(tmp_path_factory.mktemp("copies"), create=True) as index:
        index.add(pages, no_render=True)

        def reasons(name, **options):
            rows = index.dedupe(site=sites[name], **options)
            assert len(rows) == 2
            return {row.url.rpartition("/")[2]: row.reason for row in rows if not row.keep}

        yield reasons


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_goes_and_its_row_says_why(dropped, name):
    assert dropped(name) == {"another": COPIES[name][1]}


@pytest.mark.parametrize("name", SIBLINGS)
def test_pages_that_differ_in_a_fact_both_stay(dropped, name):
    assert dropped(name) == {}


def test_with_an_overlap_that_share_of_the_text_is_enough(dropped):
    assert dropped("edited", overlap=0.6) == {"another": "overlap"}
    assert dropped("edited") == dropped("edited", overlap=0.99) == {}
