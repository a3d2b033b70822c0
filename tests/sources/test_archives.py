import gzip
import io
import random
import zipfile
import zlib

import brotlicffi
import pytest
import zstandard
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.sources import samples
from tests.sources.samples import Read, by_record, page, record, redirect, response, write
from websim.core.capture import Request
from websim.core.errors import SourceError
from websim.indexer.sources.reading import read_page

A, B, CSS = "http://a.test/", "http://a.test/b", "http://a.test/s.css"
LATER = "2021-01-01T00:00:00Z"
NEW_YEAR_2020 = 1_577_836_800_000_000
CRAWL = [(A, page("a"), "text/html"), (B, page("b"), "text/html"), (CSS, b"p{}", "text/css")]
RECORDS = [response(*each) for each in CRAWL]
ARC = [b"filedesc://x.arc 0.0.0.0 20200101000000 text/plain 6\n1 0 x\n\n"]
ARC += [samples.arc(*each) for each in CRAWL]


def by_warcio(version):
    file = io.BytesIO()
    writer = WARCWriter(file, warc_version=version)
    for url, body, media in CRAWL:
        head = StatusAndHeaders("200 OK", [("Content-Type", media)], "HTTP/1.1")
        fields = {"warc_headers_dict": {"WARC-Date": samples.DATE}, "http_headers": head}
        made = writer.create_warc_record(url, "response", io.BytesIO(body), len(body), **fields)
        writer.write_record(made)
    return file.getvalue()


def in_blocks(data):
    return by_record(data[at : at + 37] for at in range(0, len(data), 37))


def archive(tmp_path, *records, **options):
    return Read(write(tmp_path, {"x.warc": b"".join(records)}) / "x.warc", **options)


@pytest.mark.parametrize(
    "files",
    [
        {"x.warc": b"".join(RECORDS)},
        {"1.0.warc.gz": by_warcio("1.0")},
        {"1.1.warc.gz": by_warcio("1.1")},
        {"whole.warc.gz": gzip.compress(b"".join(RECORDS))},
        {"blocks.warc.gz": in_blocks(b"".join(RECORDS))},
        {"unpacked.warc.gz": b"".join(RECORDS)},
        {"x.warc.gz.open": by_record(RECORDS) + bytes(512)},
        {"x.arc": b"".join(ARC)},
        {"x.arc.gz": by_record(ARC)},
        {"whole.arc.gz": gzip.compress(b"".join(ARC))},
        {"split-0.warc.gz": by_record(RECORDS[:1]), "split-1.warc": b"".join(RECORDS[1:])},
        {"twice-0.warc": b"".join(RECORDS), "twice-1.warc.gz": by_record(RECORDS)},
        {"angle.warc": b"".join(response(f"<{u}>", body, media) for u, body, media in CRAWL)},
        {"own.warc": b"".join(record(u, body, "resource", Content_Type=m) for u, body, m in CRAWL)},
    ],
    ids=lambda files: next(iter(files)),
)
def test_every_form_of_a_crawl_gives_the_same_pages(tmp_path, files):
    read = Read(*(write(tmp_path, files) / name for name in files))
    assert (read.urls, read.bodies, read.problems) == ([A, B], [page("a"), page("b")], [])
    assert {(c.captured_at, c.site) for c in read.captures} == {(NEW_YEAR_2020, "a.test")}
    assert (read.fetch("s.css"), read.fetch("none.css")) == (b"p{}", None)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wacz_lends_resources_across_its_warcs(tmp_path, method):
    members = {"archive/1.warc.gz": by_record(RECORDS[:2]), "archive/2.warc": RECORDS[2]}
    read = Read(samples.wacz(tmp_path / "x.wacz", members, method))
    assert (read.bodies, read.fetch("s.css")) == ([page("a"), page("b")], b"p{}")


def test_records_far_into_one_gzip_stream_are_reached(tmp_path):
    filler = response("http://a.test/v", random.Random(0).randbytes(600_000), "video/mp4")
    read = Read(write(tmp_path, {"x.warc.gz": gzip.compress(filler + b"".join(RECORDS))}))
    assert (read.bodies, read.fetch("s.css")) == ([page("a"), page("b")], b"p{}")


def test_a_record_index_kept_inside_the_source_adds_no_pages(tmp_path):
    samples.wacz(tmp_path / "x.wacz", {"archive/a.warc": RECORDS[0]}, zipfile.ZIP_DEFLATED)
    assert Read(tmp_path, record_indexes=tmp_path / "index").urls == [A]
    (tmp_path / "x.wacz").unlink()
    assert Read(
        write(tmp_path, {"b.warc": RECORDS[1]}), record_indexes=tmp_path / "index"
    ).urls == [B]


def chunked(body):
    pieces = [body[at : at + 20] for at in range(0, len(body), 20)]
    return b"".join(b"%X;x=1\r\n%s\r\n" % (len(p), p) for p in pieces) + b"0\r\n\r\n"


BODY = page("words " * 20_000)


@pytest.mark.parametrize(
    ("headers", "encode"),
    [
        (["Content-Encoding: gzip"], gzip.compress),
        (["Content-Encoding: deflate"], zlib.compress),
        (["Content-Encoding: deflate"], lambda body: zlib.compress(body)[2:-4]),
        (["content-encoding: BR"], lambda body: brotlicffi.compress(body, quality=2)),
        (["Content-Encoding: zstd"], zstandard.compress),
        (["Transfer-Encoding: Chunked"], chunked),
        (
            ["TRANSFER-ENCODING: CHUNKED", "Content-Encoding: x-gzip"],
            lambda b: chunked(gzip.compress(b)),
        ),
        (["Content-Encoding: gzip"], lambda body: gzip.compress(gzip.compress(body))),
        ([], gzip.compress),
        *[([f"Content-Encoding: {name}"], bytes) for name in ("gzip", "deflate", "br", "zstd")],
        (["Transfer-Encoding: chunked"], bytes),
    ],
)
def test_a_body_is_decoded_by_what_it_is(tmp_path, headers, encode):
    assert archive(tmp_path, response(A, encode(BODY), headers=headers)).bodies == [BODY]


def test_a_large_body_is_decoded_whole(tmp_path):
    large = page("words " * 1_500_000)
    assert archive(tmp_path, response(A, zstandard.compress(large))).bodies == [large]


def test_a_damaged_body_is_a_failure_and_not_garbage(tmp_path):
    packed = gzip.compress(BODY)
    read = archive(tmp_path, response(A, packed[:20] + b"\xff" * 9 + packed[29:]))
    assert (read.bodies, read.reasons) == ([], ["bad_encoding"])


@pytest.mark.parametrize(
    ("url", "block", "fields"),
    [
        (A, samples.http(), {"WARC_Payload_Digest": samples.sha1(gzip.compress(BODY, mtime=0))}),
        (B, samples.http(), {"WARC_Payload_Digest": samples.sha1(gzip.compress(BODY, mtime=0))}),
        (B, b"", {"WARC_Refers_To": "<urn:uuid:1>"}),
        (B, b"", {"WARC_Refers_To_Target_URI": A, "WARC_Refers_To_Date": samples.DATE}),
        (A, samples.http(media="", status=304), {"WARC_Profile": "x/server-not-modified"}),
    ],
)
def test_a_revisit_gets_the_original_body_from_another_file(tmp_path, url, block, fields):
    original = response(A, gzip.compress(BODY, mtime=0), WARC_Record_ID="<urn:uuid:1>")
    write(tmp_path, {"1.warc": record(url, block, "revisit", LATER, **fields), "2.warc": original})
    read = Read(tmp_path)
    assert (read.urls, read.bodies) == ([url, A], [BODY, BODY])
    assert read.captures[0].captured_at > read.captures[1].captured_at


def test_a_revisit_does_not_take_another_body_of_its_url(tmp_path):
    lost = record(A, samples.http(), "revisit", LATER, WARC_Payload_Digest=samples.sha1(b"other"))
    read = archive(tmp_path, response(A, page("old")), lost)
    assert (read.bodies, read.reasons) == ([page("old")], ["missing_original"])


def test_redirects_are_followed_inside_the_archive(tmp_path):
    moved = [redirect(A + "old", "/"), redirect(A + "o.css", "m.css"), redirect(A + "m.css", CSS)]
    read = archive(tmp_path, *moved, *RECORDS)
    assert (read.urls, read.problems) == ([A, B], [])
    found = read.documents[0].resources.fetch(Request(A + "o.css"))
    assert (found.url, found.body) == (CSS, b"p{}")


def test_a_redirect_loop_is_one_failure(tmp_path):
    loop = [redirect(A + "in", "x"), redirect(A + "x", "y"), redirect(A + "y", "x")]
    read = archive(tmp_path, *loop, redirect(A + "away", "http://b.test/"), *RECORDS)
    assert [(p.reason, p.skipped) for p in read.problems] == [
        ("redirect_loop", False),
        ("redirect", True),
    ]
    assert read.fetch("x") is None


def test_a_redirect_to_itself_that_later_worked_is_no_loop(tmp_path):
    read = archive(tmp_path, redirect(A, A), redirect("http://www.a.test/", A), *RECORDS)
    assert (read.urls, read.problems) == ([A, B], [])


def test_each_capture_of_a_url_gets_the_resources_of_its_time(tmp_path):
    old = [response(A, page("old")), response(CSS, b"old", "text/css", date="2020-01-02T00:00:00Z")]
    new = [response(A, page("new"), date=LATER), response(CSS, b"", status=503, date=LATER)]
    read = archive(tmp_path, *new, response(CSS, b"new", "text/css", date="2020-12-30"), *old)
    assert read.bodies == [page("new"), page("old")]
    assert [read.fetch("s.css", number) for number in (0, 1)] == [b"new", b"old"]
    assert read.captures[0].id != read.captures[1].id
    assert read_page(tmp_path / "x.warc").opener.open().html.encode() == page("new")


def test_a_resource_is_found_despite_scheme_www_and_cache_buster(tmp_path):
    read = archive(tmp_path, *RECORDS)
    assert read.fetch("https://www.a.test/s.css") == read.fetch("s.css?v=9") == b"p{}"
    assert read.fetch("b?id=2") is None


def test_errors_and_pdfs_are_skipped_and_resources_add_nothing(tmp_path):
    read = archive(
        tmp_path,
        response(A + "gone", page("gone"), status=404),
        response(A + "paper", b"%PDF-1.4", "application/pdf"),
        response(A + "photo", b"\xff\xd8\xff\xe0"),
        response(A + "logo.png", b"\x89PNG", "image/png"),
        response(A + "blob", b"\0\1\2", ""),
        response(A + "robots.txt", page("welcome")),
        record("dns:a.test", b"a.test. 60 IN A 192.0.2.1"),
        record(A, b"GET / HTTP/1.1\r\n\r\n", "request"),
        response(A + "untyped", page("x"), ""),
    )
    assert (read.urls, read.reasons) == ([A + "untyped"], ["http_error", "pdf", "image"])
    assert all(problem.skipped for problem in read.problems)


def test_an_archive_without_pages_says_so(tmp_path):
    assert archive(tmp_path, RECORDS[2]).reasons == ["no_pages"]
    with pytest.raises(SourceError, match="holds no WARC"):
        Read(samples.wacz(tmp_path / "x.zip", {"a.html": page("a")}))


def test_patterns_choose_pages_but_not_resources(tmp_path):
    read = archive(tmp_path, *RECORDS, include=("a.test/b",))
    assert (read.urls, read.fetch("s.css")) == ([B], b"p{}")


LISTED = samples.cdxj("x.warc.gz", [(u, m, r) for (u, _, m), r in zip(CRAWL, RECORDS, strict=True)])


def test_a_cdxj_that_fits_its_archive_stands_in_for_the_scan(tmp_path):
    """Only a scan could find that the record that is listed as a picture is a page."""
    listed = LISTED.replace(b'/b", "mime": "text/html', b'/b", "mime": "image/png')
    write(tmp_path, {"x.warc.gz": by_record(RECORDS), "index.cdxj": listed})
    members = {"archive/x.warc.gz": by_record(RECORDS), "indexes/i.cdx.gz": gzip.compress(listed)}
    for source in (tmp_path / "x.warc.gz", samples.wacz(tmp_path / "x.wacz", members)):
        read = Read(source)
        assert (read.bodies, read.fetch("s.css")) == ([page("a")], b"p{}")


@pytest.mark.parametrize(
    "listing",
    [
        *(LISTED.replace(line, b"") for line in LISTED.splitlines(keepends=True)),
        LISTED.replace(b'"offset": "0"', b'"offset": "7"'),
        LISTED.replace(b"a.test/b", b"a.test/c"),
        LISTED[:-20],
        b" CDX N b a m s k r M S V g\n",
    ],
    ids=["first", "middle", "last", "offset", "url", "cut", "classic"],
)
def test_a_stale_cdxj_loses_no_page(tmp_path, listing):
    read = Read(write(tmp_path, {"x.warc.gz": by_record(RECORDS), "x.cdxj": listing}))
    assert (read.bodies, read.fetch("s.css")) == ([page("a"), page("b")], b"p{}")


def test_a_kept_record_index_follows_the_files(tmp_path):
    crawl = write(tmp_path / "crawl", {"1.warc": RECORDS[0], "2.warc": RECORDS[2]})
    scans = []
    kept = {"record_indexes": tmp_path / "kept", "progress": scans.append}
    assert Read(crawl, **kept).fetch("s.css") == Read(crawl, **kept).fetch("s.css") == b"p{}"
    assert scans == ["scanning 1.warc (1 of 2)", "scanning 2.warc (2 of 2)"]
    (crawl / "2.warc").unlink()
    read = Read(write(crawl, {"3.warc": RECORDS[1]}), **kept)
    assert (read.urls, read.fetch("s.css")) == ([A, B], None)
    assert scans[2:] == ["scanning 3.warc (1 of 1)"]
    [database] = (tmp_path / "kept").glob("*/*.sqlite")
    database.write_bytes(b"not a database" * 99)
    assert Read(crawl, **kept).urls == [A, B]
