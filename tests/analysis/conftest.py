import pytest

from websim.indexer.derive import analyse

PARAGRAPHS = [
    "The harbour wall at the mouth of the river is to be raised by a metre before next winter, "
    "after two storms in one month sent water through the fish market and the lower streets.",
    "Engineers found that the oldest section, built of granite blocks on timber piles, has sunk "
    "by several centimetres. They plan to pin it to the bedrock and to add a curved parapet.",
    "Boat owners have asked that the slipway stay open during the work. The council says that it "
    "will, except on the few days when a crane must stand on the quay to lift the blocks.",
    "The cost will be shared between the town and the regional flood fund. Work is due to begin "
    "in April, once the spring tides have passed, and should take about seven months.",
]


@pytest.fixture(scope="session")
def article():
    """A made-up news page with one block of every class."""
    menu = "".join(f'<li><a href="/{n}">{n}</a></li>' for n in ("Home", "World", "Sport", "Arts"))
    related = "".join(
        f'<li><a href="/story/{i}">{headline}</a></li>'
        for i, headline in enumerate(
            (
                "Orchard growers expect their best apple harvest in a decade",
                "Night trains return to the northern line after a long pause",
                "Library opens a workshop for mending bicycles and radios",
            )
        )
    )
    body = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
    return f"""<!doctype html><html lang="en"><title>Harbour wall to be raised | Courier</title>
    <style>body{{margin:0;font:17px/1.5 Georgia,serif;color:#222}}
    nav{{background:#123;padding:14px 140px}} nav ul{{display:flex;gap:24px;margin:0;padding:0}}
    nav a{{color:#fff;text-decoration:none}} li{{list-style:none}}
    main{{display:flex;gap:50px;margin:30px 140px}} article{{width:680px}} aside{{width:270px}}
    .byline,footer{{font-size:13px;color:#777}} footer{{padding:30px 140px;background:#eee}}</style>
    <nav><ul>{menu}</ul></nav><main><article><h1>Harbour wall to be raised</h1>
    <div class="byline">By the news desk, <time>12 March 2024</time></div>{body}</article>
    <aside class="related"><ul>{related}</ul></aside></main>
    <footer>© 2024 Courier. All rights reserved.</footer>"""


@pytest.fixture(scope="session")
def analysed(render_html):
    return lambda html: analyse(render_html(html).model)
