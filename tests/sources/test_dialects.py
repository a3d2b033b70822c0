"""Archives as Heritrix, wget, Browsertrix, Common Crawl and others write them."""

import gzip
import io
import lzma
import random
import shutil
import sqlite3
import subprocess
import tarfile
import zipfile
from datetime import datetime

import brotlicffi
import pytest
import zstandard

from tests.sources import samples
from tests.sources.samples import Read, by_record, http, page, record, response, sha1, write
from websim.core.identity import from_micros
from websim.core.settings import Limits

A, B, CSS = "http://a.test/", "http://a.test/b", "http://a.test/s.css"
RECORDS = [response(A, page("a")), response(B, page("b")), response(CSS, b"p{}", "text/css")]
CHUNKED = {"headers": ["Transfer-Encoding: chunked"]}
LONG = page(" ".join(f"word{number}" for number in range(40_000)))


def archive(tmp_path, *records, **options):
    return Read(write(tmp_path, {"x.warc": b"".join(records)}), **options)


def unmodified(url, date, block=b"", digest=None):
    fields = {"WARC_Profile": "http://netpreserve.org/warc/1.0/revisit/server-not-modified"}
    fields |= {"WARC_Truncated": "length", "WARC_Payload_Digest": digest or sha1(b"")}
    return record(url, block, "revisit", date, **fields)


@pytest.mark.parametrize("block", [b"", http(media="", status=304)])
@pytest.mark.parametrize("digest", [None, "sha1:da39a3ee5e6b4b0d3255bfef95601890afd80709"])
def test_not_modified_means_the_last_body_of_that_url(tmp_path, block, digest):
    empty = record(A + "e", http(), WARC_Payload_Digest=digest or sha1(b""))
    versions = [response(A, page(year), date=f"{year}-01-01") for year in (2019, 2020, 2022)]
    daily = [unmodified(A, f"2021-01-{day:02}", block, digest) for day in range(1, 31)]
    read = archive(tmp_path, empty, *versions, *daily, RECORDS[2], unmodified(CSS, "2021", block))
    assert (read.bodies[3:], read.reasons) == ([page(2020)] * 30, ["blank"])
    assert (read.fetch("s.css", 3), read.documents[3].flags) == (b"p{}", ())


def test_not_modified_may_follow_a_revisit_of_another_url(tmp_path):
    same = record(A, http(), "revisit", "2020-06", WARC_Payload_Digest=sha1(page("b")))
    read = archive(tmp_path, *RECORDS, same, unmodified(A, "2021"))
    assert read.bodies[2:] == [page("b"), page("b")]


@pytest.mark.parametrize(
    ("body", "more", "is_truncated"),
    [
        (LONG[:9000], {"WARC_Truncated": "length"}, True),
        (gzip.compress(LONG)[:9000], {"WARC_Truncated": "time"}, True),
        (zstandard.compress(LONG)[:-9], {"WARC_Truncated": "disconnect"}, True),
        (
            brotlicffi.compress(LONG, quality=2)[:-9],
            {"WARC_Truncated": "length", "headers": ["Content-Encoding: br"]},
            True,
        ),
        (LONG[:9000], {"status": 206, "headers": ["Content-Range: bytes 0-8999/20000"]}, True),
        (LONG[:9000], {"status": 206, "headers": ["Content-Range: bytes 0-8999/9000"]}, False),
        (LONG[:9000], {"headers": ["Content-Length: 20000"]}, True),
        (LONG, {"headers": ["Content-Length: 900000"]}, False),
        (b"ffff\r\n" + LONG[:9000], CHUNKED, True),
        (b"2328\r\n" + LONG[:9000] + b"\r\n0\r\n\r\n", CHUNKED, False),
    ],
    ids=[
        "plain",
        "gzip",
        "zstd",
        "br",
        "206",
        "whole 206",
        "short",
        "wrong length",
        "cut",
        "chunks",
    ],
)
def test_a_partial_body_is_read_and_flagged(tmp_path, body, more, is_truncated):
    [document] = archive(tmp_path, response(A, body, **more)).documents
    assert document.html.encode()[:9000] == LONG[:9000]
    assert document.flags == (("truncated",) if is_truncated else ())


def test_a_whole_resource_is_preferred_to_a_nearer_part_of_it(tmp_path):
    part = response(CSS, b"p", "text/css", 206, ["Content-Range: bytes 0-0/3"])
    whole = response(CSS, b"p{}", "text/css", date="2021")
    assert archive(tmp_path, RECORDS[0], part, whole).fetch("s.css") == b"p{}"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2016", "2016-01-01T00:00Z"),
        ("2016-02", "2016-02-01T00:00Z"),
        ("2016-02-03", "2016-02-03T00:00Z"),
        ("2016-02-03t04:05z", "2016-02-03T04:05Z"),
        ("2016-02-03T04:05:06.123456789Z", "2016-02-03T04:05:06.123456Z"),
        ("2016-12-31T23:59:60Z", "2016-12-31T23:59:59Z"),
        ("2009-03-65T08:43:07-0800", "2009-03-06T16:43:07Z"),
        ("2009-04-100T08:00:00-0700", "2009-04-10T15:00Z"),
        ("Wed, 03 Feb 2016 04:05:06 GMT", "2016-02-03T04:05:06Z"),
    ],
)
def test_a_date_is_read_in_each_spelling(tmp_path, written, meant):
    [capture] = archive(tmp_path, response(A, page("a"), date=written)).captures
    assert from_micros(capture.captured_at) == datetime.fromisoformat(meant)


def segments(cuts):
    block = http(LONG)
    first, *rest = (block[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))
    yield record(A, first, WARC_Record_ID="<urn:1>", WARC_Segment_Number=1)
    for number, piece in enumerate(rest, 2):
        fields = {"WARC_Segment_Origin_ID": "<urn:1>", "WARC_Segment_Number": number}
        fields |= {"WARC_Segment_Total_Length": len(block)} if number > len(cuts) else {}
        yield record(A, piece, "continuation", **fields)


@pytest.mark.parametrize("cuts", [(25, 5000), (300_000, 310_000)])
def test_segments_are_joined_across_files(tmp_path, cuts):
    first, second, third = segments(cuts)
    write(tmp_path, {"1.warc": third + first, "2.warc.gz": by_record([second, RECORDS[1]])})
    read = Read(tmp_path)
    assert (read.bodies, read.problems, read.documents[0].flags) == ([LONG, page("b")], [], ())
    assert Read(tmp_path, limits=Limits(page_bytes=9000)).reasons == ["too_large"]


def test_a_missing_segment_truncates_its_page(tmp_path):
    first, _, third = segments((5000, 9000))
    [document] = archive(tmp_path, first, third).documents
    assert (document.html.encode(), document.flags) == (LONG[: 5000 - len(http())], ("truncated",))


def zstd_frames(records, dictionary=None):
    """The file's start, and a frame for each record."""
    start = b""
    if dictionary:
        examples = [response(f"{A}{number}", page(number)) for number in range(200)]
        trained = zstandard.train_dictionary(2000, examples)
        stored = trained.as_bytes()
        stored = zstandard.compress(stored) if dictionary == "compressed" else stored
        start = b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored
    packer = zstandard.ZstdCompressor(dict_data=dictionary and trained, write_checksum=True)
    return start, [packer.compress(each) for each in records]


@pytest.mark.parametrize("dictionary", [None, "plain", "compressed"])
def test_zstandard_is_read_with_its_dictionary(tmp_path, dictionary):
    start, frames = zstd_frames([response(A, LONG), *RECORDS[1:]], dictionary)
    extension = b"\x50\x2a\x4d\x18\x02\0\0\0hi"
    read = Read(write(tmp_path, {"x.warc.zst": start + extension.join(frames)}))
    assert (read.bodies, read.problems, read.fetch("s.css")) == ([LONG, page("b")], [], b"p{}")


def test_zstandard_may_be_one_frame_without_a_name(tmp_path):
    packed = zstandard.compress(response(A, LONG) + b"".join(RECORDS[1:]))
    read = Read(write(tmp_path, {"crawl": packed}) / "crawl")
    assert (read.bodies, read.fetch("s.css")) == ([LONG, page("b")], b"p{}")


@pytest.mark.parametrize(
    "harm", [lambda f: f[:-40], lambda f: f[:90] + b"##" + f[92:], bytes.upper]
)
def test_zstandard_goes_on_past_a_damaged_frame(tmp_path, harm):
    noise = response(A + "x", page(random.Random(0).randbytes(300).hex()))
    start, frames = zstd_frames([RECORDS[0], noise, RECORDS[1]], "plain")
    read = Read(write(tmp_path, {"x.warc.zst": start + frames[0] + harm(frames[1]) + frames[2]}))
    assert (read.urls, read.reasons) == ([A, B], ["damaged"])
    read = Read(write(tmp_path, {"x.warc.zst": start + frames[0] + frames[1][:-40]}))
    assert (read.urls, read.reasons) == ([A], ["damaged"])


def zipped(members, method=zipfile.ZIP_STORED):
    return samples.wacz(io.BytesIO(), members, method).getvalue()


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_waczs_inside_a_wacz_are_read_each_by_its_own_cdxj(tmp_path, method):
    def inner(url, media, each):
        listing = samples.cdxj("data.warc.gz", [(url, media, each)])
        return zipped({"archive/data.warc.gz": by_record([each]), "indexes/i.cdxj": listing})

    members = {"1.wacz": inner(A, "text/html", RECORDS[0]), "2.wacz": zipped({"a.txt": ""})}
    members["3.wacz"] = zipped({"4.wacz": inner(CSS, "text/css", RECORDS[2])}, method)
    read = Read(write(tmp_path, {"all.wacz": zipped(members, method)}) / "all.wacz")
    assert (read.urls, read.fetch("s.css")) == ([A], b"p{}")
    [warning] = read.problems
    assert "the member '2.wacz' holds no WARC" in warning.detail


def tarred(name, data):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as bundle:
        member = tarfile.TarInfo(name)
        member.size = len(data)
        bundle.addfile(member, io.BytesIO(data))
    return file.getvalue()


def test_no_archive_in_a_folder_is_dropped_without_a_word(tmp_path):
    unread = {
        "a.warc.xz": (lzma.compress(RECORDS[1]), "unknown_format"),
        "b.tar.gz": (tarred("b.warc", RECORDS[1]), "unknown_format"),
        "c.wacz": (zipped({"datapackage.json": "{}"}), "no_pages"),
        "d.warc.wet": (record(A, b"words", "conversion"), "no_pages"),
        "e.warc": (b"", "no_pages"),
    }
    files = {"1.zip": zipped({"crawl/1.warc": RECORDS[0]}), "2.warc.gz.tmp": by_record(RECORDS[1:])}
    files |= {"photos.zip": zipped({"a.png": ""}), "1.warc.gz.sha256": b"0a1b"}
    crawl = write(tmp_path / "crawl", files | {name: data for name, (data, _) in unread.items()})
    (crawl / "more").symlink_to(write(tmp_path / "more", {"3.warc": RECORDS[0]}))
    read = Read(crawl)
    assert read.urls == [A, B]
    assert {problem.url.rpartition("/")[2]: problem.reason for problem in read.problems} == {
        "more": "outside_source",
        "a.png": "image",
    } | {name: reason for name, (_, reason) in unread.items()}


def test_a_record_index_of_another_version_is_made_again(tmp_path):
    crawl, kept = write(tmp_path / "crawl", {"x.warc": RECORDS[0]}), tmp_path / "kept"
    Read(crawl, record_indexes=kept)
    [database] = kept.glob("*/*.sqlite")
    stale = sqlite3.connect(database.rename(database.with_name("records-1.sqlite")))
    stale.executescript("DELETE FROM records")
    stale.close()
    assert Read(crawl, record_indexes=kept).urls == [A]
    assert list(kept.glob("*/*.sqlite")) == [database]


@pytest.mark.skipif(not shutil.which("wget"), reason="needs wget")
def test_a_crawl_by_wget_gives_its_pages_with_their_resources(tmp_path, serve):
    sheet = "css?family=A|B^C&x={1}"
    start = page("<a href=b>b</a><iframe src=ad></iframe>", f"<link rel=stylesheet href='{sheet}'>")
    site = serve({"/": start, "/b": page("b"), "/ad": page("Cheap boots")})
    site.routes["/css?family=A%7CB%5EC&x=%7B1%7D"] = (200, {"Content-Type": "text/css"}, b"p{}")
    wget = ["wget", "--no-config", "--no-proxy", "-qrp", "--warc-file=x", site.url]
    subprocess.run(wget, cwd=tmp_path, check=True)
    read = Read(tmp_path / "x.warc.gz")
    assert (read.urls, read.reasons) == ([f"{site.url}/", f"{site.url}/b"], ["frame"])
    assert read.fetch(sheet) == b"p{}"
