"""The extension in a real Chromium, on made-up sites."""

import io
import json
import socket
from html import escape

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import websim
from tests.clones.sign_in_pages import sign_in
from websim.server.pairing import ORIGIN

COPY = sign_in(0)
PASSWORD = '<input type="password">'
STRANGER = f"<title>Allotment society</title><h1>Members of the allotment society</h1>{PASSWORD}"
FILLING = "position:fixed;inset:0;width:100%;height:100%;border:0"


def button(view, name):
    return view.get_by_role("button", name=name)


def answer(view, name):
    """Playwright may wait forever on a click that ends its frame, so it only aims."""
    button(view, name).click(trial=True)
    button(view, name).evaluate("(button) => void setTimeout(() => button.click(), 20)")


def sent_from(user, url):
    site = "/".join(url.split("/")[:3]) + "/"
    return [shot for shot in user.sent if shot.url == site]


def count_of(shot, color):
    pixels = np.asarray(Image.open(io.BytesIO(shot.picture)).convert("RGB"), int)
    return int((np.abs(pixels - color).max(axis=2) < 90).sum())


def test_a_kit_that_hides_from_crawlers_is_warned_of_and_the_real_site_is_one_click_away(user):
    kit = user.site(COPY)
    user.sites.for_crawlers[kit] = STRANGER
    tab = user.open(kit)
    user.until(lambda: sent_from(user, kit))
    expect(user.popup().get_by_role("heading")).to_have_text("No imitation found")

    user.browser.add_cookies([{"name": "visitor", "value": "1", "url": kit}])
    tab.reload()
    warning = user.view("warning")
    expect(warning.get_by_role("heading")).to_contain_text("imitates")
    expect(warning.locator("figcaption b")).to_have_text([kit[7:-1], user.real.split("/")[2]])
    warning.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
    assert user.badge() == "!"
    answer(warning, "Go to the real site")
    user.until(lambda: tab.is_closed() and user.badge() == "✓")
    assert user.browser.pages[-1].url == user.real
    assert not user.views("warning")


def test_the_page_gets_no_keys_and_learns_nothing_until_the_user_goes_on(user):
    tab = user.open(user.site(COPY.replace("<input>", "<input autofocus>")))
    warning = user.view("warning")
    expect(button(warning, "Go on anyway")).to_be_enabled()
    tab.evaluate("document.querySelector('input').focus()")
    tab.keyboard.type("ann\n")
    tab.keyboard.press("Escape")
    expect(tab.get_by_label("Email address")).to_have_value("")
    known = tab.evaluate("""JSON.stringify([
        document.documentElement.getHTML({serializableShadowRoots: true}),
        document.documentElement.lastChild.shadowRoot?.innerHTML,
        performance.getEntries(),
    ])""")
    assert "alderbank.test" not in known and "chrome-extension" not in known
    assert tab.evaluate("frames.length") == 0

    answer(warning, "Go on anyway")
    user.until(lambda: not user.views("warning"))
    tab.reload()
    user.until(lambda: user.badge() == "!")
    tab.get_by_label("Email address").click()
    assert not user.views("warning")


@pytest.mark.parametrize("way", ["later", "frame", "blob", "shadow tree", "route", "background"])
def test_a_password_field_is_found_however_it_comes_to_show(user, way):
    if way == "background":
        tab = user.open_behind(user.site(COPY))
        tab.wait_for_timeout(300)
        assert not sent_from(user, tab.url)
        tab.bring_to_front()
    elif way == "frame":
        user.open(user.site(f'<iframe style="{FILLING}" src="{user.site(COPY)}"></iframe>'))
    elif way == "blob":
        tab = user.open(user.site("<body>"))
        wrap = f"""(html) => {{
            const urlOf = (text) => URL.createObjectURL(new Blob([text], {{type: "text/html"}}));
            const inner = JSON.stringify(html);
            location = urlOf(`<iframe id=f style="{FILLING}"></iframe>
                <script>f.src = (${{urlOf}})(${{inner}})</script>`);
        }}"""
        tab.evaluate(wrap, COPY)
    elif way == "later":
        tab = user.open(user.site(COPY + "<style id=veil>[type=password]{display:none}</style>"))
        tab.evaluate("veil.sheet.disabled = true")
    elif way == "shadow tree":
        tab = user.open(user.site(COPY.replace(PASSWORD, "<div id=host></div>")))
        tab.evaluate("html => host.attachShadow({mode: 'closed'}).innerHTML = html", PASSWORD)
    else:
        tab = user.open(user.site(STRANGER))
        user.until(lambda: sent_from(user, tab.url))
        tab.evaluate("html => {history.pushState(0, '', '/in'); document.write(html)}", COPY)
    expect(user.view("warning").get_by_role("heading")).to_contain_text("imitates")
    shot = user.sent[-1]
    assert "Forgot your password?" in [line.text for line in shot.lines]
    assert [field.type for field in shot.fields] == ["text", "password"]


@pytest.mark.parametrize(
    "attack",
    [
        "document.documentElement.lastChild.remove()",
        "document.documentElement.style.display = 'none'",
        f"""const cover = document.body.appendChild(document.createElement('div'));
        cover.style = '{FILLING};pointer-events:none'; cover.popover = 'manual';
        cover.showPopover()""",
        None,
    ],
    ids=["removed", "hidden", "covered", "forbidden by a header"],
)
def test_a_warning_that_the_page_obstructs_gets_a_tab_of_its_own(user, attack):
    tab = user.open(user.site(COPY, **({} if attack else {"Content_Security_Policy": "sandbox"})))
    if attack:
        expect(button(user.view("warning"), "Go on anyway")).to_be_enabled()
        tab.evaluate(attack)
    [apart] = user.until(lambda: [each for each in user.browser.pages if ORIGIN in each.url])
    expect(apart.get_by_role("heading")).to_contain_text("imitates")
    answer(apart, "Close this page")
    user.until(lambda: tab.is_closed() and apart.is_closed())


def test_a_suspicious_page_gets_a_milder_warning_that_does_not_silence_a_stronger_one(user):
    user.status = "suspicious"
    tab = user.open(user.site(COPY))
    warning = user.view("warning")
    expect(warning.get_by_role("heading")).to_contain_text("resembles")
    assert user.badge() == "?"
    answer(warning, "Go on anyway")
    user.until(lambda: not user.views("warning"))
    user.status = None
    tab.reload()
    expect(user.view("warning").get_by_role("heading")).to_contain_text("imitates")


def test_nothing_that_was_typed_is_sent(user):
    """Secrets are magenta, and the page's own words are blue."""
    style = """<style>* {font: bold 22px sans-serif} p {color: #00f; margin: 4px}
        input, textarea, select, [contenteditable], i {color: #f0f; background: #ff0}</style>"""
    inner = f"{style}<p>Inner words</p><input value=secret-framed>"
    url = user.site(
        f"""{style}<p>Outer words</p><p style="color: #fff">Unseen words</p>
        <label>Name<input id=who oninput="echo.innerText = document.title = value"></label>
        <p>Hello <i id=echo></i> <i>secret@mail.test</i></p>
        <label>Note<textarea>secret-area</textarea></label><select><option>secret-option</select>
        <div contenteditable style="width: 60px; white-space: nowrap">secret-<b>region</b></div>
        <div><template shadowrootmode=closed>{style}<input value=secret-shadow></template></div>
        <iframe src="{user.site(inner)}" style="padding: 9px; scale: 0.8"></iframe>
        <iframe srcdoc="{escape(inner)}" width=400></iframe>
        <input id=pin type=password hidden value=secret-pin>""",
        "/secret-path",
    )
    tab = user.open(f"{url}?name=secret-query#secret-fragment")
    tab.locator("#who").fill("secret-name")
    tab.evaluate("pin.hidden = false")
    [shot, *_] = user.until(lambda: [each for each in sent_from(user, url) if each.lines[5:]])
    for each in user.sent:
        assert "secret" not in repr((each, each.lines, each.fields))
        assert count_of(each, (255, 0, 255)) == 0
    assert count_of(shot, (0, 0, 255)) > 500 and count_of(shot, (255, 255, 0)) > 20_000
    lines = [line.text for line in shot.lines]
    assert lines == ["Outer words", "Name", "Hello", "Note", "Inner words", "Inner words"]
    assert shot.width == tab.evaluate("innerWidth")
    assert shot.fields[0].label == "Name"
    assert shot.fields[0].box == pytest.approx(tuple(tab.locator("#who").bounding_box().values()))


@pytest.mark.parametrize(
    ("field", "typed", "echo"),
    [
        ("<input id=who>", "zedsecret", "<i>ZedSecret</i>"),
        ("<input id=who type=password>", "zed-secret", "<i>zed-secret</i>"),
        ("<textarea id=who></textarea>", "my secret\nnote", "<i>my secret<br>note</i>"),
        (
            "<div id=who contenteditable>&nbsp;</div>",
            "a secret that is shown only in part, since it is long",
            "<i>a secret that is shown only in…</i>",
        ),
        ("<input id=who>", "zedsecret", "<input type=submit value='Continue as zedsecret'>"),
        ("<input id=who>", "4111222233334444", "<i>4111 2222</i>-<i>3333</i> <i>4444</i>"),
    ],
    ids=["name", "password", "textarea", "editable", "button", "card"],
)
@pytest.mark.parametrize("where", ["same document", "next document"])
def test_what_a_page_repeats_is_not_sent(user, field, typed, echo, where):
    style = "<style>* {font: bold 22px sans-serif; color: #00f} i, input {color: #f0f}</style>"
    own = "Welcome back to the allotment society of our town"
    second = f"<title>Hi {typed}</title>{style}<p>{own}</p><p>{echo}</p>{PASSWORD}"
    tab = user.open(url := user.site(field))
    tab.locator("#who").press_sequentially(typed)
    if where == "next document":
        tab.goto(url := user.site(second))
    else:
        tab.evaluate("html => { document.documentElement.innerHTML = html }", second)
    [shot, *_] = user.until(lambda: [each for each in sent_from(user, url) if each.lines])
    assert (shot.title, shot.lines[0].text) == ("Hi", own)
    assert not any(map(str.isalnum, "".join(line.text for line in shot.lines[1:])))
    assert count_of(shot, (255, 0, 255)) == 0 and count_of(shot, (0, 0, 255)) > 500

    def kept():
        return user.in_worker("chrome.storage.session.get()")

    key = f"typed {user.in_worker('chrome.tabs.query({active: true})')[0]['id']}"
    assert kept()[key] and typed[-6:].upper() not in repr(kept()).upper()
    tab.close()
    user.until(lambda: key not in kept())


@pytest.mark.parametrize("way", ["typed", "typed in part", "event", "command", "click", "swapped"])
def test_typing_hides_neither_a_protected_name_nor_words_that_the_page_chose(user, way):
    words = "Alderbank Email address Forgot your password?"
    tab = user.open(user.site("<textarea id=who autofocus></textarea><input id=box type=checkbox>"))
    fakes = {
        "event": """for (const type of ["beforeinput", "input"])
            who.dispatchEvent(new InputEvent(type, {data: who.value = "Forgot your password?"}))""",
        "command": "who.focus(); document.execCommand('insertHTML', false, 'Forgot your password')",
        "click": "who.focus(); who.value = 'Forgot your password'; box.click()",
        "swapped": f"void (who.onbeforeinput = () => who.value = '{words}')",
    }
    tab.evaluate(fakes.get(way, "0"))
    keys = {"typed": "alderbank", "typed in part": "bank", "swapped": "x"}
    tab.locator("#who").press_sequentially(keys.get(way, ""))
    tab.goto(url := user.site(f"<h1>{words}</h1>{PASSWORD}"))
    assert user.until(lambda: sent_from(user, url))[0].lines[0].text == words


def test_a_page_whose_words_were_mostly_typed_is_not_called_clean(user):
    tab = user.open(user.site("<input id=who>"))
    tab.locator("#who").fill("Members of the allotment society")
    tab.goto(user.site(STRANGER))
    user.until(lambda: user.badge() == "…")


def test_no_picture_is_sent_while_a_filled_field_moves(user):
    url = user.site(f"""{PASSWORD}<input id=who value=secret style="position: fixed"><script>
        let step = 0; timer = setInterval(() => who.style.top = `${{++step % 499}}px`)</script>""")
    tab = user.open(url)
    user.until(lambda: user.badge() == "…")
    assert not sent_from(user, url)
    tab.evaluate("clearInterval(timer)")
    user.until(lambda: sent_from(user, url) and user.badge() == "")


def test_a_page_that_is_all_editable_is_not_called_clean(user):
    user.open(user.site(f"<body contenteditable style='height: 100vh'>A draft {PASSWORD}"))
    user.until(lambda: user.badge() == "…")


def test_one_click_protects_a_page_and_one_finds_more_like_it(user):
    url = user.site(sign_in(2), "/sign-in")
    user.open(f"{url}?name=secret#token=secret")
    popup = user.popup()
    button(popup, "Protect this page").click()
    expect(popup.get_by_role("heading")).to_have_text("This site is protected")
    button(popup, "More like this").click()
    expect(popup.get_by_role("link").first).to_have_attribute("href", url)
    user.open(user.site(sign_in(2)))
    expect(user.view("warning").locator("#original-host")).to_have_text(url.split("/")[2])
    expect(button(user.popup(), "Protect it anyway")).to_be_disabled()


def test_a_page_is_offered_on_the_third_day_unless_it_was_warned_of(user):
    def visit_after(days, url):
        """As if the site's earlier visits had been on so many days before today."""
        change = """async (days) => {
            const {visits} = await chrome.storage.local.get();
            const last = visits.at(-1);
            const earlier = {...last, days, day: last.day - 1};
            await chrome.storage.local.set({visits: [{hash: -1, day: last.day - 30}, earlier]});
        }"""
        user.in_worker(change, days)
        user.open(url)
        [visit] = user.until(lambda: len(stored()) == 1 and stored())
        assert ".test" not in repr(visit)

    def stored():
        return user.in_worker("chrome.storage.local.get()")["visits"]

    tab = user.open(warned := user.site(COPY))
    user.view("warning")
    tab.close()
    user.sites.pages[warned] = STRANGER, {}
    visit_after(5, warned)
    user.open(trusted := user.site(STRANGER))
    user.until(lambda: len(stored()) == 2)
    visit_after(1, trusted)
    visit_after(2, trusted)
    assert user.view("offer").page == user.browser.pages[-1] and len(user.views("offer")) == 1
    answer(user.view("offer"), "Protect this page")
    user.until(lambda: user.badge() == "✓")
    with websim.Index.open(user.extension.index) as index:
        assert trusted in index and warned not in index


def test_without_a_server_the_icon_says_so_and_browsing_goes_on(user):
    file = user.extension.folder / "settings.json"
    settings = file.read_text()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        file.write_text(json.dumps(json.loads(settings) | {"server": nowhere}))
        try:
            tab = user.open(user.site(COPY))
            user.until(lambda: user.badge() == "off")
            tab.get_by_label("Email address").click()
            expect(user.popup().locator("code")).to_have_text(user.extension.command)
        finally:
            file.write_text(settings)
    tab.get_by_label("Password").focus()
    user.view("warning")


def test_a_page_reaches_neither_the_extension_nor_with_its_token_the_server(user):
    token = json.loads((user.extension.folder / "settings.json").read_text())["token"]
    tab = user.open(user.site("<h1>A page</h1>"))
    reach = "([url, options]) => fetch(url, options).then(() => true, () => false)"
    assert tab.evaluate(reach, [tab.url])
    for path in ("settings.json", "views/warning.html", "icons/32.png"):
        assert not tab.evaluate(reach, [f"{ORIGIN}/{path}"])
    options = {"method": "POST", "headers": {"Authorization": f"Bearer {token}"}}
    assert not tab.evaluate(reach, [f"{user.server.url}/api/extension/hello", options])
    assert tab.evaluate("typeof chrome.runtime") == "undefined"
