"""The shipped classifier of kinds, on pages that it was not trained on."""

import pytest

from websim import Html
from websim.core.settings import Limits, RenderSettings
from websim.indexer.kinds import cues
from websim.indexer.kinds.model import kind_of
from websim.indexer.rendering.estimate.page import estimated
from websim.indexer.segmentation.layout import Layout
from websim.indexer.sources.reading import read_page

SETTINGS = """<h2>Settings</h2><p>Wren reads one file when it starts, and then every file in the
folder beside it. Ports, logs and modules each have a section, which the manual describes.</p>
<pre>/etc/wren/wren.conf\n/etc/wren/conf.d/</pre><ul><li>Reload the server after a change.
<li>Send reports of bugs to the <a href=/bugs>tracker</a>.</ul>"""
PLACEHOLDERS = {
    "Welcome to Wren!": "If you see this page, the Wren web server was installed successfully.",
    "Wren Default Page": "This is the default page of a fresh server. Replace this file with your "
    f"own site. Visitors may want to tell the administrator.{SETTINGS * 4}",
    "Domain ready": "Your hosting account has been created. Upload your website to replace this.",
    "tides.example is for sale": "This domain is parked. Make an offer.",
    "Back soon": "This site is down for maintenance. Please check back in an hour.",
}
OTHERS = {
    "Ferry returns on Monday": "The island ferry is back after three weeks of maintenance.",
    "Office closed": "We are closed on Friday for a staff outing.",
    "Oak stool": "Three legs, oiled, 45 cm high.<p>$60 <button>Add to cart</button>",
    "Configuring the web server": f"This chapter covers the files that Wren reads.{SETTINGS}",
    "Tide tables for 2020": "This page has moved. <a href=/tides>Go to its new address</a>.",
}


def kinds(title, body):
    """As a file, and on the web."""
    capture = read_page(Html(f"<title>{title}</title><h1>{title}</h1><p>{body}"))
    layout = Layout(estimated(capture, RenderSettings(), Limits(), selectors=False).model)
    return {kind_of(layout, url) for url in ("file:///index.html", "https://tides.example/")}


@pytest.mark.parametrize("title", PLACEHOLDERS)
def test_stock_pages_and_notices_that_stand_in_for_a_site_are_placeholders(title):
    assert kinds(title, PLACEHOLDERS[title]) == {"placeholder"}


@pytest.mark.parametrize("title", OTHERS)
def test_a_short_page_with_something_to_say_is_no_placeholder(title):
    assert "placeholder" not in kinds(title, OTHERS[title])


def test_a_page_for_signing_in_is_found_by_its_form():
    form = "<form><input name=user><input type=password><button>Log in</button></form>"
    assert kinds("Log in", form) == {"sign_in"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Log-in, or zur ANMELDUNG", {"sign_in": 2}),
        ("The author's catalog includes doctors", {}),
        ("Lost password?", {"recovery": 1, "password": 1}),
        ("请先登录", {"sign_in": 1}),
    ],
)
def test_cues_are_whole_words_or_stems_in_any_script(text, expected):
    counts = cues.cue_counts(cues.words_of(text)).items()
    assert {cue: count for cue, count in counts if count} == expected
