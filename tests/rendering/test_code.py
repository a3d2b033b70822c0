"""Code keeps its white space, with a browser and without."""

from itertools import compress

import pytest

import websim
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering.estimate.page import estimated
from websim.indexer.segmentation.layout import Layout
from websim.indexer.sources.reading import read_page

LINES = ["  if a:  # one\n", "\tb =  1\n\n\n", "    c()"]
CODE = "".join(LINES)
FORMS = [
    f"<pre>\n{CODE}</pre>",
    f"<xmp>{CODE}</xmp>",
    "<pre><code><i>  </i><b>if</b> <i>a:</i>  <i># one</i>\n<i>\t</i><b>b</b><i> = </i> 1<i>\n</i>"
    "\n\n  <i>  c</i>()</code></pre>",
    "<pre>&nbsp; if a:  # one<br>\tb =  1<br><br><br>    c()</pre>",
    "<pre><div>  if a:  # one</div><div>\tb =  1\n\n\n</div><div><i>    </i>c()</div></pre>",
    "<pre><div>  if a:  # one\n\tb =  1</div>\n\n\n    c()</pre>",
]
PAGE = "<p>Some   prose\n here.</p>".join(["", *FORMS, ""])


def estimate(html):
    capture = read_page(websim.Html(html, "https://a.example/"))
    return estimated(capture, RenderSettings(), Limits(), selectors=False)


@pytest.mark.parametrize("rendered", [True, False])
def test_the_runs_of_a_pre_join_to_its_code(render_html, rendered):
    model = (render_html if rendered else estimate)(PAGE).model
    texts = model.runs.text
    pre = model.boxes.tree.nearest(model.boxes.tagged("pre", "xmp"))[model.runs.box]
    codes = ["".join(compress(texts, pre == box)) for box in sorted(set(pre) - {0})]
    assert [code.removesuffix("\n") for code in codes] == [CODE] * len(FORMS)
    assert "".join(texts).count("Some prose here.") == len(FORMS) + 1
    assert list(compress(texts, pre == pre[pre > 0][0])) == LINES
    assert not any(map(str.isspace, texts))
    assert Layout(model).blocks.text[1:3] == ["if a: # one\nb = 1", "c()"]


def test_a_code_element_keeps_its_white_space_only_if_its_style_does(render_html):
    kept = f'<code style="display:block;white-space:pre-wrap">{CODE}</code>'
    inline = '<p>a<code style="white-space:pre"> b  c</code> d <code>e   f</code></p>'
    poem = '<p style="white-space:pre">g   h</p>'
    assert "".join(render_html(kept + inline + poem).model.runs.text) == f"{CODE}a b  c d e fg h"
