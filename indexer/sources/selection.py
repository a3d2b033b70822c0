"""The include and exclude patterns."""

from fnmatch import fnmatchcase
from urllib.parse import unquote

from websim.indexer.sources.inputs import ReadOptions


def selected(options: ReadOptions, url: str, inner_path: str | None = None) -> bool:
    """Whether the page is wanted. `inner_path` is a file's path within its source."""
    if excluded(options, url, inner_path):
        return False
    return not options.include or any(matches(p, url, inner_path) for p in options.include)


def excluded(options: ReadOptions, url: str, inner_path: str | None = None) -> bool:
    return any(matches(pattern, url, inner_path) for pattern in options.exclude)


def matches(pattern: str, url: str, inner_path: str | None = None) -> bool:
    """Plain text matches anywhere. With `*`, the pattern must run from a `/` to the end."""
    names = [] if inner_path is None else [f"/{inner_path}"]
    # The folders above a source would match by accident, unless the pattern spells out a path.
    if inner_path is None or ("/" in pattern.strip("/")):
        names += [url, unquote(url)]
    if "*" not in pattern:
        return any(pattern in name for name in names)
    glob = pattern.replace("[", "[[]").replace("?", "[?]")  # both are common in URLs
    globs = (glob, f"*/{glob.lstrip('/')}")
    return any(fnmatchcase(name, each) for name in names for each in globs)
