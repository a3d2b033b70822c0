"""Rules for nginx, to include in a `server` block."""

import re
from collections.abc import Iterator

from websim.search.redirects import patterns
from websim.search.redirects.locations import host_of
from websim.search.redirects.planning import Rule

INSTALL = "In the site's `server` block, write: include /path/to/this/file;"
MOST_SINGLE = 1000  # each `if` costs kilobytes, and time in every request; more go into tables
_LONGEST = 3800  # nginx reads no parameter of more than 4,096 bytes
_REFUSED = re.compile(r"%00|%(?![0-9A-Fa-f]{2})")  # in a path, with 400 before any rule
_NOT_IN_TABLES = re.compile(r'[$"\\]|\?\*$')
# A row is [HOST]PATH[?QUERY] TARGET, where ?* stands for any query.
_LOOK_UP = (
    r'if ($websim_rows ~ "^(?:www\.)?([^/]*+)([^? ]*+)(\S*+) [\s\S]*?\n\1?\2(?:\3|\?\*) '
    r'(?<websim_to>\S+)") { return 301 $websim_to; }'
)


def can_express(rule: Rule) -> bool:
    longest = max(len(_condition(rule)), len(_target(rule)))
    return longest <= _LONGEST and not _REFUSED.search(rule.requests[0].path)


def lines(rules: list[Rule]) -> Iterator[str]:
    has_port = any(":" in host_of(rule.origin) for rule in rules)
    yield f'set $websim_url "{"$http_host" if has_port else "$host"}$request_uri";'
    rows = []
    for rule in rules:
        if len(rules) > MOST_SINGLE and (own := _rows(rule)):
            rows += own
        else:
            yield f'if ({_condition(rule)}) {{ return 301 "{_target(rule)}"; }}'
    if rows:
        yield "# A request is looked up only in the tables whose URLs begin as it does."
        yield 'set $websim_rows "$websim_url ";'
        for table in _tables(sorted(rows)):
            start = patterns.start_pattern([list(map(patterns.literal, url)) for url, _ in table])
            yield f'if ($request_uri ~ "^{start}") {{ set $websim_rows "$websim_rows'
            yield from (row for _, row in table)
            yield '"; }'
        yield _LOOK_UP


def _condition(rule: Rule) -> str:
    pattern = patterns.pattern_of(rule, "$")
    if rule.origin:
        return f'$websim_url ~ "^{patterns.host_pattern(rule.origin)}{pattern}"'
    return f'$request_uri ~ "^{pattern}"'


def _target(rule: Rule) -> str:
    """nginx has no way to write a dollar sign."""
    return rule.target.replace("$", "%24")


def _rows(rule: Rule) -> list[tuple[str, str]]:
    """Each with its URL. Empty if a table cannot hold them."""
    urls = [url for request in rule.requests for url in patterns.spellings_of(request)]
    host, rest = host_of(rule.origin), f"{'?*' * rule.any_query} {_target(rule)}"
    rows = [(url, host + url + rest) for url in urls]
    unfit = any(_NOT_IN_TABLES.search(url) or len(row) > _LONGEST // 4 for url, row in rows)
    return [] if unfit else rows


def _tables(rows: list[tuple[str, str]]) -> Iterator[list[tuple[str, str]]]:
    start, size = 0, 0
    for place, (_, row) in enumerate(rows):
        if size + len(row) > _LONGEST:
            yield rows[start:place]
            start, size = place, 0
        size += len(row) + 1
    yield rows[start:]
