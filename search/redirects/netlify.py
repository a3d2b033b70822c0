"""Rules for Netlify's `_redirects` file."""

import re
from collections.abc import Iterator

from websim.search.redirects.locations import encoded
from websim.search.redirects.planning import Rule

INSTALL = "Save this file as _redirects in the folder that Netlify publishes."
_PLACEHOLDER = re.compile(r"\*|[/=]:")
_PLAIN_QUERY = re.compile(r"[\w.~-]+=[\w.~-]+(?:&[\w.~-]+=[\w.~-]+)*")


def can_express(rule: Rule) -> bool:
    """A rule with no query holds for every query, and a query is passed on to the target."""
    own = rule.requests[0]
    if _PLACEHOLDER.search(str(own)):
        return False
    if not own.query:
        return rule.any_query
    paths = {request.path for request in rule.requests}
    return bool(_PLAIN_QUERY.fullmatch(own.query)) and re.split("[?#]", rule.target)[0] not in paths


def lines(rules: list[Rule]) -> Iterator[str]:
    """Netlify takes the first rule that matches, and ignores a last slash."""
    for rule in sorted(rules, key=lambda rule: -rule.requests[0].query.count("=")):
        query = rule.requests[0].query
        target = re.sub(r"(?<=[/=]):|:(?=splat)", "%3A", rule.target)
        status = "301!" if query or rule.origin else "301"  # with !, also where a file exists
        paths = {each.path.rstrip("/"): encoded(each.path) for each in reversed(rule.requests)}
        for path in reversed(paths.values()):
            if not _PLACEHOLDER.search(path):
                yield " ".join(
                    filter(None, [rule.origin + path, *query.split("&"), target, status])
                )
