"""A server in a process of its own, and many clients that ask it at once."""

import asyncio
import contextlib
import itertools
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import psutil

Question = dict[str, Any]


@dataclass(frozen=True)
class Exchange:
    question: int
    sent: float
    answered: float
    status: int  # 0 if the connection failed
    body: bytes


@contextlib.contextmanager
def served(index: Path) -> Iterator[tuple[int, psutil.Process]]:
    """`websim serve`, as its port and its process."""
    command = [sys.executable, "-m", "websim", "serve", "--index", str(index), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            greeting = server.stderr.readline()
            _, found, rest = greeting.partition("http://127.0.0.1:")
            if not found:
                raise SystemExit(greeting)
            yield int(rest.split()[0]), psutil.Process(server.pid)
        finally:
            server.terminate()


def ask(
    port: int, questions: Sequence[Question], clients: int, go_on: Callable[[int], bool]
) -> list[Exchange]:
    """Each client asks the next question as soon as it has an answer, while `go_on(asked)`.

    The clients write HTTP themselves: a full library would take much of the server's CPU.
    """
    requests = [
        f"GET /api/similar?{urlencode(question)} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        for question in questions
    ]
    numbers, exchanges = itertools.count(), []

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        status = -1
        while status and go_on(number := next(numbers)):
            question, sent = number % len(requests), time.time()
            try:
                writer.write(requests[question])
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                body = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                status = int(head.split()[1])
            except (OSError, asyncio.IncompleteReadError):
                status, body = 0, b""
            exchanges.append(Exchange(question, sent, time.time(), status, body))
        writer.close()

    async def crowd() -> None:
        await asyncio.gather(*(client() for _ in range(clients)))

    asyncio.run(crowd())
    return exchanges
