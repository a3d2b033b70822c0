"""Synthetic input past each limit, and `websim index` under a memory cap."""

import gzip
import html
import os
import resource
import sys
import zipfile
from collections.abc import Callable, Iterable
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

import brotlicffi
import zstandard

from websim.core.settings import MIB

CAP = 1024 * MIB  # of private, writable memory, for each process
PAGE = (
    "<!doctype html><title>Lichens</title><h1>Lichens</h1><p>They grow slowly on old stone walls."
)

_PIECE = b" " * (16 * MIB)
_PIECES = 96
_SIZE = _PIECES * len(_PIECE)  # half as much again as the cap
_HTTP = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
_MILLION = 1_000_000


def capped_build(folder: Path, index: Path) -> list[str]:
    """The command. The driver and the browser inherit its cap."""
    arguments = ["index", str(folder), "--index", str(index), "--format", "json"]
    return [sys.executable, "-m", __name__, *arguments]


def findings(report: dict[str, Any], name: str) -> str:
    """What a build's JSON report says of one file."""
    reasons = [one["reason"] for one in report["problems"] if one["url"].endswith(name)]
    warnings = [one.partition(": ")[2] for one in report["warnings"] if name in one]
    flags = ["unstyled"] if "stylesheet" in name and "unstyled" in report["flags"] else []
    return "; ".join(reasons + warnings + flags)


def _sparse(path: Path, start: str) -> None:
    with path.open("w") as file:
        file.write(start.ljust(MIB))
        file.truncate(_SIZE)


def _record_head(length: int, name: str = "") -> bytes:
    return (
        f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: http://bomb.test/{name}\r\n"
        f"WARC-Date: 2020-01-01T00:00:00Z\r\nContent-Length: {length}\r\n\r\n"
    ).encode()


def _huge_record() -> Iterable[bytes]:
    start = _HTTP + b"\r\n" + PAGE.encode()
    return [_record_head(len(start) + _SIZE) + start, *repeat(_PIECE, _PIECES), b"\r\n\r\n"]


def _in_frames(compress: Callable[[bytes], bytes]) -> bytes:
    return compress(PAGE.encode()) + compress(_PIECE) * _PIECES


def _in_brotli() -> bytes:
    packer = brotlicffi.Compressor(quality=1)
    packed = b"".join(map(packer.process, [PAGE.encode(), *repeat(_PIECE, _PIECES)]))
    return packed + bytes(packer.finish())


def _encoded(encoding: str, body: Callable[[], bytes], path: Path) -> None:
    block = _HTTP + f"Content-Encoding: {encoding}\r\n\r\n".encode() + body()
    path.write_bytes(_record_head(len(block), path.name) + block + b"\r\n\r\n")


def _gzipped_archive(path: Path) -> None:
    with gzip.open(path, "wb", compresslevel=1) as file:
        file.writelines(_huge_record())


def _wacz(path: Path) -> None:
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("archive/data.warc", "w", force_zip64=True) as member,
    ):
        member.writelines(_huge_record())


def _stylesheet(path: Path) -> None:
    _sparse(path.with_suffix(".css"), "p { color: red }")
    path.write_text(f'{PAGE}<link rel="stylesheet" href="{path.stem}.css">')


def _page(markup: Callable[[], str], path: Path) -> None:
    path.write_text(markup())


def _frames() -> str:
    return PAGE + f'<iframe srcdoc="{html.escape("<b></b>" * (_MILLION // 10))}"></iframe>' * 10


def _scripted(code: str) -> str:
    return f"<body><div id=app></div><script>{code}</script>"


_FILL = f"innerHTML = '<i></i>'.repeat({_MILLION})"

# By file name: what writes the file, and what a build's report should say of it.
INPUTS: dict[str, tuple[Callable[[Path], object], str]] = {
    "large.html": (partial(_sparse, start=PAGE), "too_large"),
    "large.har": (
        partial(_sparse, start='{"log": {"version": "1.2", "entries": ['),
        "bundle_bytes",
    ),
    "large-stylesheet.html": (_stylesheet, "unstyled"),
    "bomb.html.gz": (lambda path: path.write_bytes(_in_frames(gzip.compress)), "too_large"),
    "gzip-body.warc": (partial(_encoded, "gzip", partial(_in_frames, gzip.compress)), "too_large"),
    "zstd-body.warc": (
        partial(_encoded, "zstd", partial(_in_frames, zstandard.compress)),
        "too_large",
    ),
    "brotli-body.warc": (partial(_encoded, "br", _in_brotli), "too_large"),
    "bomb.warc.gz": (_gzipped_archive, "200 times"),
    "bomb.wacz": (_wacz, "200 times"),
    "elements.html": (partial(_page, lambda: PAGE + "<i>x</i>" * _MILLION), "too_many_nodes"),
    "comments.html": (partial(_page, lambda: PAGE + "x<!---->" * 4 * _MILLION), "too_many_nodes"),
    "frames.html": (partial(_page, _frames), "too_many_nodes"),
    "scripted.html": (partial(_page, lambda: _scripted(f"app.{_FILL}")), "too_many_nodes"),
    "shadow.html": (
        partial(_page, lambda: _scripted(f"app.attachShadow({{mode: 'closed'}}).{_FILL}")),
        "too_many_nodes",
    ),
    "nested.html": (partial(_page, lambda: "<div>" * _MILLION), "too_deep"),
    "endless.html": (partial(_page, lambda: _scripted("for (;;);")), "timeout"),
}


if __name__ == "__main__":
    # Thread stacks count against the cap, and libraries start threads by the number of cores.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))

    from websim.cli import main

    main()
