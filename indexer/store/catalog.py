"""The tables that belong to the whole index: aliases, problems, templates and notes."""

import json
from collections.abc import Iterable, Iterator, Mapping

from websim.core.capture import Problem
from websim.core.errors import UsageError
from websim.core.identity import page_url
from websim.indexer.store.records import capture_key, encode_json, text_bytes, url_key
from websim.indexer.store.transaction import Transaction

TABLES = ("aliases", "problems", "templates", "notes")
CACHE_NOTES = "watchlist/"  # made from the pages, and made again if they are missing
_LONGEST_KEY = 511  # LMDB's limit


class Catalog:
    """One transaction of it. The methods that change it work within `Store.write_catalog`."""

    def __init__(self, txn: Transaction) -> None:
        self.txn = txn

    def alias(self, url: str) -> str | None:
        stored = self.txn.get("aliases", url_key(url))
        return None if stored is None else json.loads(stored)[1]

    def aliases(self) -> dict[str, str]:
        return dict(json.loads(stored) for _, stored in self.txn.items("aliases"))

    def add_aliases(self, aliases: Mapping[str, str]) -> None:
        """Lets each requested URL name the page that it redirected to."""
        for requested, final in aliases.items():
            if (url := page_url(requested)) != final:
                self.txn.put("aliases", url_key(url), encode_json([url, final]))

    def drop_aliases(self, requested: Iterable[str]) -> None:
        for url in requested:
            self.txn.delete("aliases", url_key(url))

    def problems(self, url: str | None = None) -> Iterator[Problem]:
        """All, or those of one URL, oldest first."""
        found = self.txn.items("problems", b"" if url is None else url_key(url))
        return (Problem(**json.loads(stored)) for _, stored in found)

    def failures(self, url: str | None = None) -> Iterator[Problem]:
        """The problems that a user is told of."""
        return (problem for problem in self.problems(url) if not problem.history_only)

    def add_problems(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            self.txn.put("problems", _problem_key(problem), encode_json(vars(problem)))

    def drop_problems(self, problems: Iterable[Problem]) -> None:
        for problem in list(problems):
            self.txn.delete("problems", _problem_key(problem))

    def solve(self, url: str, captured_at: int | None) -> None:
        """Drops the URL's problems of that capture and of no known one, or with no time all."""
        self.drop_problems(
            problem
            for problem in self.problems(url)
            if captured_at is None or problem.captured_at in (None, captured_at)
        )

    def template(self, group: int) -> bytes | None:
        return self.txn.get("templates", group.to_bytes(8))

    def put_templates(self, templates: Mapping[int, bytes | None]) -> None:
        """By group. None deletes one."""
        for group, packed in templates.items():
            if packed is None:
                self.txn.delete("templates", group.to_bytes(8))
            else:
                self.txn.put("templates", group.to_bytes(8), packed)

    def note(self, key: str) -> bytes | None:
        """Notes are small records of the features, such as the game's rounds."""
        return self.txn.get("notes", _note_key(key))

    def notes(self, prefix: str = "") -> dict[str, bytes]:
        found = self.txn.items("notes", text_bytes(prefix))
        return {key.decode(errors="surrogatepass"): value for key, value in found}

    def put_notes(self, notes: Mapping[str, bytes | None]) -> None:
        """None deletes a note."""
        for key, value in notes.items():
            if value is None:
                self.txn.delete("notes", _note_key(key))
            else:
                self.txn.put("notes", _note_key(key), value)


def _problem_key(problem: Problem) -> bytes:
    if not problem.url:
        return url_key(f"\0{problem.source}\0{problem.reason}\0{problem.detail}")
    if problem.captured_at is None:
        return url_key(problem.url)
    return capture_key(problem.url, problem.captured_at)


def _note_key(key: str) -> bytes:
    encoded = text_bytes(key)
    if not 0 < len(encoded) <= _LONGEST_KEY:
        raise UsageError(f"a note's key has {len(encoded)} bytes; give 1 to {_LONGEST_KEY}")
    return encoded
