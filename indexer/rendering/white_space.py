"""The white space of runs: collapsed in prose, and kept in code."""

import re

CODE_TAGS = ("pre", "xmp", "listing", "plaintext")

# Control characters, soft hyphens, lone surrogates, and the private code points of icon fonts.
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\ud800-\uf8ff\ufeff]")
_OTHER_SPACE = re.compile(r"[^\S \t\n]")


def _is_plain(text: str) -> bool:
    return text.isprintable() or text.replace("\n", "").replace("\t", "").isprintable()


def clean_text(text: str) -> str:
    return " ".join((text if _is_plain(text) else _NOT_TEXT.sub("", text)).split())


def clean_code(text: str) -> str:
    """Its only white space is spaces, tabs and line feeds."""
    if _is_plain(text):
        return text
    return _OTHER_SPACE.sub(" ", _NOT_TEXT.sub("", text).replace("\r", ""))


def divide_gap(gap: str) -> tuple[str, str]:
    """The white space between two runs of code, as the end of one and the start of the other."""
    if "\n" not in gap:
        return gap, ""
    return gap[: gap.index("\n")] + "\n" * gap.count("\n"), gap[gap.rindex("\n") + 1 :]
