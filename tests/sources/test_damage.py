import gzip
import json
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import brotlicffi
import pytest
import zstandard

from tests.sources import samples
from tests.sources.samples import Read, by_record, page, response, write
from websim.core.settings import MIB, Limits
from websim.indexer.sources.archives import parts, stream

PAGES = [page(random.Random(n).randbytes(300).hex()) for n in range(4)]
RECORDS = [response(f"http://a.test/{n}", body) for n, body in enumerate(PAGES)]
PACKED = [gzip.compress(each) for each in RECORDS]
ARCS = [samples.arc(f"http://a.test/{n}", body) for n, body in enumerate(PAGES)]


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]


def with_third(records, third):
    return b"".join([*records[:2], third, records[3]])


def with_length(length):
    return RECORDS[2].replace(b"Length: %d" % len(samples.http(PAGES[2])), b"Length: " + length)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("cut.warc", with_third(RECORDS, RECORDS[2][:-300])),
        ("cut-header.warc", with_third(RECORDS, RECORDS[2][:40])),
        ("zeroed.warc", with_third(RECORDS, b"#" * 50 + RECORDS[2][50:])),
        ("long.warc", with_third(RECORDS, with_length(b"99999999"))),
        ("short.warc", with_third(RECORDS, with_length(b"200"))),
        ("wordy.warc", with_third(RECORDS, with_length(b"many"))),
        ("undated.warc", with_third(RECORDS, RECORDS[2].replace(b"2020-01", b"2020-13"))),
        ("flipped.warc.gz", with_third(PACKED, flipped(PACKED[2], 300))),
        ("checksum.warc.gz", with_third(PACKED, flipped(PACKED[2], len(PACKED[2]) - 6))),
        ("magic.warc.gz", with_third(PACKED, flipped(PACKED[2], 0))),
        ("cut.warc.gz", with_third(PACKED, PACKED[2][:200])),
        ("long.warc.gz", with_third(PACKED, gzip.compress(with_length(b"99999999")))),
        ("whole.warc.gz", gzip.compress(with_third(RECORDS, with_length(b"900")))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_pages_around_a_damaged_record_are_read(tmp_path, name, data):
    read = Read(write(tmp_path, {name: data}) / name)
    assert read.bodies == [PAGES[0], PAGES[1], PAGES[3]]
    [warning] = read.problems
    before = PACKED if name.endswith(".gz") and name != "whole.warc.gz" else RECORDS
    assert f"{name}: record 3 (" in warning.detail
    assert f"byte {len(before[0] + before[1]):,}" in warning.detail
    assert warning.detail.endswith("; the 2 pages before it were read")


def test_an_arc_goes_on_past_a_damaged_record(tmp_path):
    data = b"filedesc://x 0.0.0.0 20200101000000 text/plain 0\n\n" + with_third(ARCS, ARCS[2][60:])
    read = Read(write(tmp_path, {"x.arc": data}))
    assert (read.bodies, read.reasons) == ([PAGES[0], PAGES[1], PAGES[3]], ["damaged"])


@pytest.mark.parametrize(
    "data",
    [b"".join(RECORDS), b"".join(PACKED), gzip.compress(b"".join(RECORDS))],
    ids=["plain", "by record", "whole"],
)
def test_an_archive_cut_short_gives_the_pages_before_the_cut(tmp_path, data):
    read = Read(write(tmp_path, {"x.warc": data[:-100]}))
    assert read.bodies == PAGES[:3]
    assert "is cut short; the 3 pages before it were read" in read.problems[0].detail


def test_a_cut_between_records_is_noticed(tmp_path):
    read = Read(write(tmp_path, {"x.warc.gz": PACKED[0] + PACKED[1][:8]}))
    assert (read.bodies, read.reasons) == (PAGES[:1], ["damaged"])


def test_a_file_of_nothing_but_damage_is_given_up(tmp_path):
    read = Read(write(tmp_path, {"x.warc": b"WARC/1.0\r\nContent-Length: x\r\n\r\n" * 9999}))
    assert len(read.problems) == 101
    assert "the rest of the file are too damaged" in read.problems[-1].detail


def test_a_wacz_cut_short_gives_the_pages_before_the_cut(tmp_path):
    path = samples.wacz(tmp_path / "x.wacz", {"archive/data.warc.gz": b"".join(PACKED)})
    path.write_bytes(path.read_bytes()[:-300])
    read = Read(path)
    assert read.bodies == PAGES[:3]
    assert "zip file is cut short" in read.problems[0].detail


def test_a_zip_member_that_leads_outside_is_refused(tmp_path):
    members = {"../x.warc": RECORDS[0], "archive/a.warc": RECORDS[1]}
    (tmp_path / "in").mkdir()
    path = samples.wacz(tmp_path / "in/x.wacz", members, zipfile.ZIP_DEFLATED)
    read = Read(path, record_indexes=tmp_path / "in")
    assert read.bodies == [PAGES[1]]
    assert "'../x.warc' is named to lie outside" in read.problems[0].detail
    assert list(tmp_path.rglob("x.warc")) == []


MEASURE = """
import json, sys, tracemalloc
from tests.sources.samples import Read
from websim.core.settings import MIB, Limits

Read(sys.argv[1])  # for its imports
tracemalloc.start()
read = Read(sys.argv[2], limits=Limits(page_bytes=MIB))
peak = tracemalloc.get_traced_memory()[1]
print(json.dumps([read.urls, [[each.reason, each.detail] for each in read.problems], peak]))
"""


def read_alone(path):
    """The URLs, the problems and the peak of memory. tracemalloc counts every thread of a process,
    so this gets a process that no other test has used."""
    small = write(path.parent / "small", {"x.warc": RECORDS[0]})
    command = [sys.executable, "-c", MEASURE, small, path]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        ("gzip", lambda body: gzip.compress(body, 1)),
        ("br", lambda body: brotlicffi.compress(body, quality=1)),
        ("zstd", zstandard.compress),
    ],
)
def test_a_body_that_explodes_is_refused_in_bounded_memory(tmp_path, name, compress):
    bomb = compress(b"<p>" + b" " * (40 * MIB))
    write(
        tmp_path,
        {
            "x.warc": response("http://a.test/", bomb, headers=[f"Content-Encoding: {name}"])
            + RECORDS[1]
        },
    )
    urls, [(reason, detail)], peak = read_alone(tmp_path / "x.warc")
    assert (len(urls), reason) == (1, "too_large")
    assert "larger than 1 MiB; raise the limit page_bytes" in detail
    assert peak < 10 * MIB  # a quarter of the body


def test_files_that_explode_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "BOMB_ALLOWANCE", MIB)
    monkeypatch.setattr(parts, "BOMB_ALLOWANCE", MIB)
    spaces = b"<p>" + b" " * (12 * MIB)
    huge = response("http://a.test/", spaces)
    write(
        tmp_path, {"a.html.gz": gzip.compress(spaces), "b.warc.gz": by_record([huge, RECORDS[1]])}
    )
    samples.wacz(tmp_path / "c.wacz", {"archive/a.warc": huge}, zipfile.ZIP_DEFLATED)
    read = Read(tmp_path, limits=Limits(page_bytes=MIB))
    assert (read.bodies, read.reasons) == ([PAGES[1]], ["too_large", "damaged", "damaged"])
    assert all("more than 200 times its size" in problem.detail for problem in read.problems[1:])


def test_an_archives_records_are_not_held_in_memory(tmp_path):
    urls = [f"http://a.test/{n}/{'x' * 2000}" for n in range(3000)]
    write(tmp_path, {"x.warc": b"".join(response(url, b"", "text/css") for url in urls)})
    _, [(reason, _)], peak = read_alone(tmp_path / "x.warc")
    assert reason == "no_pages"
    assert peak < sum(map(len, urls)) / 2
