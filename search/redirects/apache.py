"""Rules for Apache's mod_rewrite, for a virtual host or an `.htaccess` file."""

import re
from collections.abc import Iterator

from websim.search.redirects import patterns
from websim.search.redirects.planning import Rule

INSTALL = (
    "Needs mod_rewrite. In the site's <VirtualHost>, write: Include /path/to/this/file\n"
    "Up to about 1,000 rules may instead go first in the .htaccess of the site's top folder."
)
GROUP = 300  # rules that a request skips at once, unless it begins as they do
_LONGEST = 7800  # Apache reads no line of more than 8,192 bytes from an .htaccess file
_REFUSED = re.compile(r"%00|%2[Ff]|%(?![0-9A-Fa-f]{2})")  # in a path, before any rule


def can_express(rule: Rule) -> bool:
    return max(map(len, _lines(rule))) <= _LONGEST and not _REFUSED.search(rule.requests[0].path)


def lines(rules: list[Rule]) -> Iterator[str]:
    yield "RewriteEngine On"
    rules = sorted(rules, key=lambda rule: rule.requests)
    for first in range(0, len(rules), GROUP):
        group = rules[first : first + GROUP]
        if len(rules) > GROUP:
            pieces = [patterns.pieces_of(request) for rule in group for request in rule.requests]
            yield rf'RewriteCond %{{THE_REQUEST}} "!^\S+\s{patterns.start_pattern(pieces)}"'
            yield f"RewriteRule ^ - [S={len(group)}]"
        for rule in group:
            yield from _lines(rule)


def _lines(rule: Rule) -> Iterator[str]:
    if rule.origin:
        yield f'RewriteCond %{{HTTP_HOST}} "^{patterns.host_pattern(rule.origin)}$" [NC]'
    pattern, target = patterns.pattern_of(rule, r"\s"), re.sub("[$%]", r"\\\g<0>", rule.target)
    yield rf'RewriteCond %{{THE_REQUEST}} "^\S+\s{pattern}"'
    yield f'RewriteRule ^ "{target}" [R=301,L,NE,QSD]'
