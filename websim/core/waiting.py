"""Long waits call back, so that their caller can end them by raising."""

from collections.abc import Callable

Heartbeat = Callable[[], None]
HEARTBEAT_SECONDS = 0.5


def no_heartbeat() -> None:
    """For a wait that nobody watches."""
