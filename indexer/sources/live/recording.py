"""Saves what the client fetches as WARC."""

import io
import threading
from pathlib import Path

import httpcore
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import BufferWARCWriter

from websim.core.errors import PageError, SourceError
from websim.core.identity import from_micros, route_of, without_route
from websim.indexer.sources.archives.records import ROUTE_FIELD

_appending = threading.Lock()


def begin(path: Path) -> None:
    """Makes sure that the file can be appended to, before anything is fetched."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(0)
            start = file.read(5)
        if not start:
            writer = _writer(path)
            writer.write_record(writer.create_warcinfo_record(path.name, {"software": "websim"}))
            path.write_bytes(writer.get_contents())
        elif not start.startswith(b"\x1f\x8b" if path.suffix == ".gz" else b"WARC/"):
            raise SourceError(f"{path}: it exists and is no WARC; name another file to save to")
    except OSError as error:
        raise SourceError(f"{path}: cannot save there ({error.strerror}); name another") from error


def append(
    path: Path,
    url: str,
    received_at: int,
    reply: httpcore.Response,
    body: bytes,
    posted: bytes | None = None,
) -> None:
    """Adds whole records in one write. No file stays open, so there is nothing to finish."""
    # The body is saved without its chunks, so the headers that describe them must go.
    headers = [
        (name.decode("latin-1"), value.decode(errors="replace"))
        for name, value in reply.headers
        if name.lower() not in (b"transfer-encoding", b"content-length")
    ]
    status = (
        f"{reply.status} {reply.extensions.get('reason_phrase', b'').decode('ascii', 'ignore')}"
    )
    head = StatusAndHeaders(status, [*headers, ("Content-Length", str(len(body)))], "HTTP/1.1")
    fields = {"WARC-Date": f"{from_micros(received_at):%Y-%m-%dT%H:%M:%S.%fZ}"}
    if route := route_of(url):
        url, fields[ROUTE_FIELD] = without_route(url), route
    writer = _writer(path)
    response = writer.create_warc_record(
        url, "response", io.BytesIO(body), len(body), warc_headers_dict=fields, http_headers=head
    )
    if posted is None:
        writer.write_record(response)
    else:  # only the request tells this answer from that to a GET
        line = StatusAndHeaders(f"POST /{url.split('/', 3)[3]} HTTP/1.1", [], is_http_request=True)
        request = writer.create_warc_record(
            url, "request", io.BytesIO(posted), len(posted), http_headers=line
        )
        writer.write_request_response_pair(request, response)
    try:
        with _appending, path.open("ab") as file:
            file.write(writer.get_contents())
    except OSError as error:
        raise PageError("not_saved", f"cannot append to {path}: {error.strerror}") from error


def _writer(path: Path) -> BufferWARCWriter:
    return BufferWARCWriter(gzip=path.suffix == ".gz", warc_version="1.1")
