"""Sign-in pages of made-up firms. All say the same but for the name, in four arrangements."""

import colorsys

BRANDS = """Alderbank Brightwell Cobalt Dunmore Elmstead Foxglove Greystone Halcyon Ironbridge
Juniper Kestrel Larkspur Millbrook Northgate Oakhaven Pinecrest Quarry Redwing Saltmarsh Thornfield
Umberly Vantage Westmoor Yarrow""".split()  # noqa: SIM905
FONTS = ("sans-serif", "serif", "monospace")
ARRANGEMENTS = (
    ".card{margin:130px auto}.side{display:none}",
    "main{display:flex;gap:140px}.side{height:900px;width:520px}.card{margin-top:180px}",
    "main{display:flex;flex-direction:row-reverse;gap:90px}.side{height:760px;width:640px}"
    ".card{margin-top:110px}",
    ".side{height:150px}.card{margin:40px 0 0 160px}",
)


def _color(hue, saturation, value):
    return (
        "#" + bytes(round(255 * x) for x in colorsys.hsv_to_rgb(hue % 1, saturation, value)).hex()
    )


def sign_in(number, hue_shift=0.0):
    """Every twelfth page has the same arrangement and font, and differs only in name and colour."""
    brand, hue = BRANDS[number], number * 0.29 + hue_shift
    return f"""<!doctype html><title>Sign in | {brand}</title><style>
    body{{margin:0;font:16px/1.5 {FONTS[number % 3]};background:{_color(hue, 0.07, 0.98)}}}
    header,.side,button{{background:{_color(hue, 0.8, 0.55)};color:#fff}}
    header{{padding:18px 40px;font-size:26px}}.side{{opacity:.85}}
    h1,a{{color:{_color(hue, 0.9, 0.5)}}}
    .card{{width:340px;height:430px;padding:30px;background:#fff;border:1px solid #ccc}}
    input,button{{display:block;box-sizing:border-box;width:100%;height:42px;margin:4px 0 14px}}
    footer{{padding:20px 40px;font-size:13px}}{ARRANGEMENTS[number % 4]}</style>
    <header>{brand}</header><main><div class="side"></div><form class="card">
    <h1>Sign in</h1><p>Welcome back. Enter your details to manage your orders and payments.</p>
    <label>Email address<input></label><label>Password<input type="password"></label>
    <button>Continue</button><a href="/reset">Forgot your password?</a></form></main>
    <footer>Privacy policy · Terms of use · Help · © {brand}</footer>"""


def clone(number):
    """Other markup, a changed sentence, look-alike letters, hidden filler and a shifted hue."""
    page = sign_in(number, hue_shift=0.03)
    for old, new in (
        ("card", "k7"),
        ("side", "q2"),
        ("header", "nav"),
        ("Welcome back.", "Account locked."),
        ("Password<", "Раssword<"),
        ("<footer>", "<p hidden>cheap flights, best recipes, weather today</p><footer>"),
    ):
        page = page.replace(old, new)
    return page
