"""`match --html`: the verdicts as one page for a colleague, with no script and nothing to load."""

import contextlib
import heapq
import io
import os
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from PIL import Image

from websim.core.errors import UsageError
from websim.reports.templates import render
from websim.search.clones.verdicts import MatchArguments, Verdict, defang

MOST_PICTURES = 200  # of the likeliest, which keeps the file small enough to send
_QUALITY = 75
_SECTIONS = {"challenge": "unjudged", "failed": "unjudged", "skipped": "unjudged"}
_ORDER = ("imitation", "suspicious", "unjudged", "clean", "own")

Rank = tuple[int, float, int]  # greater for a likelier imitation


@dataclass(frozen=True)
class _Row:
    verdict: Verdict  # without its pages
    section: str
    mark: str | None
    rank: Rank


class MatchReport:
    """Collects verdicts. It keeps none of their pages, and only the likeliest ones' pictures."""

    def __init__(self) -> None:
        self._rows: list[_Row] = []
        self._pictures: list[tuple[Rank, bytes]] = []  # a heap

    def add(self, verdict: Verdict, mark: str | None = None) -> None:
        section = _SECTIONS.get(verdict.status, verdict.status)
        rank = -_ORDER.index(section), verdict.likeness or 0, -len(self._rows)
        fields = tuple(map(defang, verdict.fields))
        bare = replace(verdict, drawing=None, picture=None, fields=fields)
        self._rows.append(_Row(bare, section, mark, rank))
        is_full = len(self._pictures) == MOST_PICTURES
        if section in _ORDER[:2] and not (is_full and rank < self._pictures[0][0]):
            keep = heapq.heapreplace if is_full else heapq.heappush
            keep(self._pictures, (rank, _evidence(verdict)))

    def html(self, is_complete: bool) -> bytes:
        rows = sorted(self._rows, key=lambda row: row.rank, reverse=True)
        return render(
            "match_page.html",
            count=len(rows),
            sections={name: [row for row in rows if row.section == name] for name in _ORDER},
            pictures=dict(self._pictures),
            is_complete=is_complete,
            now=datetime.now(UTC),
        ).encode(errors="replace")


def prepared(path: Path, sources: Iterable[object], given: MatchArguments) -> MatchArguments:
    """Refuses a `path` that cannot take the report. Returns the arguments for the run, in which
    one that may be resumed keeps its pictures for the next report."""
    resume, existed = given.get("resume"), os.path.lexists(path)
    named = (each for each in (*sources, resume) if isinstance(each, str | os.PathLike))
    if os.path.realpath(path) in map(os.path.realpath, named):
        raise UsageError(f"the report would overwrite {path}, which is read; name another file")
    try:
        path.open("ab").close()
    except OSError as error:
        fix = "name a file in a folder that you can write"
        raise UsageError(f"cannot write the report {path} ({error.strerror}); {fix}") from error
    if not existed:
        path.unlink()
    if resume and not given.get("evidence"):
        return given | {"evidence": f"{os.fspath(resume)}.evidence"}
    return given


def reported(verdicts: Generator[Verdict], path: Path) -> Iterator[Verdict]:
    """Passes the verdicts on, and writes the report however they end."""
    report, is_complete = MatchReport(), False
    with contextlib.closing(verdicts):
        try:
            for verdict in verdicts:
                report.add(verdict)
                yield verdict
            is_complete = True
        finally:
            path.write_bytes(report.html(is_complete))


def _evidence(verdict: Verdict) -> bytes:
    """As a JPEG. It is empty for a verdict of an earlier run whose picture is not there."""
    png, jpeg = verdict.png(), io.BytesIO()
    with contextlib.suppress(OSError):
        if source := io.BytesIO(png) if png else verdict.evidence:
            with Image.open(source) as picture:
                picture.convert("RGB").save(jpeg, "JPEG", quality=_QUALITY, optimize=True)
    return jpeg.getvalue()
