"""An index of each released format, made from the demo's pages, with the answers that it gave.

For a new format: python -m tests.release.stored_index. Never make an existing one again.
"""

import hashlib
import json
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

import websim
from tests.templates.made_sites import shop
from websim.demo import write_crawl

FOLDER = Path(__file__).with_name("formats")
NOTE = "https://notes.example/tides"
WORDS = ("spring tides", "Baking with the sourdough", "café")
SETTINGS = ({}, {"vis_power": 0}, {"text_power": 0, "per_site": 1}, {"preset": "paper"})


def answers(index):
    """Everything here is read from the index, so no later model may change it."""
    records = sorted(index.export(all_captures=True), key=lambda record: record.id)
    urls = sorted({record.url for record in index.export()})
    return {
        "pages": [
            [r.id, r.url, r.title, r.site, r.captured_at.isoformat(), _digest(r.main_text.encode())]
            for r in records
        ],
        "screenshots": [_digest(index.screenshot(record.id)) for record in records],
        "history": [change.id for change in index.history(NOTE)],
        "failures": sorted([outcome.url, outcome.reason] for outcome in index.failures()),
        "words": {
            words: {hit.url: round(hit.score, 6) for hit in index.similar(text=words, k=3)}
            for words in WORDS
        },
        "scores": {
            f"{url} {number} {hit.url}": round(hit.score, 6)
            for url in urls[::4]
            for number, setting in enumerate(SETTINGS)
            for hit in index.similar(url, k=3, **setting)
        },
    }


def _digest(content):
    return hashlib.sha256(content).hexdigest()[:12]


def _make(folder):
    """Two shards, an earlier capture, a removed page, a skipped one, a file that is gone, and a
    site with a template."""
    write_crawl(folder / "crawl.warc.gz")
    with websim.Index.open(folder / "index", create=True, shards=2) as index:
        index.add(folder / "crawl.warc.gz", sample=10)
        for year, words in ((2023, "Neap tides are small."), (2024, "Spring tides are large.")):
            html = f"<title>Tides</title><h1>Tides</h1><p>{words} The moon pulls at the sea."
            index.add(websim.Html(html, url=NOTE, captured_at=datetime(year, 1, 1)))
        index.add(websim.Html("<title>Just a moment...</title>Wait", url="https://wall.example/"))
        index.remove(min(record.url for record in index.export()))
        index.add(shop(3))
        (saved := folder / "saved").mkdir()
        for name, words in (("gone", "Spring tides flood the quay."), ("kept", "Kites need wind.")):
            (saved / f"{name}.html").write_text(f"<h1>{words}</h1>")
        index.add(saved)
        (saved / "gone.html").unlink()
        index.add(saved)
        name = f"format-{index.info().format}"
        (FOLDER / f"{name}.json").write_text(json.dumps(answers(index), indent=0) + "\n")
    for lock in folder.glob("index/**/*lock*"):
        lock.unlink()
    shutil.make_archive(str(FOLDER / name), "zip", folder / "index")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        _make(Path(temporary))
