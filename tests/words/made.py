from html import escape

import websim

SITE = "https://site.example/"
FILLER = (
    "The ferry leaves the north quay at seven, and returns before dusk in all seasons. "
    "Passengers may bring bicycles, although space on deck is short during summer weekends."
)


def page(name, text="", language="en", title=None, html="", site=SITE, **more):
    markup = f"<html lang={language}><title>{escape(title or name)}</title><p>{escape(text)}</p>"
    return websim.Html(markup + html, url=site + name, **more)


def index_of(folder, pages, shards=None, **arguments):
    index = websim.Index.open(folder / "index", create=True, shards=shards)
    assert not index.add(pages, render=False, **arguments).failed
    return index


def names(hits):
    return [hit.url.rpartition("/")[2] for hit in hits]


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.marks]
