import pytest
from selectolax.lexbor import LexborHTMLParser

import websim
from websim import Html

GOODS = ["Teapot", "Ladder", "Violin bow", "Wool socks", "Compass", "Desk lamp"]
CARDS = "".join(
    f'<div class="item"><h3>{name}</h3><p>€{9 + 7 * n}.50</p><a href="/{n}">Details</a></div>'
    for n, name in enumerate(GOODS)
)
SIGN_IN = """<form><label>{} <input name=user></label><label>Password <input type=password></label>
<button>Sign in</button></form>"""
SEARCH = "<form><input name=q placeholder=Search><button>Go</button></form>"
STYLE = "<style>.item{float:left;width:180px;border:1px solid #999;margin:8px}</style>"
PAGES = {
    "https://shop.example/": f"{STYLE}{SEARCH}<main>{CARDS}</main>",
    "https://bank.example/": f"<h1>Bank</h1>{SIGN_IN.format('Account')}{SEARCH}",
    "https://mail.example/": f"{SEARCH}<p style='height:1500px'>Mail</p>{SIGN_IN.format('Name')}",
}
# Each has one field for an address, so only their words tell them apart.
ONE_FIELD = "<div><h2>{}</h2><form action={}><input name=email><button>{}</button></form></div>"
BY_TASK = {
    "subscribe": ("Nieuwsbrief", "/a", "Verstuur"),
    "recover": ("Passwort vergessen", "/b", "Weiter"),
}
PAGES |= {f"https://{task}.example/": ONE_FIELD.format(*own) * 2 for task, own in BY_TASK.items()}
BUY = "<form><input name=qty><button>Add to cart</button></form>"
PAGES["https://store.example/"] = "".join(
    f"<div class=ware><h3>Tea {n}</h3><p>Loose leaves</p><b>${n}</b>{BUY}</div>" for n in range(6)
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("parts") / "index"
    with websim.Index.open(path, create=True, shards=2) as index:
        index.add(*(Html(html, url=url) for url, html in PAGES.items()))
        with pytest.raises(websim.UsageError, match="rebuild --parts"):
            index.similar("https://bank.example/", part="form")
        index.rebuild(parts=True)
    return path


@pytest.fixture
def parted(folder):
    with websim.Index.open(folder) as index:
        yield index


def element_of(hit):
    (element,) = LexborHTMLParser(PAGES[hit.url]).css(hit.selector)
    return element


def test_a_card_finds_its_siblings_and_not_itself(parted):
    hits = parted.similar("https://shop.example/", part=".item:first-child", k=5)
    assert sorted(element_of(hit).css_first("h3").text() for hit in hits) == sorted(GOODS[1:])
    assert all(hit.text.startswith(element_of(hit).css_first("h3").text()) for hit in hits)


@pytest.mark.parametrize("more", [{}, {"exact": True}, {"rerank": 2}, {"explain": True}])
def test_a_sign_in_form_finds_another_wherever_it_stands(parted, more):
    best = parted.similar("https://bank.example/", part="h1 + form", **more)[0]
    assert best.url == "https://mail.example/"
    assert element_of(best).css_first("[type=password]")
    assert best.box[1] > 1500
    assert (best.layout_distance is None) == ("rerank" not in more)
    assert "password" in (best.terms or {}) if "explain" in more else best.terms is None


@pytest.mark.parametrize("part", ["form", "div"])
@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("subscribe", ("Stay in touch", "/", "Подписаться")),
        ("subscribe", ("Hello", "/newsletter.php", "OK")),
        ("recover", ("¿Olvidaste tu contraseña?", "/", "Enviar")),
    ],
)
def test_a_form_finds_those_for_its_task_in_any_language(parted, task, words, part):
    """The hits are the forms and not the boxes around them, and are known by their headings."""
    hits = parted.similar(Html(ONE_FIELD.format(*words)), part=part, k=2, explain=True)
    heading, _, button = BY_TASK[task]
    assert [element_of(hit).tag for hit in hits] == ["form", "form"]
    assert [hit.text for hit in hits] == [f"{heading} {button}"] * 2
    assert task in hits[0].terms


def test_a_card_with_a_form_in_it_finds_cards(parted):
    hits = parted.similar("https://store.example/", part=".ware:first-child", k=5)
    assert [element_of(hit).attributes.get("class") for hit in hits] == ["ware"] * 5


def test_a_form_that_shows_no_text_is_known_by_its_labels_or_else_its_names(parted):
    html = "<form><input aria-label='Your town'></form><form><input name=postCode></form>"
    assert [part.text for part in parted.parts(Html(html))] == ["Your town", "post Code"]


@pytest.mark.parametrize(
    ("part", "message"),
    [
        *((blank, "the text is empty") for blank in ("", "   ", "\t\n")),
        *((odd, "valid CSS selector") for odd in ("#", "form >", "form[=", "a:nth-child(x)", ",")),
        ("input[type=password]", "no other attributes"),
    ],
)
def test_an_empty_or_malformed_selector_is_refused_with_the_reason(parted, part, message):
    with pytest.raises(websim.UsageError, match=message):
        parted.similar("https://bank.example/", part=part)


def test_a_new_page_and_filters_work_with_parts(parted):
    hits = parted.similar(Html(SIGN_IN.format("Login")), part="form", site="bank.example")
    assert {hit.site for hit in hits} == {"bank.example"}
    assert "Password" in hits[0].text


def test_the_command_prints_selectors(folder, cli):
    query = ["similar", "https://bank.example/", "-i", folder, "--part"]
    row = cli(*query, "h1 + form", "--format", "json").rows[0]
    assert list(row)[-3:] == ["selector", "box", "text"]
    assert "selector" in cli(*query, "h1 + form").out
    assert "no part '#absent'" in cli(*query, "#absent").err


def test_a_page_lists_its_parts(parted):
    roles = [part.role for part in parted.parts("https://shop.example/")]
    assert (roles.count("form"), roles.count("card")) == (1, len(GOODS))


def test_a_page_of_thousands_of_cells_stops_at_the_cap(parted):
    assert len(parted.parts(Html(STYLE + CARDS * 200))) == 300
