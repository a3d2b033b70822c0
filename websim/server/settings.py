"""What a server allows, and the limits past which it refuses a request."""

import ipaddress
import re
from dataclasses import dataclass

from websim.core.errors import UsageError
from websim.core.settings import MIB

DEFAULT_PORT = 8000
WRITER_SECONDS = 5.0  # to wait for a build in another process
BODY_BYTES = 32 * MIB
BODY_SECONDS = 10.0  # by which a body may fall behind...
BODY_BYTES_A_SECOND = 8 * 1024  # ...this rate
MOST_HITS = 200
MOST_SOURCES = 1000  # URLs, or pages given as text, in one job
RENDER_QUEUE = 8  # uploads that are being read or rendered
JOB_QUEUE = 8  # jobs that wait or run
# Fewer of those whose results are large.
KEPT_JOBS = {"match": 20, "cluster": 4, "dedupe": 4, "changes": 4, "redirects": 4}
KEPT_OTHER_JOBS = 100
KEPT_UPLOADS = 64
KEPT_FOLDERS = 8  # that wait for their job
FOLDER_FILES = 20_000

_TOKEN = re.compile(r"[\w.~+/=-]{16,}", re.ASCII)  # what a header and a cookie carry unchanged


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    token: str | None = None
    allow_hosts: tuple[str, ...] = ()  # further names that requests may be addressed to
    allow_fetch: bool = False
    allow_write: bool = False
    allow_game: bool = False  # `allow_write` includes it

    def __post_init__(self) -> None:
        example = "such as the output of `openssl rand -hex 16`"
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise UsageError(f"a token needs 16 or more letters, digits or -._~+/=, {example}")
        for name in (self.host, *self.allow_hosts):
            if self.token is None and not _is_loopback(name):
                raise UsageError(
                    f"other machines can reach {name or 'every address'}, so it needs a token; "
                    f"set WEBSIM_TOKEN or --token to a secret, {example}"
                )

    @property
    def folder_bytes(self) -> int:
        """A client that may add pages may also upload large archives."""
        return (8192 if self.allow_write else 512) * MIB

    @property
    def saves_game(self) -> bool:
        return self.allow_game or self.allow_write


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
