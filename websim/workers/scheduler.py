"""What a user may call a scheduler."""

from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from distributed import Client

LOCAL = "local"
Scheduler: TypeAlias = "str | Client"  # LOCAL, an address, or a client that the caller owns
