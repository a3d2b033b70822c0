"""The name and password in a URL, which websim neither stores nor prints."""

import re

_IN_URL = re.compile(r"\A([a-z][\w+.-]*://)[^/]*@", re.IGNORECASE)
# In a URL that was typed, a password may hold any sign. A port after the colon is no password.
_IN_TEXT = re.compile(r"""://(?:[^\s/?#"]*@|[^\s/?#:@"\[]*+:(?!\d*+[/?#])[^\s"]*@)""")


def url_without_login(url: str) -> str:
    return _IN_URL.sub(r"\1", url) if "@" in url else url


def without_logins(text: str) -> str:
    """For a text that may quote URLs, valid or not."""
    return _IN_TEXT.sub("://", text) if "@" in text else text
