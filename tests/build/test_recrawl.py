"""Which captures of a later crawl go through the browser."""

import websim
from tests.sources.samples import page, response, write
from websim.indexer.rendering.renderer import Renderer

WORDS = "A kite flies because the wind presses on its sail. " * 5


def crawl(folder, year, colors):
    """Each site's pages share a stylesheet, which the browser asks for only once."""
    records = []
    for site, color in colors.items():
        sheet = f"body {{ background: {color} }}".encode()
        records.append(response(f"http://{site}/s.css", sheet, "text/css", date=year))
        for number in range(4):
            body = page(f"{WORDS} {number}", "<link rel=stylesheet href=s.css>")
            records.append(response(f"http://{site}/{number}", body, date=year))
    return write(folder, {f"{year}.warc": b"".join(records)}) / f"{year}.warc"


def test_only_pages_whose_resources_changed_are_rendered_again(tmp_path, monkeypatch):
    rendered, submit = [], Renderer.submit
    with websim.Index.open(tmp_path / "index", create=True, tabs=1) as index:
        index.add(crawl(tmp_path, "2021", {"same.test": "#fdd", "new.test": "#ddf"}))
        monkeypatch.setattr(
            Renderer, "submit", lambda self, c: rendered.append(c.url) or submit(self, c)
        )
        later = crawl(tmp_path, "2022", {"same.test": "#fdd", "new.test": "#080"})
        assert index.add(later, meta={"crawl": "later"}).added == 8
        assert rendered == [f"http://new.test/{number}" for number in range(4)]
        same = index.get("http://same.test/3")
        assert (same.captured_at.year, same.meta, same.source) == (
            2022,
            {"crawl": "later"},
            str(later),
        )
        assert index.history("http://same.test/3")[1].vis_sim > 0.999
        assert index.history("http://new.test/3")[1].vis_sim < 0.95
        assert index.check() == []
