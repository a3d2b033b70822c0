"""Finds the article that a page carries as JSON, for its scripts to show."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

_ASSIGNMENT = re.compile(r"""\s*(?:(?:window|self)\.|var |let |const )[\w$]+\s*=\s*(?=[{\[])""")
_BODY_KEY = re.compile(r"body|content|html|text|markdown|mdx?$|paragraphs|blocks|story|rendered")
# What lies under these is not what the page is about.
_ASIDE_KEY = re.compile(
    r"i18n|translation|messages|locales?$|dictionary|consent|cookie|privacy|terms|legal|footer|menu"
    r"|navigation|related|recommend|comments?$|reviews?$|(next|prev|previous)_?(post|article)"
    r"|author|creator|publisher|byline|^bio|image|video|caption|excerpt|summary|teaser|^seo"
)
_TEXT_KEYS = ("text", "value", "html", "content", "body", "children", "data", "paragraph")
_TITLE_KEYS = ("headline", "title")
_SENTENCE_END = re.compile(r"[^\W\d][.!?।؟](?:[\s<&]|$)|[。！？]|[\u0e01-\u0e5b] ")
_CODE = re.compile(r"\s*[{\[]\s*[\"{\[]|\s*(?:<svg|<script|<style|[(!]?function\b|var \w+ ?=)")
_TAG = re.compile(r"</?(?:p|div|br|h[1-6]|ul|li|a|b|i|em|strong|span|pre|section)(?:\s[^<>]*)?/?>")
_ANY_TAG = re.compile(r"<[^<>]*>")
_MARKDOWN = re.compile(r"^(?:#{1,6} |```|[-*>] )|\*\*\w|\]\([^()\s]+\)|`\w", re.MULTILINE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_SHORTEST = 120  # bytes of text; less is a caption or a summary
_LONG = 1000
_MOST_JSON = 5_000_000  # characters of a page's scripts
_MOST_VALUES = 200_000
_LONGEST_ARTICLE, _LONGEST_MARKDOWN = 500_000, 60_000  # characters
_DEEPEST_RICH_TEXT = 12


class Article(NamedTuple):
    title: str  # may be empty
    html: str
    script: LexborNode
    is_own: bool  # it has the page's title, or is declared to be its article


def embedded_article(tree: LexborHTMLParser, page_title: str) -> Article | None:
    """Of several texts: the one with the page's title, then a declared body, then the longest."""
    best: tuple[tuple[bool, int, int], str, str, LexborNode] | None = None
    for script, data in _data(tree):
        for key, title, text in _texts(data):
            size = len(_ANY_TAG.sub("", text).encode(errors="replace"))
            if size < _SHORTEST or _CODE.match(text) or not _SENTENCE_END.search(text):
                continue
            declared = 2 if key == "articlebody" else bool(_BODY_KEY.search(key))
            rank = bool(declared and title and title in page_title), declared, size
            # Under any other key, one short paragraph is a description.
            has_paragraphs = size >= 2 * _SHORTEST and ("\n" in text.strip() or "</p>" in text)
            if (declared or has_paragraphs or size >= _LONG) and (best is None or rank > best[0]):
                best = rank, title, text, script
    if best is None:
        return None
    title, text = (_SURROGATE.sub("", each) for each in best[1:3])
    return Article(html.unescape(title), _as_html(text), best[3], best[0][0] or best[0][1] == 2)


def _data(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, Any]]:
    decoder, room = json.JSONDecoder(strict=False), _MOST_JSON  # pages leave line feeds in strings
    for script in tree.css("script:not([src])"):
        text = script.text().strip()
        assignment = _ASSIGNMENT.match(text)
        if not (assignment or "json" in (script.attrs.get("type") or "").lower()):
            continue
        if len(text) <= room:
            room -= len(text)
            text = text[assignment.end() :] if assignment else text.removeprefix("<!--").lstrip()
            try:
                yield script, decoder.raw_decode(text)[0]
            except (ValueError, RecursionError):
                continue


def _texts(data: Any) -> Iterator[tuple[str, str, str]]:
    """Each long text, with its key in lower case and the title of the nearest object with one."""
    waiting = [("", "", data)]
    for _ in range(_MOST_VALUES):
        if not waiting:
            return
        key, title, value = waiting.pop()
        if isinstance(value, str):
            if 3 * len(value) >= _SHORTEST:
                yield key, title, value[:_LONGEST_ARTICLE]
        elif isinstance(value, dict):
            title = _title_of(value) or title
            members = ((name.lower(), member) for name, member in reversed(value.items()))
            waiting += [
                (name, title, each) for name, each in members if not _ASIDE_KEY.search(name)
            ]
        elif isinstance(value, list):
            is_body = _BODY_KEY.search(key) and not any(map(_title_of, value))
            if is_body and (text := "\n\n".join(filter(None, map(_rich_text, value)))):
                yield key, title, text[:_LONGEST_ARTICLE]
            else:
                waiting += [(key, title, each) for each in reversed(value)]


def _title_of(value: Any) -> str:
    titles = map(value.get, _TITLE_KEYS) if isinstance(value, dict) else ()
    return next((title.strip()[:300] for title in titles if isinstance(title, str)), "")


def _rich_text(node: Any, depth: int = 0) -> str:
    """The text of one paragraph of a list, which may be a tree of spans."""
    if isinstance(node, str):
        return node
    if depth < _DEEPEST_RICH_TEXT and isinstance(node, list):
        texts = [_rich_text(each, depth + 1) for each in node]
        are_blocks = all(isinstance(e, dict) and ("children" in e or "content" in e) for e in node)
        return ("\n\n" if are_blocks else "").join(texts)
    if depth < _DEEPEST_RICH_TEXT and isinstance(node, dict):
        texts = [_rich_text(node[key], depth + 1) for key in _TEXT_KEYS if key in node]
        return next(filter(None, texts), "")
    return ""


def _as_html(text: str) -> str:
    if not _TAG.search(text) and _TAG.search(unescaped := html.unescape(text)):
        text = unescaped
    if _MARKDOWN.search(text) and not text.lstrip().startswith("<"):
        from markdown_it import MarkdownIt

        return str(MarkdownIt().enable("table").render(text[:_LONGEST_MARKDOWN]))
    if re.search(r"<(?:p|div|li|pre)[\s>]", text):
        return text
    if not _TAG.search(text):
        text = html.escape(html.unescape(text))
    return "".join(f"<p>{line}</p>" for line in text.splitlines() if line.strip())
