"""Synthetic placeholder pages: parked domains, default pages, maintenance and soft errors.

Each notice is set in two plain designs, and in the header and footer of a real site.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import lxml.html

from benchmarks.corpora import html_of, labels
from websim.core.capture import Capture
from websim.indexer.sources.inputs import Html
from websim.indexer.sources.reading import read_page

NOTICES = Path(__file__).with_name("placeholders.txt")
_LINKS = ("Insurance", "Cheap Flights", "Web Hosting", "Credit Cards", "Online Degrees", "Hotels")
_DESIGNS = (
    "<title>{heading}</title><h1>{heading}</h1>{body}",
    "<title>{host}</title><style>body{{font:18px sans-serif;text-align:center;margin:9em}}</style>"
    "<div class=wrapper><h2>{heading}</h2>{body}</div>",
    "<title>{host} - {heading}</title><style>body{{font:15px arial;background:#eef}}</style>"
    "<header><b>{host}</b></header><main><h1>{heading}</h1>{body}</main>"
    "<footer>© 2024 {host} <a href=/privacy>Privacy Policy</a></footer>",
    "<title>{heading}</title><center><font size=6>{heading}</font>{body}<hr><i>{host}</i></center>",
    "<title>{host}</title><div id=page><div class=box><h1>{host}</h1><h3>{heading}</h3>{body}"
    "<form><input placeholder=Email><button>OK</button></form></div></div>",
    "<title>{host}</title><div class=banner><b>{heading}</b></div>{body}<h1>{host}</h1><ul>"
    + "".join(f"<li><a href=/s>{link}</a>" for link in _LINKS)
    + "</ul><a href=/legal>Legal</a>",
)
_PATHS = ("", "", "index.html", "news/2019/a-story-that-has-moved", "shop/item?id=4411", "about")


def placeholder_pages(data: Path) -> Iterator[tuple[str, str, Callable[[], Capture]]]:
    """Each page's group, its URL, and a function that reads it. A group shares one notice."""
    lines = NOTICES.read_text("utf-8").splitlines()
    notices = [line.split(" | ") for line in lines if line and not line.startswith("#")]
    sites = (
        html
        for row in labels(data, "wcxb")
        if row["split"] == "train" and b"<main" in (html := html_of(data / "wcxb" / row["file"]))
    )
    for number, (heading, *paragraphs) in enumerate(notices):
        host, body = f"site{number}.example", "".join(f"<p>{text}</p>" for text in paragraphs)
        pages = [
            _DESIGNS[(number + step) % len(_DESIGNS)].format(host=host, heading=heading, body=body)
            for step in (0, 3)
        ]
        if number % 2 == 0:
            pages.append(_in_site(next(sites), heading, body))
        for place, html in enumerate(pages):
            url = f"https://{host}/{_PATHS[(number // 2 + place) % len(_PATHS)]}#{place}"
            yield host, url, partial(read_page, Html(html, url=url))


def _in_site(html: bytes, heading: str, body: str) -> str:
    document = lxml.html.fromstring(html, parser=lxml.html.HTMLParser(encoding="utf-8"))
    document.body.attrib.clear()
    for own in document.xpath("//h1 | //article | //main/*"):
        own.drop_tree()
    for title in document.xpath("//title"):
        title.text = heading
    main = [*document.xpath("//main"), document.body][0]
    main.append(lxml.html.fromstring(f"<div><h1>{heading}</h1>{body}</div>"))
    return str(lxml.html.tostring(document, encoding="unicode", doctype="<!doctype html>"))
