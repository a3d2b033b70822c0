"""Chromium's DevTools protocol, as JSON messages over the browser's pipe."""

import asyncio
import itertools
import json
from collections.abc import Callable
from typing import Any

import orjson

Message = dict[str, Any]


class ProtocolError(Exception):
    """The browser refused a command, or is gone."""


class Connection(asyncio.Protocol):
    """One browser's two pipes. Each message ends with a zero byte."""

    def __init__(self) -> None:
        self._transports: list[Any] = []  # for writing, then for reading
        self._unfinished: list[bytes] = []
        self._numbers = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Message]] = {}
        self.sessions: dict[str, Session] = {}
        self.lost = asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transports.append(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.lost.set()
        for session in self.sessions.values():
            session.ended.set()
        for reply in self._replies.values():
            if not reply.done():
                reply.set_exception(ProtocolError("the browser is gone"))

    def close(self) -> None:
        while self._transports:
            self._transports.pop().close()
        self.connection_lost(None)

    def data_received(self, data: bytes) -> None:
        *ends, rest = data.split(b"\0")
        for end in ends:
            whole, self._unfinished = b"".join([*self._unfinished, end]), []
            self._dispatch(_parsed(whole))
        self._unfinished.append(rest)

    def _dispatch(self, message: Message) -> None:
        if "id" in message:
            reply = self._replies.get(message["id"])
            if reply and not reply.done():
                if "error" in message:
                    reply.set_exception(ProtocolError(message["error"]["message"]))
                else:
                    reply.set_result(message["result"])
        elif message["method"] == "Target.detachedFromTarget":
            if session := self.sessions.pop(message["params"]["sessionId"], None):
                session.ended.set()
        elif (session := self.sessions.get(message.get("sessionId", ""))) and (
            listener := session.listeners.get(message["method"])
        ):
            listener(message["params"])

    def post(self, method: str, parameters: Message, session: str | None = None) -> int:
        """Sends a command whose reply nobody waits for."""
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": parameters}
        if session:
            message["sessionId"] = session
        if not self.lost.is_set():
            self._transports[0].write(orjson.dumps(message) + b"\0")
        return number

    async def send(self, method: str, parameters: Message, session: str | None = None) -> Message:
        if self.lost.is_set():
            raise ProtocolError("the browser is gone")
        number = self.post(method, parameters, session)
        self._replies[number] = asyncio.get_running_loop().create_future()
        try:
            return await self._replies[number]
        finally:
            del self._replies[number]


class Session:
    """The commands and events of one tab. The browser takes its commands in order."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._name = connection, name
        self.ended = asyncio.Event()  # the tab crashed or was closed
        self.listeners: dict[str, Callable[[Message], None]] = {
            "Inspector.targetCrashed": lambda _: self.ended.set()
        }
        connection.sessions[name] = self

    def post(self, method: str, /, **parameters: Any) -> None:
        self._connection.post(method, parameters, self._name)

    async def send(self, method: str, /, **parameters: Any) -> Message:
        return await self._connection.send(method, parameters, self._name)


def _parsed(text: bytes) -> Message:
    try:
        return dict(orjson.loads(text))
    except orjson.JSONDecodeError:  # a page's text may hold half of a surrogate pair
        return dict(json.loads(text.decode(errors="replace")))
