"""Real files from other tools. warcio says which pages the archives hold."""

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.sources.samples import Read
from websim.core.capture import Request
from websim.core.identity import normal_url
from websim.indexer.sources.links import links_of

EXPLAINED = {
    "example-url-agnostic-revisit.warc.gz": "missing_original",
    "gzip_extra_sl.warc.gz": "no_pages",
    "post-test.warc.gz": "no_pages",
}
BY_BROWSER = {
    "jd.warc.gz": "https://www.jd.com/",
    "qq.warc.gz": "https://www.qq.com/",
    "weibo.warc.gz": "https://www.weibo.com/us",
}


def pages_by_warcio(path):
    with path.open("rb") as file:
        return {
            normal_url(record.rec_headers["WARC-Target-URI"])
            for record in ArchiveIterator(file, arc2warc=True)
            if record.rec_type == "response"
            and record.http_headers
            and record.http_headers.get_statuscode() == "200"
            and record.http_headers.get("Content-Type", "").startswith("text/html")
            and record.content_stream().read().strip()
        }


def test_every_sample_gives_its_pages_or_says_why_not(shared_data):
    patterns = ("*.warc*", "*.arc*", "*.wacz", "*.mhtml", "*.har")
    paths = [path for pattern in patterns for path in (shared_data / "formats").rglob(pattern)]
    assert len(paths) >= 34
    for path in paths:
        read = Read(path)
        if path.name in EXPLAINED:
            assert read.reasons == [EXPLAINED[path.name]]
            continue
        assert read.captures and "damaged" not in read.reasons, path
        if path.name in BY_BROWSER:
            assert read.urls == [BY_BROWSER[path.name]]
            assert pages_by_warcio(path) <= {each.url for each in read.captures + read.problems}
        elif "arc" in path.name.partition(".")[2]:
            assert set(read.urls) >= pages_by_warcio(path), path


@pytest.mark.parametrize(
    "name",
    [
        "aut/example.arc.gz",
        "har2warc/example.har",
        "mhtml-parser/github.node.mhtml",
        "mhtml2html/portfolio.mhtml",
        "py-wacz/example-iana.warc",
        "servo-warc-tests/qq.warc.gz",
    ],
)
def test_styled_samples_find_their_stylesheets(shared_data, name):
    found = [
        document.resources.fetch(Request(url))
        for document in Read(shared_data / "formats" / name).documents
        for url in links_of(document.html, document.address).stylesheets
    ]
    assert found and all(sheet and sheet.content_type.startswith("text/css") for sheet in found)
