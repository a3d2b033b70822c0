"""Seeded damage must give pages, problems or a SourceError. WEBSIM_FUZZ sets the rounds."""

import contextlib
import gzip
import io
import json
import os
import random
import zipfile

import brotlicffi
import pytest
import zstandard

from tests.sources import samples
from tests.sources.samples import by_record, page, record, redirect, response, write
from websim.core.capture import Capture, Request
from websim.core.errors import SourceError
from websim.indexer.sources.links import links_of
from websim.indexer.sources.reading import read_sources
from websim.indexer.sources.url_lists import count_urls

ROUNDS = int(os.environ.get("WEBSIM_FUZZ", "30"))
A, CSS = "http://a.test/", "http://a.test/s.css"
PAGE = page("Привет, мир", "<meta charset=koi8-r><link rel=stylesheet href=s.css>")
RECORDS = [
    response(A, brotlicffi.compress(PAGE), headers=["Content-Encoding: br"]),
    response(CSS, b"3\r\np{}\r\n0\r\n\r\n", "text/css", headers=["Transfer-Encoding: chunked"]),
    redirect(A + "old", "/"),
    record(A, samples.http(), "revisit", "2021-01-01T00:00:00Z", WARC_Refers_To_Target_URI=A),
    samples.request(CSS, "POST", {"Referer": A, "Accept-Language": "en"}, b'{"a": [1, {"b": 2}]}'),
    record(CSS, samples.http(b"<p>a"), WARC_Record_ID="<urn:1>", WARC_Segment_Number=1),
    record(CSS, b"b", "continuation", WARC_Segment_Origin_ID="<urn:1>", WARC_Segment_Number=2),
]
LISTING = samples.cdxj("x.warc.gz", [(A, "text/html", RECORDS[0]), (CSS, "text/css", RECORDS[1])])
INNER = samples.wacz(io.BytesIO(), {"a.warc": RECORDS[0], "pages/p.jsonl": f'{{"url": "{A}"}}'})
SEEDS = {
    "x.warc": b"".join(RECORDS),
    "x.warc.gz": by_record(RECORDS),
    "whole.warc.gz": gzip.compress(b"".join(RECORDS), mtime=0),
    "x.warc.zst": b"".join(map(zstandard.compress, RECORDS)),
    "nested.wacz": samples.wacz(io.BytesIO(), {"a.wacz": INNER.getvalue()}).getvalue(),
    "x.arc": b"filedesc://x 0.0.0.0 20200101000000 text/plain 0\n\n" + samples.arc(A, PAGE) * 2,
    "x.cdxj": LISTING,
    "x.html": PAGE.decode().encode("koi8-r"),
    "x.html.gz": gzip.compress(PAGE, mtime=0),
    "x.jsonl": 2
    * (json.dumps({"url": A, "html": PAGE.decode(), "timestamp": 1e9}) + "\n").encode(),
    "x.har": samples.har(
        [
            samples.har_entry(A, PAGE.decode()),
            samples.har_entry(CSS, "cHt9", "text/css", encoding="base64"),
        ]
    ),
    "x.mhtml": samples.mhtml(
        [
            (["Content-Type: text/html", f"Content-Location: {A}"], PAGE),
            (["Content-Transfer-Encoding: base64", "Content-Location: s.css"], b"cHt9"),
        ]
    ),
}
TOKENS = [b"\r\n", b"\0", b"\xff" * 4, b"-1", b"9" * 20, b'"', b"WARC/1.0\r\n", b"\x1f\x8b\x08"]
TOKENS += [b"null", b"[", b"\\ud800", b"%", b":", b",", b"//", "²".encode(), b"<!--", b"\n\n"]


def mutants(data, seed):
    for round_ in range(ROUNDS):
        chance, mutant = random.Random(f"{seed} {round_}"), bytearray(data)
        for _ in range(chance.choice([1, 1, 2, 6])):
            at, other = chance.randrange(len(mutant) + 1), chance.randrange(len(data))
            piece = chance.choice(
                [chance.randbytes(1), chance.choice(TOKENS), b"", data[other : other + 60]]
            )
            mutant[at : at + chance.choice([0, 1, len(piece), len(piece), 40, len(data)])] = piece
        yield bytes(mutant)


def read_all(path):
    """How many pages came. Each can be opened, and each text can be stored."""
    pages = 0
    with contextlib.suppress(SourceError), read_sources([path]) as reading:
        for item in reading:
            if isinstance(item, Capture):
                document = item.opener.open()
                document.resources.fetch(Request(CSS))
                document.resources.fetch(Request(CSS, "POST", (), b"a=1"))
                links_of(document.html, document.address)
                assert (item.url + item.site + document.html).encode()
                pages += 1
            else:
                assert len(item.detail.encode().splitlines()) == 1
    return pages


@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_never_crashes_its_reader(tmp_path, name):
    if name == "x.cdxj":
        write(tmp_path, {"x.warc.gz": by_record(RECORDS[:2])})
    assert sum(read_all(write(tmp_path, {name: data})) for data in mutants(SEEDS[name], name))


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_damaged_wacz_never_crashes_its_reader(tmp_path, method):
    members = {"archive/x.warc.gz": by_record(RECORDS[:2]), "indexes/i.cdxj": LISTING}
    sound = samples.wacz(tmp_path / "x.wacz", members, method).read_bytes()
    assert sum(read_all(write(tmp_path, {"x.wacz": data})) for data in mutants(sound, method))


def test_a_damaged_url_list_never_crashes_its_reader(tmp_path):
    sound, urls = 'id;url;note\n1;http://a.org/ü;"x;\ny"\n2;b.org;z\n'.encode(), 0
    for data in mutants(sound, "list"):
        with contextlib.suppress(SourceError):
            urls += count_urls(str(write(tmp_path, {"x.csv": data}) / "x.csv"), "x.csv")
    assert urls
