"""SQLite's FTS5 and bm25s, on the titles and main texts that websim extracted."""

import re
import sqlite3
from collections.abc import Sequence

import bm25s
import Stemmer

Hits = list[tuple[str, str]]  # URL and snippet
Pages = Sequence[tuple[str, str, str]]  # URL, title and text

_TITLE_WEIGHT = 5
_SNIPPET_CHARS = 180


class Fts5:
    def __init__(self, pages: Pages) -> None:
        self._urls, self._db = [url for url, _, _ in pages], sqlite3.connect(":memory:")
        self._db.execute("create virtual table pages using fts5(title, text, tokenize=porter)")
        rows = ((row, title, text) for row, (_, title, text) in enumerate(pages))
        self._db.executemany("insert into pages (rowid, title, text) values (?, ?, ?)", rows)
        self._db.execute(
            f"insert into pages (pages, rank) values ('rank', 'bm25({_TITLE_WEIGHT})')"
        )
        self._db.execute("insert into pages (pages) values ('optimize')")

    def search(self, text: str, snippets: bool = False) -> Hits:
        """Any of the words. A name such as work_mem is a phrase."""
        query = " OR ".join('"{}"'.format(word.replace('"', '""')) for word in text.split())
        shown = "snippet(pages, 1, '', '', '…', 28)" if snippets else "''"
        sql = f"select rowid, {shown} from pages where pages match ? order by rank limit 10"
        return [(self._urls[row], snippet) for row, snippet in self._db.execute(sql, [query])]


class Bm25s:
    """It has no snippets, so it gets the cheapest: the text around a word's first occurrence."""

    def __init__(self, pages: Pages, backend: str = "numpy") -> None:
        self._pages, self._stemmer = pages, Stemmer.Stemmer("en")
        self._lower = [text.lower() for _, _, text in pages]
        self._engine = bm25s.BM25(backend=backend)
        texts = (f"{title} " * _TITLE_WEIGHT + text for _, title, text in pages)
        self._engine.index([*map(self._tokens, texts)], show_progress=False)

    def _tokens(self, text: str) -> list[str]:
        return list(self._stemmer.stemWords(re.findall(r"\w+", text.lower())))

    def search(self, text: str, snippets: bool = False) -> Hits:
        words = [word for word in self._tokens(text) if word in self._engine.vocab_dict]
        if not words:
            return []
        rows, scores = self._engine.retrieve([words], k=10, show_progress=False)
        found = rows[0][scores[0] > 0].tolist()
        return [(self._pages[r][0], self._snippet(r, words) if snippets else "") for r in found]

    def _snippet(self, row: int, words: list[str]) -> str:
        place = next((at for at in map(self._lower[row].find, words) if at >= 0), 0)
        start = max(place - _SNIPPET_CHARS // 3, 0)
        return self._pages[row][2][start : start + _SNIPPET_CHARS]
