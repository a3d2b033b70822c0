"""The rules of a style sheet that apply on a desktop screen.

Pages carry hundreds of kilobytes of CSS, on which a full tokeniser in Python spends ten times the
rest of the page's time. So a sheet is only cut at its braces, and the few rules that matter are
read further.
"""

import functools
import re
from itertools import pairwise

_COMMENT_OR_STRING = re.compile(
    r"""/\*.*?(?:\*/|\Z)|\\.|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?""", re.DOTALL
)
_PUNCTUATION = re.compile(r"\\?([{};])")
_LENGTH = re.compile(r"([-+]?(?:\d{1,12}(?:\.\d*)?|\.\d+))([a-z%]*)")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "vw": 12.8, "vh": 10, "cm": 38}
_WIDTH_RANGE = re.compile(r"(?:([\d.a-z]+)([<>])=?)?width(?:([<>])=?([\d.a-z]+))?")
_TRUE_FEATURES = frozenset(
    ("orientation:landscape", "hover:hover", "pointer:fine", "prefers-color-scheme:light", "color")
)
_LONGEST_QUERY = 1000

Declarations = dict[str, str]
Rule = tuple[str, str]  # its selectors and its declarations


def rules_of(sheet: str, width: int) -> list[Rule]:
    """In their order. Rules that are nested in other style rules are left out."""
    rules: list[Rule] = []
    applying = [True]  # for each open block, whether the rules in it apply
    sheet = _COMMENT_OR_STRING.sub(_harmless, sheet.lstrip().removeprefix("<!--"))
    for piece in sheet.split("}"):
        head, brace, body = piece.partition("{")
        if brace and "{" not in body and ";" not in head:  # as nearly all are
            if applying[-1]:
                rules.append((head, body))
            continue
        *heads, body = piece.split("{")
        if not heads:
            if len(applying) > 1:
                applying.pop()
            continue
        for outer, inner in pairwise(heads):
            prelude = _prelude(outer)
            if applying[-1] and not prelude.startswith("@"):
                rules.append((prelude, inner.rpartition(";")[0]))
            applying.append(applying[-1] and _applies(prelude.lower(), width))
        if applying[-1]:
            rules.append((_prelude(heads[-1]), body))
    return rules


def _harmless(found: re.Match[str]) -> str:
    """No comment, and a string with its braces and semicolons escaped."""
    if found[0][0] == "/":
        return ""
    return _PUNCTUATION.sub(lambda mark: f"\\{ord(mark[1]):06x}", found[0])


def _prelude(head: str) -> str:
    return head.rpartition(";")[2].strip()


def _applies(prelude: str, width: int) -> bool:
    if prelude.startswith("@media"):
        return media_matches(prelude.removeprefix("@media"), width)
    return prelude.startswith(("@layer", "@supports")) and "not" not in prelude.split()[1:2]


@functools.lru_cache(maxsize=256)
def media_matches(queries: str, width: int) -> bool:
    """A feature that is not known here does not match."""
    for query in queries[:_LONGEST_QUERY].lower().split(","):
        query = query.strip().removeprefix("only ")
        tests = re.split(r"\band\b", query.removeprefix("not "))
        passes = all(_holds("".join(test.split()).strip("()"), width) for test in tests)
        if passes != query.startswith("not "):
            return True
    return False


def _holds(test: str, width: int) -> bool:
    name, _, value = test.replace("device-", "").partition(":")
    if name in ("min-width", "max-width") and (limit := pixels(value)) is not None:
        return width >= limit if name == "min-width" else width <= limit
    if found := _WIDTH_RANGE.fullmatch(test):
        before, after = pixels(found[1] or "") or 0, pixels(found[4] or "") or 0
        holds = {"<": before <= width, ">": before >= width}.get(found[2], True)
        return holds and {"<": width <= after, ">": width >= after}.get(found[3], True)
    return test in ("", "all", "screen") or test in _TRUE_FEATURES


def declarations_of(body: str) -> tuple[Declarations, Declarations]:
    """The normal ones and the important ones, in lower case."""
    normal: Declarations = {}
    important: Declarations = {}
    if "/*" in body:
        body = _COMMENT_OR_STRING.sub(_harmless, body)
    for declaration in body.lower().split(";"):
        name, colon, value = declaration.partition(":")
        value, mark, _ = value.partition("!")
        if colon:
            (important if mark else normal)[name.strip()] = value.strip()
    return normal, important


def pixels(value: str) -> float | None:
    """None for a value that is no length, or that depends on the size of another element."""
    if not (found := _LENGTH.fullmatch(value)):
        return None
    number = float(found[1])
    return number * _PIXELS[found[2]] if found[2] in _PIXELS else None if number else 0.0
