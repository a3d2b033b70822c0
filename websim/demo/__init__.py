"""A small made-up crawl: five sites with a design each, and four topics that run across them."""

import html
import io
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path
from string import Template

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

QUERY = "https://harbour-ledger.example/spring-tides-flood-quay"
_CRAWLED = datetime(2025, 3, 14, 9, tzinfo=UTC)
_TEASERS = 2  # links count towards a page's text, and these articles are short
_CLOSED = """\
Signal Hill has shut its doors once more, after a summer storm tore two shutters from the dome.
Engineers say that no visitor may climb the stairs before new steel is fitted, next spring.
Until then, members of the astronomy club will set up their instruments on the green every Friday.
"""
_HTML = "text/html; charset=utf-8"


@dataclass(frozen=True)
class _Article:
    site: str
    path: str
    title: str
    text: str
    section: str = ""
    picture: str = ""

    @property
    def url(self) -> str:
        return f"https://{self.site}.example/{self.path}"


@dataclass(frozen=True)
class _Response:
    url: str
    captured_at: datetime
    content_type: str
    body: str
    status: str = "200 OK"
    headers: tuple[tuple[str, str], ...] = ()


def write_crawl(path: Path) -> None:
    """Write the crawl as a gzipped WARC."""
    _write(path, _responses())


def write_later_crawl(path: Path) -> None:
    """Write a crawl of two of the sites half a year on, which has every kind of change."""
    _write(path, _later_responses())


def _write(path: Path, responses: Iterator[_Response]) -> None:
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for each in responses:
            headers = [("Content-Type", each.content_type), *each.headers]
            record = writer.create_warc_record(
                each.url,
                "response",
                payload=io.BytesIO(each.body.encode()),
                length=len(each.body.encode()),
                http_headers=StatusAndHeaders(each.status, headers, "HTTP/1.1"),
                warc_headers_dict={"WARC-Date": f"{each.captured_at:%Y-%m-%dT%H:%M:%SZ}"},
            )
            writer.write_record(record)


def write_suspect(path: Path) -> None:
    """Write a page that imitates the bank's sign-in page, with other words and a shifted colour."""
    original = next(article for article in _articles() if article.path == "sign-in")
    lure = "Your account is on hold. Sign in now to check your balance and move your money."
    style = _read("sites", f"{original.site}.css").replace("#07575b", "#0a5d63")
    page = _page(replace(original, text=lure), original.site, f"<style>{style}</style>")
    path.write_text(page, encoding="utf-8")


def _responses() -> Iterator[_Response]:
    articles = _articles()
    link = '<link rel="stylesheet" href="/style.css">'
    for site in dict.fromkeys(article.site for article in articles):
        style = _read("sites", f"{site}.css")
        yield _Response(f"https://{site}.example/style.css", _CRAWLED, "text/css", style)
    for article in articles:
        yield _Response(article.url, _CRAWLED, _HTML, _page(article, article.site, link))

    # One URL has earlier captures: it was shorter, and before that it had another design.
    guide = next(article for article in articles if article.path == "read-a-tide-table")
    draft = replace(guide, text=guide.text.splitlines()[0])
    old_style = f"<style>{_read('sites', 'field-notes.css')}</style>"
    old_page = _page(draft, "field-notes", old_style).replace("Field Notes", "Workbench")
    yield _Response(guide.url, _CRAWLED - timedelta(days=730), _HTML, old_page)
    yield _Response(
        guide.url, _CRAWLED - timedelta(days=365), _HTML, _page(draft, guide.site, link)
    )


def _later_responses() -> Iterator[_Response]:
    now = _CRAWLED + timedelta(days=185)
    old = {article.path: article for article in _articles()}

    def page(article: _Article, design: str = "") -> _Response:
        design = design or article.site
        body = _page(article, design, f"<style>{_read('sites', f'{design}.css')}</style>")
        body = body.replace("9 March 2023", "15 September 2025").replace("Field Notes", "Workbench")
        return _Response(article.url, now, _HTML, body)

    flood, hives = old["spring-tides-flood-quay"], old["hives-on-the-library-roof"]
    yield page(replace(flood, text=flood.text.replace("half a metre", "nearly a metre")))
    yield replace(page(hives), url=(moved := hives.url.replace(hives.path, "town/library-bees")))
    yield _Response(hives.url, now, _HTML, "", "301 Moved Permanently", (("Location", moved),))
    yield _Response(old["bakery-returns-to-sourdough"].url, now, _HTML, "", "404 Not Found")
    yield page(replace(old["observatory-reopens"], title="The observatory closes", text=_CLOSED))
    gauge = page(old["new-tide-gauge"])
    yield from (gauge, replace(gauge, url=f"{gauge.url}?utm_source=newsletter"))
    for article in old.values():
        if article.site == "workbench":
            yield page(article, "field-notes" if article.path == "dough-hydration" else "")


def _page(article: _Article, design: str, style: str) -> str:
    siblings = [other for other in _articles() if other.site == article.site]
    place = [other.path for other in siblings].index(article.path)
    teasers = [*siblings[place + 1 :], *siblings[:place]][:_TEASERS]
    title = html.escape(article.title)
    body = Template(_read("sites", f"{design}.html")).substitute(
        title=title,
        section=article.section,
        date="9 March 2023",
        picture=_read("pictures", f"{article.picture}.svg") if article.picture else "",
        paragraphs="".join(f"<p>{html.escape(line)}</p>" for line in article.text.splitlines()),
        links="".join(
            f'<li><a href="/{other.path}">{html.escape(other.title)}</a></li>' for other in teasers
        ),
    )
    head = f'<meta charset="utf-8"><title>{title}</title>{style}'
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}</body></html>\n'


def _articles() -> list[_Article]:
    return [_Article(**entry) for entry in tomllib.loads(_read("articles.toml"))["article"]]


def _read(*names: str) -> str:
    return files(__name__).joinpath(*names).read_text(encoding="utf-8")
