"""Gives a page other tags and class names, in its HTML and its CSS, so that it draws the same."""

import hashlib
import re
from dataclasses import dataclass, replace
from html import unescape
from typing import Any

import tinycss2
from resiliparse.parse.html import HTMLTree

from websim.core.capture import Capture, Document, Opener, Request, Resource, Resources

_BLOCK = "display:block;unicode-bidi:isolate"
_HEADINGS = ((2, 0.67), (1.5, 0.83), (1.17, 1), (1, 1.33), (0.83, 1.67), (0.67, 2.33))
# What the browser's own stylesheet gives each tag that is renamed.
_DEFAULTS = {
    **dict.fromkeys(("div", "section", "article", "main", "nav"), _BLOCK),
    **dict.fromkeys(("header", "footer", "aside", "figcaption"), _BLOCK),
    **{
        f"h{level}": f"{_BLOCK};font-weight:bold;font-size:{size}em;margin-block:{margin}em"
        for level, (size, margin) in enumerate(_HEADINGS, 1)
    },
    "p": f"{_BLOCK};margin-block:1em",
    "figure": f"{_BLOCK};margin:1em 40px",
    "span": "",
    "time": "",
    **dict.fromkeys(("b", "strong"), "font-weight:bolder"),
    **dict.fromkeys(("i", "em"), "font-style:italic"),
}
_PIECE = re.compile(
    r"<!--.*?-->|<(style|script|textarea|title)\b([^>]*)>(.*?)</\1>"
    r"""|<(/?)([a-zA-Z][\w:-]*)((?:[^>"]|"[^"]*")*)>""",
    re.DOTALL,
)
_NAMING = re.compile(r'\s(class|role)="([^"]*)"')


def _alias(name: str, seed: int) -> str:
    return "x-" + hashlib.blake2b(f"{seed} {name}".encode(), digest_size=5).hexdigest()


def rewrite_html(html: str, seed: int) -> str:
    def naming(found: re.Match[str]) -> str:
        # Selectors such as [class*=col] go on matching the old value under a new name.
        kept = f' data-{_alias(found[1], seed)}="{found[2]}"'
        names = " ".join(_alias(name, seed) for name in unescape(found[2]).split())
        return f'{kept} class="{names}"' if found[1] == "class" else kept

    def piece(found: re.Match[str]) -> str:
        if found[1] == "style":
            return f"<style{found[2]}>{rewrite_css(found[3], seed)}</style>"
        if not found[5]:
            return found[0]
        tag = _alias(found[5], seed) if found[5] in _DEFAULTS else found[5]
        return f"<{found[4]}{tag}{_NAMING.sub(naming, found[6])}>"

    rules = "".join(f"{_alias(tag, seed)}{{{css}}}" for tag, css in _DEFAULTS.items())
    rules += "[hidden]{display:none}:not(table,img)[align=center]{text-align:-webkit-center}"
    doctype = re.search(r"<!doctype[^>]*>", html[:2000], re.IGNORECASE)
    # Parsing first closes every tag, which the new ones would not do by themselves.
    closed = HTMLTree.parse(html).document.query_selector("html").html
    renamed = _PIECE.sub(piece, closed)
    styled = re.sub(
        r"<head\b[^>]*>", rf"\g<0><style>@layer base{{{rules}}}</style>", renamed, count=1
    )
    return (doctype[0] if doctype else "") + styled


def rewrite_css(css: str, seed: int) -> str:
    return _rules(tinycss2.parse_component_value_list(css, skip_comments=True), seed)


def _rules(tokens: list[Any], seed: int) -> str:
    text, prelude = [], []
    for token in tokens:
        if token.type == "{} block":
            is_at_rule = any(part.type == "at-keyword" for part in prelude)
            head = _plain(prelude) if is_at_rule else _selector(prelude, seed)
            text.append(f"{head}{{{_rules(token.content, seed)}}}")
            prelude = []
        elif token == ";":
            text.append(_plain(prelude) + ";")
            prelude = []
        else:
            prelude.append(token)
    return "".join(text) + _plain(prelude)


def _plain(tokens: list[Any]) -> str:
    return str(tinycss2.serialize([token for token in tokens if token.type != "error"]))


def _selector(tokens: list[Any], seed: int) -> str:
    text = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "ident" and before == ".":
            text.append(_alias(token.value, seed))
        elif token.type == "ident" and before != ":" and token.lower_value in _DEFAULTS:
            text.append(_alias(token.lower_value, seed))
        elif token.type == "function" and not token.lower_name.startswith("nth"):
            text.append(f"{token.name}({_selector(token.arguments, seed)})")
        elif token.type == "[] block":
            renamed = re.sub(
                r"^\[\s*(class|role)\b", lambda m: f"[data-{_alias(m[1], seed)}", token.serialize()
            )
            text.append(renamed)
        else:
            text.append(_plain([token]))
    return "".join(text)


@dataclass(frozen=True)
class _Sheets:
    resources: Resources
    seed: int
    scope = None

    def fetch(self, request: Request) -> Resource | None:
        found = self.resources.fetch(request)
        if found is None or "css" not in found.content_type:
            return found
        css = rewrite_css(found.body.decode("utf-8-sig", "replace"), self.seed)
        return Resource(found.url, "text/css; charset=utf-8", css.encode())


@dataclass(frozen=True)
class _Opener:
    opener: Opener
    seed: int

    def open(self) -> Document:
        page = self.opener.open()
        html = rewrite_html(page.html, self.seed)
        return Document(html, page.address, _Sheets(page.resources, self.seed))


def rewritten(capture: Capture, seed: int) -> Capture:
    return replace(capture, opener=_Opener(capture.opener, seed))
