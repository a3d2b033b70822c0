"""What a build makes of the records in an archive that are no whole page."""

import pytest

import websim
from tests.sources.samples import page, redirect, request, response, write
from websim.core.identity import from_micros
from websim.indexer.store.store import Store

A, B, AD = "http://a.test/", "http://a.test/b", "http://ads.test/"
WORDS = "A kite flies because the wind presses on its sail. " * 5


@pytest.fixture
def crawl(tmp_path):
    records = [
        response(A, page(WORDS)[:-30], WARC_Truncated="length"),
        response(B, page(WORDS)),
        response(AD, page(WORDS)),
        request(AD, headers={"Sec-Fetch-Dest": "iframe"}),
        redirect(B, A, date="2021"),
        response(B, page("Not found"), status=404, date="2022"),
        response(B, b"Gone", "text/plain", status=410, date="2023"),
    ]
    return write(tmp_path, {"x.warc": b"".join(records)}) / "x.warc"


def test_frames_wait_for_their_option_and_the_fate_of_a_url_is_kept(tmp_path, crawl):
    with websim.Index.open(tmp_path / "index", create=True) as index:
        report = index.add(crawl)
        assert (report.added, report.skipped) == (2, {"frame": 1, "http_error": 1})
        assert report.flags["truncated"] == 1
        assert index.add(crawl, frames=True).added == 1
        assert [failure.reason for failure in index.failures()] == ["http_error"]
    with Store.open(tmp_path / "index") as store:
        kept = [
            (from_micros(p.captured_at).year, p.status, p.target)
            for p in store.reader().catalog.problems()
        ]
    assert kept == [(2021, 301, A), (2022, 404, None), (2023, 410, None)]
