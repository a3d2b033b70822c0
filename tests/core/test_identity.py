from datetime import UTC, datetime

import pytest

from websim.core.identity import from_micros, normal_url, page_id, site_of, to_micros


def test_spellings_of_one_url_have_one_normal_form():
    assert normal_url("HTTP://Example.ORG:80/a/../b#top") == "http://example.org/b"
    assert normal_url("https://bücher.example") == "https://xn--bcher-kva.example/"


def test_captures_of_one_url_have_different_ids():
    assert page_id("https://example.org/", 1) != page_id("https://example.org/", 2)


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://news.example.co.uk/a", "example.co.uk"),
        ("http://127.0.0.1:8000/", "127.0.0.1"),
        ("http://localhost/", "localhost"),
        ("file:///pages/a.html", None),
    ],
)
def test_a_site_is_the_registrable_domain(url, site):
    assert site_of(url) == site


def test_a_time_without_a_zone_is_utc():
    assert to_micros(datetime(1970, 1, 2)) == 86_400_000_000
    assert from_micros(86_400_000_000) == datetime(1970, 1, 2, tzinfo=UTC)
