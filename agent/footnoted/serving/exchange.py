"""One HTTP request and its reply, which can be a refusal at any stage."""

import json
from contextlib import suppress
from dataclasses import dataclass, field

import anyio
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

_LINGER_SECONDS = 5
# The first of the codes that JSON-RPC leaves to servers.
_SERVER_ERROR = -32000


@dataclass(eq=False)
class Refusal(Exception):
    status: int
    code: str
    message: str
    retryable: bool = False
    headers: dict[str, str] = field(default_factory=dict)

    def as_json_rpc(self, request_id: str | int | None) -> bytes:
        error = {
            "code": _SERVER_ERROR,
            "message": self.message,
            "data": {"code": self.code, "retryable": self.retryable},
        }
        return json.dumps({"jsonrpc": "2.0", "id": request_id, "error": error}).encode()


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.headers = Headers(scope=scope)
        self._receive, self._send = receive, send
        self._body: bytes | None = None
        self._all_received = self._replayed = self._started = self._streaming = self.finished = False

    async def read_body(self, max_bytes: int) -> bool:
        """False, as soon as it is known, if the body is longer than that."""
        declared = self.headers.get("content-length", "")
        if declared.isdecimal() and int(declared) > max_bytes:
            return False
        body = bytearray()
        while not self._all_received:
            body += await self._next_chunk()
            if len(body) > max_bytes:
                return False
        self._body = bytes(body)
        return True

    async def receive(self) -> Message:
        """For the application: the body that was read, and then word of the client leaving."""
        if self._replayed:
            return await self._receive()
        self._replayed = True
        return {"type": "http.request", "body": self._body, "more_body": False}

    async def send(self, message: Message) -> None:
        await self._send(message)
        if message["type"] == "http.response.start":
            self._started = True
            self._streaming = Headers(raw=message["headers"]).get("content-type", "").startswith("text/event-stream")
        elif not message.get("more_body"):
            self.finished = True

    async def refuse(self, refusal: Refusal) -> None:
        reply = refusal.as_json_rpc(self.member("id"))
        if not self._started:
            headers = {"content-type": "application/json", "content-length": str(len(reply)), **refusal.headers}
            raw = Headers(headers | {"connection": "close"}).raw
            await self._send({"type": "http.response.start", "status": refusal.status, "headers": raw})
            await self._send({"type": "http.response.body", "body": reply, "more_body": True})
            # Closing on unread input resets the connection, and a client that is still sending would miss the reply.
            with anyio.move_on_after(_LINGER_SECONDS), suppress(ClientDisconnect):
                while not self._all_received:
                    await self._next_chunk()
            await self._send({"type": "http.response.body"})
        elif self._streaming and not self.finished:
            await self._send({"type": "http.response.body", "body": b"event: message\r\ndata: %s\r\n\r\n" % reply})

    async def _next_chunk(self) -> bytes:
        message = await self._receive()
        if message["type"] != "http.request":
            raise ClientDisconnect
        self._all_received = not message.get("more_body")
        return bytes(message.get("body", b""))

    def member(self, name: str) -> str | int | None:
        """Of the JSON-RPC request, once its body has been read."""
        with suppress(ValueError, RecursionError, LookupError, TypeError):
            found = json.loads(self._body or b"")[name]
            return found if isinstance(found, str | int) else None
        return None
