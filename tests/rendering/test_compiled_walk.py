"""The walk gives the same whether Cython compiled it or not."""

import runpy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from websim.indexer.rendering.estimate import flow
from websim.indexer.rendering.estimate.visibility import Visibility

SOURCE = Path(flow.__file__).with_name("flow.py")
pytestmark = pytest.mark.skipif(Path(flow.__file__) == SOURCE, reason="there was no C compiler")

PythonWalk = runpy.run_path(str(SOURCE))["Walk"]
TAGS = ["p", "pre", "div", "table", "td", "h1", "a href", "button", "details", "br", "svg", "x-y"]
PIECES = [
    *(f"<{tag}>" for tag in TAGS),
    *(f"</{tag.split()[0]}>" for tag in TAGS),
    *("<img width=٩٩ height>", "<input type class id>", "<i hidden>", "<!-- -->", "<ul>" * 600),
    *(" ", "\n", "\t", "\0", "\xad", "\xa0", "word", "漢字", "many  words " * 40),
]
COLUMNS = ["tags", "names", "parents", "kinds", "rects", "texts", "run_rects", "run_boxes"]


def columns(walker, html):
    tree = LexborHTMLParser(html)
    walk = walker(tree.root, 1280, Visibility(tree, {}))
    return {name: getattr(walk, name) for name in COLUMNS}


def test_cython_found_the_types():
    assert not hasattr(flow.Walk, "_walk")


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=10, max_size=60).map("".join))
def test_the_compiled_walk_equals_its_source(html):
    found, expected = columns(flow.Walk, html), columns(PythonWalk, html)
    for name in ("rects", "run_rects"):  # a compiler may fuse a product and a sum
        assert found.pop(name) == pytest.approx(expected.pop(name), abs=1e-6)
    assert found == expected
    assert all(text.strip() for text in found["texts"])
