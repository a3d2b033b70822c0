"""Sign-in pages of made-up firms in one theme, and screenshots of any page."""

import io

from PIL import Image, ImageDraw

WAVE = "<path d='M2 30q10-26 20 0t20 0v12H2z' fill='#f5a623'/><circle cx=30 cy=9 r=7 fill='#fff'/>"
STAR = "<path d='M22 2 28 16 43 17 31 27 35 42 22 34 9 42 13 27 1 17 16 16z' fill='#f5a623'/>"


def themed(name="Larchmont Credit", sign=WAVE):
    return f"""<!doctype html><meta name=viewport content="width=device-width">
    <title>Sign in | {name}</title><style>body{{margin:0;font:16px sans-serif;color:#213}}
    header{{background:#5b2a86;color:#fff;padding:20px 32px;font:bold 26px sans-serif}}
    svg{{vertical-align:middle;margin-right:12px}}
    main{{display:flex;flex-wrap:wrap;gap:48px;max-width:960px;margin:56px auto;padding:0 16px}}
    form,aside{{flex:1 1 280px;padding:28px;border-radius:10px}}form{{border:1px solid #aaa}}
    aside{{background:#bfe8dc}}input{{display:block;width:90%;height:36px;margin:6px 0 18px}}
    button{{background:#5b2a86;color:#fff;border:0;width:150px;height:46px;font-size:17px}}
    footer{{background:#213;color:#fff;padding:48px;margin-top:400px}}</style>
    <header><svg width=44 height=44>{sign}</svg>{name}</header>
    <main><form><h1>Sign in</h1><label>Member number<input></label>
    <label>Password<input type=password></label><button>Continue</button></form>
    <aside><h2>Watch out for callers</h2><p>Nobody who works here will ring to ask for a code.
    <h2>Travel money</h2><p>Order euros by noon, and collect them the next morning.</aside></main>
    <footer>© 2026 {name}. All rights reserved.</footer>"""


def photograph(browser, html, width=1280, height=1000, density=1):
    size = {"width": width, "height": height}
    with browser.new_context(viewport=size, device_scale_factor=density) as context:
        page = context.new_page()
        page.set_content(html)
        return page.screenshot()


def saved(image, format_="PNG", **options):
    written = io.BytesIO()
    image.save(written, format_, **options)
    return written.getvalue()


def in_browser_window(png, bars=88):
    """Under a row of tabs and an address field."""
    page = Image.open(io.BytesIO(png))
    window = Image.new("RGB", (page.width, page.height + bars), "#dee1e6")
    draw = ImageDraw.Draw(window)
    draw.rounded_rectangle((12, 8, 250, 50), 8, "white")
    draw.rectangle((0, 42, page.width, bars - 2), "white")
    draw.rounded_rectangle((120, 49, page.width - 110, 79), 15, "#f1f3f4")
    draw.text((150, 56), "secure-members.test/login", "#333", font_size=14)
    window.paste(page, (0, bars))
    return saved(window)
