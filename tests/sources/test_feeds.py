import gzip
import itertools
import json
import sys
import tracemalloc
from datetime import UTC, datetime

import pyarrow
import pyarrow.parquet
import pytest
import zstandard

import websim
from tests.sources.samples import Read, page, write
from websim.core.errors import SourceError
from websim.core.settings import MIB, Limits
from websim.indexer.sources.reading import read_sources

A, B = "https://a.test/", "https://b.test/x?y=1"
ONE, TWO = page("één", "<meta charset=koi8-r>"), page("two\u2028lines")
ROWS = [{"url": A, "html": ONE.decode()}, {"url": B, "html": TWO.decode()}]
NOON = datetime(2020, 1, 1, 12, tzinfo=UTC)


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def feed(folder, data, name="x.jsonl"):
    return write(folder, {name: data if isinstance(data, bytes) else lines(data)}) / name


def parquet(folder, rows, **options):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "x.parquet", **options)
    return folder / "x.parquet"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("x.jsonl", ROWS),
        ("x.jl.gz", gzip.compress(lines(ROWS))),
        ("x.ndjson.zst", zstandard.compress(lines(ROWS[:1])) + zstandard.compress(lines(ROWS[1:]))),
        ("no-suffix", b"\xef\xbb\xbf" + lines(ROWS).replace(b"\n", b"\r\n\r\n").rstrip()),
        ("array.json", b"[\r" + lines(ROWS).replace(b"\n", b",\r") + b"]"),
        ("wide.jsonl", lines(ROWS).decode().encode("utf-16")),
        ("cased.jsonl", [{"URL": row["url"], "Html": row["html"]} for row in ROWS]),
        ("loader.jsonl", [{name: [value] for name, value in row.items()} for row in ROWS]),
        ("late.jsonl", [{"text": "x" * 99_999, "price": float("nan")} | row for row in ROWS]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_line_is_a_page(tmp_path, name, data):
    read = Read(feed(tmp_path, data, name))
    assert (read.urls, read.bodies, read.problems) == ([A, B], [ONE, TWO], [])


def test_each_row_of_parquet_is_a_page(tmp_path):
    rows = [{"Url": r["url"], "HTML": r["html"].encode(), "timestamp": NOON} for r in ROWS]
    rows.insert(1, {"Url": "https://c.test/"})
    read = Read(parquet(tmp_path, rows, row_group_size=1))
    assert (read.urls, read.bodies) == ([A, B], [ONE, TWO])
    assert read.captures[0].captured_at == 1_577_880_000_000_000
    assert "x.parquet, row 2: its html is missing" in read.problems[0].detail


@pytest.mark.parametrize(
    "said",
    [
        *("2020-01-01T13:00:00+01:00", "2020-01-01 12:00:00", "Wed, 01 Jan 2020 12:00:00 GMT"),
        *(20200101120000, "202001011200", 1577880000, 1577880000.0, "1577880000"),
        *(1577880000000, 1577880000000.0, 1577880000000000000),
    ],
)
def test_a_column_may_give_the_capture_time(tmp_path, said):
    [capture] = Read(feed(tmp_path, [ROWS[0] | {"Captured_At": said}])).captures
    assert (capture.captured_at, capture.undated) == (1_577_880_000_000_000, False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"url": "https://c.test/", "html": "<p>cut\n', "no whole JSON object"),
        (b"[" * 9_999 + b"\n", "no whole JSON object"),
        (b'{"url": "https://c.test/", "html": "<p>\xe9"}\n', "not in UTF-8"),
        (lines([{"url": "file:///etc/a", "html": "<p>x"}]), "url is missing or no web address"),
        (lines([{"url": "https://c.test/", "html": None}]), "html is missing"),
        (lines([ROWS[0] | {"timestamp": "01/02/2020"}]), "time '01/02/2020' is neither"),
        (lines([{"url": "https://c.test/", "html": "x" * 3 * MIB}]), "raise the limit page_bytes"),
    ],
    ids=range(7),
)
def test_a_bad_row_is_reported_and_the_rest_is_read(tmp_path, line, message):
    data = lines(ROWS[:1]) + line + lines(ROWS[1:])
    read = Read(feed(tmp_path, data), limits=Limits(page_bytes=999))
    [problem] = read.problems
    assert read.urls == [A, B]
    assert "x.jsonl, line 2: " in problem.detail and message in problem.detail


def test_a_feed_that_is_cut_short_gives_the_rows_before_the_cut(tmp_path):
    data = gzip.compress(lines(ROWS[:1])) + gzip.compress(lines(ROWS[1:]))[:30]
    read = Read(feed(tmp_path, data, "x.jsonl.gz"))
    assert (read.urls, read.reasons) == ([A], ["unreadable"])


def test_a_feed_without_pages_is_refused_with_the_cause(tmp_path, monkeypatch):
    with pytest.raises(SourceError, match="JSON Lines with url and html"):
        Read(feed(tmp_path, [{"url": A, "body": "<p>x"}]))
    with pytest.raises(SourceError, match="needs the columns url and html, and has 'url', 'body'"):
        Read(parquet(tmp_path, [{"url": A, "body": "<p>x"}]))
    with pytest.raises(SourceError, match="cannot be read"):
        Read(feed(tmp_path, parquet(tmp_path, ROWS).read_bytes()[:-9], "cut.parquet"))
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(SourceError, match=r"websim\[parquet\]"):
        Read(tmp_path / "x.parquet")


def test_json_lines_of_urls_are_a_list_to_fetch(tmp_path, serve):
    assert Read(feed(tmp_path, [serve({"/": ONE}).url])).bodies == [ONE]


def test_a_folder_gives_its_feeds_but_not_its_other_json(tmp_path):
    embed = [{"url": "https://c.test/", "html": "<p>c"}]
    write(tmp_path, {"embed": lines(embed), "data.jsonl": b"{}", "a.jl": lines(ROWS[:1])})
    parquet(tmp_path, ROWS[1:])
    read = Read(tmp_path)
    assert (read.urls, read.problems, read.reading.total) == ([A, B], [], 2)
    assert Read(tmp_path, include=("b.test",)).urls == [B]


def test_a_second_run_finds_the_pages_unchanged(tmp_path):
    words = "A page with enough words to count as content. " * 20
    rows = [{"url": url, "html": page(f"{n} {words}").decode()} for n, url in enumerate([A, B, A])]
    path = feed(tmp_path, rows)
    read = Read(path)
    assert (read.bodies, read.reasons) == ([r["html"].encode() for r in rows[1:]], ["duplicate"])
    with websim.Index.open(tmp_path / "index", create=True) as index:
        first, second = (index.add(path, no_render=True) for _ in range(2))
    assert (first.added, second.added, second.updated, second.unchanged) == (2, 0, 0, 2)


def test_rows_are_not_held_in_memory(tmp_path):
    html = page("words " * 10_000).decode()
    path = feed(tmp_path, [{"url": f"{A}{n}", "html": html} for n in range(100)])
    with read_sources([path]) as reading:
        tracemalloc.start()
        count = sum(1 for _ in itertools.islice(reading, 99))
        held = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert count == 99 and held < path.stat().st_size / 2
