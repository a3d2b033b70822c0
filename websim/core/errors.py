"""The errors that websim raises. Each message is one line: what was wrong, and what to do."""

from websim.core.logins import without_logins


class WebsimError(Exception):
    """The base of every error that websim raises on purpose."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(without_logins(a) if isinstance(a, str) else a for a in args))


class UsageError(WebsimError, ValueError):
    """An argument has a value that cannot work."""


class SourceError(WebsimError):
    """A source is missing, unreadable or holds no page."""


class BrowserError(WebsimError):
    """No Chromium was found, or it does not start."""


class StoreError(WebsimError):
    """An index is missing, damaged, locked, too new or out of space."""


class UnknownPageError(WebsimError, LookupError):
    """The index does not hold the page that was asked for."""


class PageError(WebsimError):
    """One page could not be read or rendered. A build records it and goes on.

    `reason` is a short fixed name to count by, such as `timeout`. `skipped` marks a page that is
    no content (an error page, a challenge, a PDF) as against one that should have worked.
    """

    def __init__(self, reason: str, detail: str, skipped: bool = False) -> None:
        super().__init__(reason, detail, skipped)
        self.reason = reason
        self.detail = without_logins(detail)
        self.skipped = skipped

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"


class ClusterError(WebsimError):
    """Dask is not installed, its scheduler is out of reach, or a worker cannot do its part."""


class EncoderError(UsageError):
    """The sentence encoder is not installed, cannot be loaded, or gives no vectors."""
