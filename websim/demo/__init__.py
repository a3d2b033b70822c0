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


def write_crawl(path: Path) -> None:
    """Write the crawl as a gzipped WARC."""
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for url, moment, content_type, body in _responses():
            headers = StatusAndHeaders("200 OK", [("Content-Type", content_type)], "HTTP/1.1")
            record = writer.create_warc_record(
                url,
                "response",
                payload=io.BytesIO(body.encode()),
                length=len(body.encode()),
                http_headers=headers,
                warc_headers_dict={"WARC-Date": f"{moment:%Y-%m-%dT%H:%M:%SZ}"},
            )
            writer.write_record(record)


def write_suspect(path: Path) -> None:
    """Write a page that imitates the bank's sign-in page, with other words and a shifted colour."""
    original = next(article for article in _articles() if article.path == "sign-in")
    lure = "Your account is on hold. Sign in now to check your balance and move your money."
    style = _read("sites", f"{original.site}.css").replace("#07575b", "#0a5d63")
    page = _page(replace(original, text=lure), original.site, f"<style>{style}</style>")
    path.write_text(page, encoding="utf-8")


def _responses() -> Iterator[tuple[str, datetime, str, str]]:
    articles = _articles()
    link = '<link rel="stylesheet" href="/style.css">'
    for site in dict.fromkeys(article.site for article in articles):
        style = _read("sites", f"{site}.css")
        yield f"https://{site}.example/style.css", _CRAWLED, "text/css", style
    for article in articles:
        yield article.url, _CRAWLED, _HTML, _page(article, article.site, link)

    # One URL has a past: it was shorter, and before that it had another design.
    guide = next(article for article in articles if article.path == "read-a-tide-table")
    draft = replace(guide, text=guide.text.splitlines()[0])
    old_style = f"<style>{_read('sites', 'field-notes.css')}</style>"
    old_page = _page(draft, "field-notes", old_style).replace("Field Notes", "Workbench")
    yield guide.url, _CRAWLED - timedelta(days=730), _HTML, old_page
    yield guide.url, _CRAWLED - timedelta(days=365), _HTML, _page(draft, guide.site, link)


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
