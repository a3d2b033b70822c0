"""Synthetic short pages: placeholders, and pages of other kinds that resemble them.

All kinds get the same designs and URLs, so that their words have to tell them apart.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import lxml.html

from benchmarks.corpora import html_of, labels

NOTICES = Path(__file__).with_name("placeholders.txt")
_LINKS = ("Insurance", "Cheap Flights", "Web Hosting", "Credit Cards", "Online Degrees", "Hotels")
_DESIGNS = (
    "<h1>{heading}</h1>{body}",
    "<h1>{heading}</h1>{body}",
    "<div class=wrapper><h2>{heading}</h2>{body}</div>",
    "<header><b>{host}</b></header><main><h1>{heading}</h1>{body}</main>"
    "<footer>© 2024 {host} <a href=/privacy>Privacy Policy</a></footer>",
    "<center><font size=6>{heading}</font>{body}<hr><i>{host}</i></center>",
    "<div id=page><div class=box><h1>{host}</h1><h3>{heading}</h3>{body}"
    "<form><input placeholder=Email><button>OK</button></form></div></div>",
    "<div class=banner><b>{heading}</b></div>{body}<h1>{host}</h1><ul>"
    + "".join(f"<li><a href=/s>{link}</a>" for link in _LINKS)
    + "</ul><a href=/legal>Legal</a>",
    "<div class=container><div class=header><img width=90 height=90><span>{heading}</span></div>"
    "<div class=content>{body}</div></div>",
    "<nav><a href=/>Home</a> <a href=/about>About</a> <a href=/contact>Contact</a></nav>"
    "<section><h1>{heading}</h1>{body}</section>",
)
_PAGER = "<div><a href=/a>Previous</a> | <a href=/b>Up</a> | <a href=/c>Next</a></div>"
_TITLES = ("{heading}", "{heading}", "{heading}", "{host}", "{host} - {heading}", "")
_PATHS = ("", "", "", "index.html", "news/2019/a-story-of-the-day", "shop/item?id=4411", "about")
_SYLLABLES = ("ka", "lo", "mir", "nex", "or", "pel", "qui", "ra", "sto", "tur", "vin", "zed")
_PAGES_OF_A_NOTICE = 4
_IN_SITE_ONE_IN = 3


@dataclass(frozen=True)
class Notice:
    kind: str
    heading: str
    paragraphs: Sequence[str]


@dataclass(frozen=True)
class ShortPage:
    kind: str
    url: str
    html: str


def written_pages(data: Path) -> Iterator[list[ShortPage]]:
    """For each notice, its pages in plain designs. Some are also set inside a real site."""
    notices = list(_notices())
    sections = [notice for notice in notices if notice.kind == "sections"]
    sites = (
        html
        for row in labels(data, "wcxb")
        if row["split"] == "train" and b"<main" in (html := html_of(data / "wcxb" / row["file"]))
    )
    for number, notice in enumerate(each for each in notices if each.kind != "sections"):
        chance = random.Random(notice.heading)
        pages = [_page(notice, chance, sections) for _ in range(_PAGES_OF_A_NOTICE)]
        if number % _IN_SITE_ONE_IN == 0:
            pages.append(_page(notice, chance, sections, next(sites)))
        yield pages


def _notices() -> Iterator[Notice]:
    kind = ""
    for line in NOTICES.read_text("utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            heading, *paragraphs = line.split(" | ")
            yield Notice(kind, heading, paragraphs)


def _page(
    notice: Notice, chance: random.Random, sections: Sequence[Notice], site: bytes = b""
) -> ShortPage:
    name, host = ("".join(chance.sample(_SYLLABLES, 3)) for _ in range(2))
    heading, body = escape(notice.heading), _body(notice, chance, sections)
    if notice.kind == "documentation" and chance.random() < 0.5:
        body += _PAGER
    if site:
        html = _in_site(site, heading, body)
    else:
        design = f"<title>{chance.choice(_TITLES)}</title>{chance.choice(_DESIGNS)}"
        html = design.format(host=f"{host}.example", heading=heading, body=body)
    url = f"https://{host}.example/{chance.choice(_PATHS)}"
    return ShortPage(notice.kind, url, html.replace("{name}", name))


def _body(notice: Notice, chance: random.Random, sections: Sequence[Notice]) -> str:
    tag, pieces = chance.choice(("p", "p", "p", "li", "div")), []
    for text in map(escape, notice.paragraphs):
        if text == "+":
            head = chance.choice(("h2", "h3", "div"))
            for section in chance.sample(sections, chance.choice((0, 2, 4, 6, 9))):
                pieces += [f"<{head}>{section.heading}</{head}>", _body(section, chance, ())]
        elif text.startswith("$ "):
            pieces.append("<pre>{}</pre>".format(text[2:].replace(" /", "\n/")))
        else:
            marked = chance.choice((r"\g<0>", r"<a href=/x>\g<0></a>", r"<code>\g<0></code>"))
            pieces.append(f"<{tag}>{re.sub(r'[a-z]{10,}', marked, text)}</{tag}>")
    return "".join(pieces)


def _in_site(html: bytes, heading: str, body: str) -> str:
    document = lxml.html.fromstring(html, parser=lxml.html.HTMLParser(encoding="utf-8"))
    document.body.attrib.clear()
    for own in document.xpath("//h1 | //article | //main/*"):
        own.drop_tree()
    content = lxml.html.fromstring(f"<div><h1>{heading}</h1>{body}</div>")
    for title in document.xpath("//title"):
        title.text = content[0].text
    [*document.xpath("//main"), document.body][0].append(content)
    return str(lxml.html.tostring(document, encoding="unicode", doctype="<!doctype html>"))
