"""Starting and stopping a server."""

import contextlib
import socket
import threading
import time
from typing import Self, Unpack

import uvicorn

from websim.core.arguments import Name, Names, as_tuple
from websim.core.errors import UsageError, WebsimError
from websim.index import Index
from websim.indexer.build.loading import BrowserArguments
from websim.server.app import create_app
from websim.server.service import Service
from websim.server.settings import DEFAULT_PORT, Settings

_GRACE_SECONDS = 3  # for requests that are under way at the end


class Server:
    """A running server. It has a thread of its own, so it works in a notebook."""

    def __init__(
        self, service: Service, listener: socket.socket, cleanup: contextlib.ExitStack
    ) -> None:
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        config = uvicorn.Config(
            create_app(service),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        self._cleanup = cleanup.pop_all()

    def wait(self) -> None:
        """Block until it is closed, or until Ctrl-C."""
        while self._thread.is_alive():
            time.sleep(0.1)  # in Python 3.11, a signal during `join` makes the thread seem dead

    def close(self) -> None:
        """Cancels its jobs. Pages that they have indexed stay."""
        self._server.should_exit = True
        self._thread.join()
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Server({self.url!r})"


def serve(
    path: Name,
    *,
    host: str = Settings.host,
    port: int = DEFAULT_PORT,
    token: str | None = None,
    allow_host: Names = (),
    allow_fetch: bool = False,
    allow_write: bool = False,
    allow_game: bool = False,
    **arguments: Unpack[BrowserArguments],
) -> Server:
    """Serve an index's HTTP API and web interface in the background, at the result's `url`.

    The options are those of `websim serve`. Port 0 takes any free one.
    """
    settings = Settings(host, token, as_tuple(allow_host), allow_fetch, allow_write, allow_game)
    # A URL comes from whoever sends the request, so naming a private address does not permit it.
    arguments["allow_private"] = bool(arguments.get("allow_private"))
    with contextlib.ExitStack() as cleanup:
        listener = cleanup.enter_context(_listen(host, port))
        index = cleanup.enter_context(Index.open(path, create=allow_write, **arguments))
        service = Service(index, settings)
        cleanup.callback(service.close)
        return Server(service, listener, cleanup)


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 1 << 16:
        raise UsageError(f"the port is {port}; give 1 to 65535, or 0 for any free one")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise WebsimError(
            f"cannot listen on {host}:{port} ({cause}); choose another --port or --host"
        ) from None
    # Connections inherit it. Without it a body waits 40 ms for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
