"""Builds small archives and pages, and reads them back."""

import base64
import gzip
import hashlib
import json
import zipfile
from types import SimpleNamespace

from ada_url import join_url

from websim.core.capture import Capture, Problem, Request
from websim.indexer.sources.inputs import ReadOptions
from websim.indexer.sources.reading import read_sources

DATE = "2020-01-01T00:00:00Z"


def page(words, head=""):
    return f"<!doctype html><html><head>{head}</head><body><p>{words}</p></body></html>".encode()


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def record(url, block, kind="response", date=DATE, version="1.0", **fields):
    lines = [f"WARC/{version}", f"WARC-Type: {kind}", f"WARC-Target-URI: {url}"]
    lines += [f"WARC-Date: {date}", f"Content-Length: {len(block)}"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in fields.items()]
    return "\r\n".join([*lines, "", ""]).encode() + block + b"\r\n\r\n"


def http(body=b"", media="text/html", status=200, headers=()):
    lines = [f"HTTP/1.1 {status} Status", *([f"Content-Type: {media}"] if media else []), *headers]
    return "\r\n".join([*lines, "", ""]).encode() + body


def sha1(body):
    return "sha1:" + base64.b32encode(hashlib.sha1(body).digest()).decode()


def response(url, body, media="text/html", status=200, headers=(), **fields):
    block = http(body, media, status, headers)
    return record(url, block, WARC_Payload_Digest=sha1(body), **fields)


def request(url, method="GET", headers=None, body=b"", **fields):
    lines = [f"{method} / HTTP/1.1", *(f"{n}: {value}" for n, value in (headers or {}).items())]
    return record(url, "\r\n".join([*lines, "", ""]).encode() + body, "request", **fields)


def redirect(url, target, **fields):
    return response(url, b"", status=301, headers=[f"Location: {target}"], **fields)


def arc(url, body, media="text/html"):
    block = http(body, media)
    return f"{url} 192.0.2.1 20200101000000 {media} {len(block)}\n".encode() + block + b"\n"


def by_record(records):
    return b"".join(gzip.compress(each, mtime=0) for each in records)


def cdxj(name, entries):
    """Lists a file made with `by_record`. An entry is a URL, a type and the record."""
    lines, offset = [], 0
    for url, media, each in entries:
        length = len(gzip.compress(each))
        fields = {"url": url, "mime": media, "status": "200", "filename": name}
        fields |= {"offset": str(offset), "length": str(length)}
        lines.append(f"key 20200101000000 {json.dumps(fields)}\n")
        offset += length
    return "".join(lines).encode()


def wacz(path, members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method) as bundle:
        for name, data in members.items():
            bundle.writestr(zipfile.ZipInfo(name), data, method)
    return path


def mhtml(parts, header=""):
    head = f"From: <Saved by Blink>\r\n{header}Date: Wed, 1 Jan 2020 00:00:00 -0000\r\n"
    head += (
        'Content-Type: multipart/related;\r\n\ttype="text/html";\r\n\tboundary="--cut--"\r\n\r\n'
    )
    body = b"".join(
        b"----cut--\r\n" + "\r\n".join(fields).encode() + b"\r\n\r\n" + data + b"\r\n"
        for fields, data in parts
    )
    return head.encode() + body + b"----cut----\r\n"


def har_entry(url, text, media="text/html", status=200, visit="1", **more):
    answer = {"status": status, "headers": [], "content": {"mimeType": media, "text": text}}
    asked = [{"name": name, "value": value} for name, value in more.pop("asked", {}).items()]
    answer["content"]["encoding"] = more.pop("encoding", None)
    sent = {"method": more.pop("method", "GET"), "postData": more.pop("posted", None)}
    return {
        "pageref": visit,
        "startedDateTime": more.pop("started", "2020-01-01T01:00:00.000+01:00"),
        "request": {"url": url, "headers": asked} | sent,
        "response": answer | more,
    }


def har(entries):
    return json.dumps({"log": {"version": "1.2", "entries": entries}}).encode()


def exchanges(folder, form, entries):
    """One capture in any of the `FORMS`.

    An entry has a `url` and a `body`, and may have a `media` type, a `status`, a `location`, the
    `second` of its capture, and its request's `method`, headers (`asked`) and body (`posted`).
    """
    usual = {"media": "text/html", "status": 200, "location": "", "second": 0}
    usual |= {"method": "GET", "asked": {}, "posted": b""}
    entries = [SimpleNamespace(**usual | entry) for entry in entries]
    for entry in entries:
        entry.date = f"2020-01-01T00:00:{entry.second:02}Z"
    if form == "har":
        return write(folder, {"x.har": har([_logged(entry) for entry in entries])}) / "x.har"
    records, lines = [], []
    for number, e in enumerate(entries):
        names = {} if form == "no ids" else {"WARC_Record_ID": f"<urn:{number}>"}
        headers = [f"Location: {e.location}"] if e.location else []
        answer = response(e.url, e.body, e.media, e.status, headers, date=e.date, **names)
        names = {} if form == "no ids" else {"WARC_Concurrent_To": f"<urn:{number}>"}
        asking = request(e.url, e.method, e.asked, e.posted, date=e.date, **names)
        pair = [asking, answer] if form == "request first" else [answer, asking]
        fields = {"url": e.url, "mime": e.media, "status": e.status, "filename": "x.warc.gz"}
        fields |= {"offset": len(by_record(records)), "length": len(by_record([answer]))}
        lines.append(f"key 202001010000{e.second:02} {json.dumps(fields)}\n")
        records += pair
    if form == "wacz":
        members = {"archive/x.warc.gz": by_record(records), "indexes/i.cdxj": "".join(lines)}
        return wacz(folder / "x.wacz", members)
    if form == "requests last":
        records = records[::2] + records[1::2][::-1]
    return write(folder, {"x.warc": b"".join(records)}) / "x.warc"


FORMS = ("request first", "requests last", "no ids", "wacz", "har")


def _logged(e):
    more = {"asked": e.asked, "method": e.method, "posted": {"text": e.posted.decode()}}
    more |= {"redirectURL": e.location, "started": e.date}
    return har_entry(e.url, e.body.decode(), e.media, e.status, visit=None, **more)


class Read:
    """All that some sources give, with each page opened."""

    def __init__(self, *sources, **options):
        self.reading = read_sources(sources, ReadOptions(**options))
        items = list(self.reading)
        self.captures = [item for item in items if isinstance(item, Capture)]
        self.problems = [item for item in items if isinstance(item, Problem)]
        self.documents = [capture.opener.open() for capture in self.captures]
        self.urls = [capture.url for capture in self.captures]
        self.bodies = [document.html.encode() for document in self.documents]
        self.reasons = [problem.reason for problem in self.problems]
        unclosed.append(self.reading)

    def fetch(self, reference, number=0, method="GET", body=b""):
        """The body that a page gets for a link, or None."""
        document = self.documents[number]
        url = join_url(document.address, reference)
        resource = document.resources.fetch(Request(url, method, (), body))
        return resource and resource.body


unclosed = []
