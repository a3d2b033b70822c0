"""What `match` says of each suspect, and the file that lets a long list resume."""

import dataclasses
import functools
import json
import os
import re
from collections.abc import Callable
from dataclasses import InitVar, dataclass
from pathlib import Path
from typing import Any, Literal, Self, TypedDict

from websim.core.arguments import Names, Progress
from websim.core.boxes import Inputs
from websim.core.errors import UsageError
from websim.search.clones import reasons

Status = Literal["imitation", "suspicious", "clean", "own", "challenge", "skipped", "failed"]

_WEB_URL = re.compile(r"http(s?)://([^\s/?#]*)", re.IGNORECASE)
_SETTLED = ("imitation", "suspicious", "clean", "own")  # any other suspect is tried again
_HEADER = "websim match"


class MatchArguments(TypedDict, total=False):
    own: Names
    only_own: bool
    threshold: float | None
    evidence: str | os.PathLike[str] | None
    resume: str | os.PathLike[str] | None
    defang: bool
    delay: float | None
    allow_post: bool
    no_sandbox: bool
    progress: Progress | None


@dataclass(frozen=True)
class Verdict:
    """One suspect. Only `clean` and `own` clear it, and `suspicious` asks for a person's look.
    `challenge`, `skipped` and `failed` mean that it was not seen.

    `likeness` decides, and does not move with the size of the index. It and the similarities are
    those to `nearest`, the most alike protected page. `match` names that page for an imitation.
    """

    url: str
    final_url: str | None
    status: Status
    reason: str
    detail: str = ""
    match: str | None = None
    match_id: str | None = None
    nearest: str | None = None
    likeness: float | None = None
    score: float | None = None
    text_sim: float | None = None
    vis_sim: float | None = None
    layout_distance: float | None = None
    picture_sim: float | None = None
    evidence: str | None = None  # the path of its picture
    drawing: InitVar[Callable[[], bytes] | None] = None
    fields: tuple[str, ...] = ()  # what it asks a visitor to type
    picture: InitVar[bytes | None] = None
    digest: InitVar[str] = ""  # of a saved suspect's content, which tells it from others of its URL

    def __post_init__(
        self, drawing: Callable[[], bytes] | None, picture: bytes | None, digest: str
    ) -> None:
        # Not fields, so that tables of verdicts hold no pages.
        object.__setattr__(self, "drawing", drawing and functools.cache(drawing))
        object.__setattr__(self, "picture", picture)
        object.__setattr__(self, "digest", digest)
        object.__setattr__(self, "fields", tuple(self.fields))

    def explanation(self) -> str:
        """The reason as a sentence for people."""
        return reasons.explanation(self)

    def png(self) -> bytes | None:
        """An imitation or a suspicious page beside its original. A verdict from an earlier run
        has only `evidence`."""
        drawing: Callable[[], bytes] | None = vars(self)["drawing"]
        return drawing() if drawing else None

    def screenshot(self) -> bytes | None:
        """A small JPEG of the suspect, if it was seen in this run."""
        picture: bytes | None = vars(self)["picture"]
        return picture

    def defanged(self) -> Self:
        """With the suspect's URLs written so that no mail or chat program makes links of them."""
        return dataclasses.replace(
            self,
            url=defang(self.url),
            final_url=self.final_url and defang(self.final_url),
            detail=defang(self.detail),
        )


def defang(text: str) -> str:
    return _WEB_URL.sub(lambda url: f"hxxp{url[1].lower()}://{url[2].replace('.', '[.]')}", text)


class Journal:
    """JSON lines: the conditions of the run, then each settled verdict under its suspect's key."""

    def __init__(self, path: Path, conditions: str) -> None:
        self._path = path
        self.verdicts: dict[str, Verdict] = {}
        self.inputs: dict[str, Inputs] = {}  # what a saved suspect used, which may change
        text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
        lines = text.splitlines()
        if not text.strip():
            path.write_text(json.dumps({_HEADER: conditions}) + "\n", encoding="utf-8")
            return
        if _HEADER not in _parsed(lines[0]):
            raise UsageError(f"{path} was not written by `websim match --resume`; name a new file")
        if _parsed(lines[0])[_HEADER] != conditions:
            raise UsageError(
                f"{path} is from a run with other protected pages, threshold or own sites, so its "
                "verdicts may not hold; name a new file"
            )
        for entry in map(_parsed, lines[1:]):
            try:
                key, verdict = entry["key"], Verdict(**entry["verdict"])
            except (KeyError, TypeError):  # cut short by a crash; that suspect is judged again
                continue
            self.verdicts[key] = verdict
            self.inputs[key] = Inputs(**entry.get("inputs", {}))
        if not text.endswith("\n"):
            self._append("")

    def keep(self, key: str, verdict: Verdict, inputs: Inputs) -> None:
        if verdict.status in _SETTLED:
            entry = {"key": key, "verdict": dataclasses.asdict(verdict), "inputs": vars(inputs)}
            self._append(json.dumps(entry))

    def _append(self, line: str) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(line + "\n")


def _parsed(line: str) -> dict[str, Any]:
    try:
        entry = json.loads(line)
    except ValueError:
        return {}
    return entry if isinstance(entry, dict) else {}
