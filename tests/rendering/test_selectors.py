import dataclasses
import random
import re

import pytest
from playwright.sync_api import sync_playwright

from websim.core.boxes import BoxModel, Elements
from websim.core.packing import pack, unpack
from websim.core.selectors import Selectors
from websim.indexer.rendering.browser import find_browser

ODD = (
    "<div id=twice>a</div><div id=twice hidden>b</div><div id=Case>c</div><div id=case>d</div>"
    '<p id="7up">e</p><p id="a b">f</p><p id=\'"]\'>g</p><p class="md:flex w-1/2">h</p>'
    '<o:p>i</o:p><o:p>j</o:p><p class="Note">k</p><p class="note\u00a0x note">l</p>'
    '<p id="名前">m</p><details open><b>n</b><summary>o</summary></details>'
    "<svg><foreignObject width=90 height=30><p>p</p></foreignObject><a><text>q</text></a></svg>"
    "<table><tr><td>r<td>s</table><template><p class=note>t</p></template>"
)
SHADOW = (
    '<div><template shadowrootmode="closed"><slot name=b></slot><u>in</u><slot name=a></slot>'
    "</template><i slot=none class=only>x</i><i slot=a class=only>y</i><i slot=b>z</i></div>"
)


def tangle(rng, depth=0):
    tag = rng.choice(["div", "section", "span", "ul", "b"])
    classes = " ".join(rng.sample(["a", "b", "c", "row", "css-1x2y"], rng.randrange(3)))
    own = rng.choice(["", "", "", "hidden", f"id=n{rng.randrange(30)}"]) if depth else ""
    inside = "".join(tangle(rng, depth + 1) for _ in range(rng.randrange(1, 4) * (depth < 4)))
    return f'<{tag} class="{classes}" {own}>x{inside}</{tag}>'


def numbered(html):
    """Gives each element a role, which the box model keeps and selectors do not use."""
    count = iter(range(10**6))
    return re.sub(r"<([a-zA-Z][\w:]*)", lambda m: f"<{m[1]} role=e{next(count)}", html)


@pytest.mark.parametrize("start", ["<!doctype html>", "", SHADOW], ids=["html", "quirks", "shadow"])
def test_a_selector_matches_just_its_element_in_the_browser(render_html, start):
    rng = random.Random(len(start))
    html = numbered(start + ODD + "".join(tangle(rng) for _ in range(8)))
    model = unpack(BoxModel, pack(render_html(html).model))
    selectors = Selectors(model)
    boxes = [b for b, names in enumerate(model.boxes.names) if names and model.boxes.tag[b] != "u"]
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=find_browser()).new_page()
        page.set_content(html)
        roles = "all => all.map(s => [...document.querySelectorAll(s)].map(e => e.role))"
        found = page.evaluate(roles, [selectors.of(box) for box in boxes])
    assert len(boxes) > 100
    assert found == [model.boxes.names[box].split()[:1] for box in boxes]


def test_selectors_are_those_that_a_person_would_write(render_html):
    model = render_html(
        "<nav><a href=/>Home</a></nav><form id=login><button>Go</button></form><button>Top</button>"
        '<div class="css-1q2w3e price">Nine</div><ul class=tags><li>One<li>Two</ul><ul><li>Odd</ul>'
        '<p id="lead">Lead</p>'
    ).model
    selectors = Selectors(model)
    assert [selectors.of(box) for box in model.runs.box.tolist()] == [
        "a",
        "#login button",
        "body > button",
        "div.price",
        "ul.tags > li:nth-of-type(1)",
        "ul.tags > li:nth-of-type(2)",
        "body > ul:nth-of-type(2) > li",
        "#lead",
    ]


def test_frames_shadow_trees_pseudo_elements_and_old_models_have_no_selector(render_html):
    model = render_html(
        "<style>p::after{content:'after'}</style><p>own</p><iframe srcdoc='<b>framed'></iframe>"
        '<div><template shadowrootmode="open"><b>shadowed</b></template></div>'
    ).model
    named = dict(zip(model.runs.text, map(Selectors(model).of, model.runs.box), strict=True))
    assert named == {"own": "p", "after": None, "framed": None, "shadowed": None}
    assert Selectors(dataclasses.replace(model, elements=Elements())).of(1) is None


def test_fields_and_the_canonical_url_are_kept(render_html):
    model = render_html(
        '<link rel="Canonical" href="/a?b"><label for=u hidden>Your  name</label>'
        "<input id=u name=user autocomplete=Username><input type=hidden name=token>"
        "<label>Secret <input type=PASSWORD name=pw placeholder=12+></label>"
        "<label>Land <select><option>Peru</select></label>"
        "<i id=n>Note</i><textarea aria-labelledby=n></textarea>"
        "<input aria-label=Find type=search>",
        url="https://a.example/x",
    ).model
    fields = model.fields
    assert model.canonical == "https://a.example/a?b"
    assert fields.type == ["text", "password", "select", "textarea", "search"]
    assert fields.label == ["Your name", "Secret", "Land", "Note", "Find"]
    assert (fields.name[:2], fields.autocomplete[0]) == (["user", "pw"], "username")
    assert (fields.placeholder[1], model.boxes.tag[fields.box[2]]) == ("12+", "select")
