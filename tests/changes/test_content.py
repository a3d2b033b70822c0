"""What counts as a change of a page, and what is noise."""

import pytest

import websim
from tests.changes.pages import MARCH, chart, crawled, page
from tests.sources.samples import write

JOBS = "<ul><li><a href=/jobs/1>Warden, full time</a><li><a href=/jobs/2>Launch driver</a>{}</ul>"
TEASERS = (
    "<b>More news</b><br><a href=/{0}>{0} return to the sandbank</a><br><a href=/b>Regatta</a>"
)
# The place in the page, its markup with a gap, what fills the gap each time, and the reason.
CASES = {
    "price": ("own", "<div style=font-size:28px>{}</div>", "€49.00", "€64.00", "numbers"),
    "sign": ("own", "<p>The pond froze at {} degrees.", "-4", "4", "numbers"),
    "stock": ("own", "<div>{}</div>", "In stock", "Sold out", "words"),
    "unit": ("own", "<p>The beacon draws 5 {}", "mW", "MW", "words"),
    "hours": ("own", "<p>Mon to Fri {}", "9:00 - 17:00", "10:00 - 16:00", "dates"),
    "meeting": ("own", "<p><time>{} 2025</time>", "14 November", "5 December", "dates"),
    "past-day": ("own", "<p><time>{} 2019</time>", "14 November", "5 December", "dates"),
    "release": ("own", "<p>Published: {} 2026", "3 May", "9 June", "dates"),
    "promise": ("own", "<p>Results will be published on {} 2025.", "3 May", "9 June", "dates"),
    "statistic": ("own", "<p>The museum had {} visits last year.", "900", "1,200", "numbers"),
    "table": (
        "own",
        "<table><tr><td>Visits<td>{}<tr><td>Boats<td>9</table>",
        "90",
        "120",
        "numbers",
    ),
    "author": ("own", "<p>{} · Updated 3 March 2025", "Ann Reed", "Bob Marsh", "words"),
    "vacancy": ("own", JOBS, "", "<li><a href=/jobs/3>Dredger</a>", "words, links"),
    "operator": ("own", "<pre>if depth {} 3:\n    sail()</pre>", "&gt;", "&gt;=", "code"),
    "indent": ("own", "<pre>if deep:\n    go()\n{}stop()</pre>", "", "    ", "code"),
    "payment": ("own", "<p><a href=//{}.example/>Pay</a> today.", "bank", "thief", "links"),
    "scheme": ("own", "<p><a href={}://bank.example/>Pay</a> today.", "https", "http", "links"),
    "phone": ("own", "<p><a href=tel:{}>Call us</a>", "111", "222", "links"),
    "form": ("own", "<form action=/{}><button>Send</button></form>", "a", "b", "links"),
    "swap": ("own", "<p><a href=/{0[0]}>Get</a> or <a href=/{0[1]}>Get</a>", "ab", "ba", "links"),
    "button": ("own", "<input type=submit value='{}'>", "Book", "Join the queue", "words"),
    "choice": ("own", "<select><option>Small<option>{}</select>", "Large", "Huge", "words"),
    "answer": ("own", "<details><summary>Dogs?</summary>{}</details>", "Yes", "No", "words"),
    "tab": ("own", "<div role=tabpanel hidden>Draught {} m</div>", "2", "3", "numbers"),
    "drawing": (
        "own",
        "<svg width=90 height=90><rect width=9 height={} /></svg>",
        9,
        60,
        "pictures",
    ),
    "film": ("own", "<iframe src=//films.example/watch?v={}></iframe>", "a1", "b2", "pictures"),
    "column": (
        "own",
        "<table><tr><th>Day<th>Open<th>Shut<tr><td>Mon{}</table>",
        "<td>x<td>",
        "<td><td>x",
        "words",
    ),
    "folded-link": (
        "own",
        "<details><summary>Fees</summary><a href=//{}.example/>Pay</a></details>",
        "a",
        "b",
        "links",
    ),
    "read-more": (
        "own",
        "<p style=display:none>A berth for the winter costs €{}.",
        49,
        64,
        "numbers",
    ),
    "video": ("own", "<video><source src=/{}.mp4></video>", "a", "b", "links"),
    "disabled": ("own", "<button {}>Book</button>", "", "disabled", "words"),
    "struck": ("own", "<p>The regatta is <{0}>on Sunday</{0}>.", "b", "del", "words"),
    "pass": ("own", "<ul><li>{} visits</ul>", 10, 8, "numbers"),
    "quota": ("own", "<ul><li>{} page views</ul>", "100,000", "50,000", "numbers"),
    "built": ("own", "<p>Built in {}", 1990, 1975, "numbers"),
    "reviewer": ("own", "<p>Reviewed by {}, 3 March 2024", "Ann Reed", "Bob Marsh", "words"),
    "tomorrow": ("own", "<p>11 March 2025, {}", "19:00", "17:30", "dates"),
    "plan": (
        "own",
        "<div class='plan popular'><p>€{}<p><a href=/join>Join</a></div>",
        49,
        64,
        "numbers",
    ),
    "job-advert": (
        "own",
        "<ul><li class=job-advert><a href=/j/1>Warden</a>{}</ul>",
        "",
        "<li class=job-advert><a href=/j/2>Driver</a>",
        "words, links",
    ),
    "tiers": (
        "side",
        "<p>Adults €{} <a href=/buy>Buy ticket</a><p>Children €9 <a href=/buy>Buy ticket</a>",
        49,
        64,
        "numbers",
    ),
    "venue": (
        "side",
        "<p><a href=/v/{0}>{0} Hall</a><p><a href=/club>The club</a>",
        "Town",
        "Corn",
        "words, links",
    ),
    "facts": ("side", "<p>Where: {}", "Town hall", "Boat shed", "words"),
    "tickets": ("side", "<a href=//{}.example/>Buy tickets</a>", "box", "tout", "links"),
    "stamp": ("own", "<p>Last updated {} 2025", "3 March", "8 September", None),
    "today": ("own", "<p>{}", "Monday, 10 March 2025", "Wednesday, 10 September 2025", None),
    "stand": ("own", "<p>Zuletzt geändert am {}.2025 um 09:12 Uhr", "03.03", "08.09", None),
    "marked": ("own", "<p class=published>{} 2025", "3 March", "8 May", None),
    "views": ("own", "<p>Ann Reed · {} views", "980", "1.2k", None),
    "ago": ("own", "<p>Ann commented {} ago", "3 days", "6 months", None),
    "term": ("own", "<dl><dt>Last updated<dd>{} 2025</dl>", "3 March", "8 May", None),
    "timer": ("own", "<p>Page generated in {} seconds.", "0.04", "0.11", None),
    "session": (
        "own",
        "<p><a href=/a?sid={0}{0}&utm_source={0}>Apply</a> now.",
        "a1" * 8,
        "b2" * 8,
        None,
    ),
    "spelling": ("own", "<p><a href={}>Apply</a> now.", "/a/", "//www.spelling.example/a", None),
    "capitals": ("own", "<h2>{}</h2><p>Ask the warden.", "How to apply", "HOW TO APPLY", None),
    "teasers": ("side", TEASERS, "Seals", "Terns", None),
    "related": ("own", f"<div class=related>{TEASERS}</div>", "Seals", "Terns", None),
    "advert": ("own", "<div class=ad><a href=//{0}.example/>Buy {0}</a></div>", "tea", "rum", None),
    "footer": ("footer", "{}", "7", "9", None),
}


@pytest.fixture(scope="module", params=[True, False], ids=["rendered", "unrendered"])
def changes(request, tmp_path_factory):
    """Each page is alone on its site."""
    old, new = (
        {
            f"https://{name}.example/p": page(**{place: markup.format(fillings[side])})
            for name, (place, markup, *fillings, _) in CASES.items()
        }
        for side in (0, 1)
    )
    with crawled(tmp_path_factory.mktemp("lone") / "i", old, new, render=request.param) as index:
        yield index.changes(MARCH)


def test_all_own_content_counts_and_noise_does_not(changes):
    found = {row.site.removesuffix(".example"): (row.change, row.reason) for row in changes}
    assert found == {
        name: ("edited" if reason else "unchanged", reason) for name, (*_, reason) in CASES.items()
    }


def test_a_row_quotes_what_changed(changes):
    rows = {row.site.removesuffix(".example"): row for row in changes}
    assert rows["price"].excerpt == "“€49.00” → “€64.00”"
    assert rows["payment"].excerpt == "link “https://bank.example/” → “https://thief.example/”"
    assert rows["footer"].frame == "the frame changed on 1 page: “7” → “9”"
    assert rows["price"].before_at == MARCH and rows["price"].after_at.month == 9


def test_noise_is_shown_and_not_counted(changes):
    found = changes.difference("https://views.example/p")
    differing = [(p.kind, p.text.strip(), p.ignored) for p in found.passages if p.kind != "same"]
    assert differing == [("removed", "980 views", True), ("added", "1.2k views", True)]
    assert (found.removed, found.added, found.after_regions) == (0, 0, [])


def test_the_regions_are_where_the_change_is_drawn(tmp_path):
    box = "<div style='position:absolute;left:700px;top:400px'>{}</div>"
    old, new = ({"https://a.example/": page(box.format(text))} for text in ("€49", "€64"))
    with crawled(tmp_path / "i", old, new) as index:
        changes = index.changes(MARCH)
    found = changes.difference("https://a.example/")
    for [(x, y, width, height)] in (found.before_regions, found.after_regions):
        assert x == 700 and 400 <= y < 410 and 20 < width < 50 and height < 30
    assert changes.html().count('<rect x="694') == 2


@pytest.mark.parametrize("render", [True, False])
def test_pictures_are_compared_by_their_bytes_and_then_by_their_pixels(tmp_path, render):
    far = "<div style=height:1500px></div><img src={} width=300 height=150>"
    for side, bars, name, level in (("old", [40, 90], "plan", 1), ("new", [40, 91], "plan.5f", 9)):
        files = {
            "redrawn.html": page(far.format("sales.png")),
            "renamed.html": page(far.format(f"{name}.png"), title="Plan"),
            "saved-again.html": page("<img src=a.png>", title="Tides"),
            "sales.png": chart(bars),
            f"{name}.png": chart([10, 20]),
            "a.png": chart([40, 90], compress_level=level),
        }
        write(tmp_path / side, files)
    assert (tmp_path / "old/a.png").read_bytes() != files["a.png"]
    rows = websim.changes(tmp_path / "old", tmp_path / "new", render=render)
    assert [(row.change, row.reason) for row in rows] == [
        ("edited", "pictures"),
        ("unchanged", None),
        ("unchanged", None) if render else ("edited", "pictures"),
    ]


def test_a_picture_replaced_in_an_unrendered_folder_makes_a_capture(tmp_path):
    write(tmp_path / "site", {"a.html": page("<img src=a.png>"), "a.png": chart([40])})
    with websim.Index.open(tmp_path / "i", create=True) as index:
        index.add(tmp_path / "site", render=False)
        assert index.add(tmp_path / "site", render=False).unchanged == 1
        (tmp_path / "site/a.png").write_bytes(chart([90]))
        index.add(tmp_path / "site", render=False)
        assert [each.reason for each in index.history(tmp_path / "site/a.html")] == [
            None,
            "pictures",
        ]


def site(notice, stock):
    """Its notice and its stock are in boxes that no tag or name gives away."""
    return {
        f"https://shop.example/{number}": f"""<title>Boat {number}</title><div>{notice}</div>
        <div><h1>Boat {number}</h1><p>Boat {number} is built of {wood}, and takes {number} people.
        She was last painted in the spring, and her {wood} mast comes down for the bridge.</p></div>
        <div>{stock.get(number, "In stock")}</div>""".encode()
        for number, wood in enumerate(["oak", "ash", "elm", "pine", "teak", "larch", "fir"], 2)
    }


def test_a_change_of_the_frame_is_reported_once_and_one_page_s_is_its_own(tmp_path, cli):
    old, new = (
        site("Open on Sundays<br>7 views", {}),
        site("Closed on Sundays<br>9 views", {4: "Sold out"}),
    )
    with crawled(tmp_path / "i", old, new, render=False) as index:
        changes = index.changes(MARCH)
        assert index.history("https://shop.example/2")[-1].change == "unchanged"
    assert [(row.title, row.excerpt) for row in changes if row.change != "unchanged"] == [
        ("Boat 4", "“In stock” → “Sold out”")
    ]
    assert [(frame.site, frame.pages) for frame in changes.frames] == [("shop.example", 7)]
    ran = cli("changes", "--from", "2025-03", "-i", tmp_path / "i", "--format", "jsonl")
    assert (
        ran.out.count("Closed") == ran.err.count("Closed") == changes.html().count("“Closed”") == 1
    )


def test_most_pages_selling_out_is_no_change_of_the_frame(tmp_path):
    old, new = site("Open", {}), site("Open", dict.fromkeys(range(2, 8), "Sold out"))
    with crawled(tmp_path / "i", old, new, render=False) as index:
        assert [row.excerpt for row in index.changes(MARCH)] == ["“In stock” → “Sold out”"] * 6 + [
            None
        ]


def test_a_list_of_stories_is_the_content_of_a_front_page(tmp_path):
    story = "<li><h2><a href=/{0}>{0} return to the sandbank</a></h2><p>They were seen on Monday."
    old, new = (
        {
            "https://a.example/": page(
                f"<ul class=trending>{''.join(map(story.format, names))}</ul>", prose=""
            )
        }
        for names in (["Seals", "Terns", "Geese"], ["Otters", "Seals", "Terns"])
    )
    with crawled(tmp_path / "i", old, new, render=False) as index:
        assert index.changes(MARCH)[0].reason == "words, links"
