"""A small HTTP server on loopback, answered by one function."""

import os
import socket
import ssl
import struct
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from json import dumps
from socketserver import TCPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    body: bytes
    received: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Response:
    body: str | bytes | Iterable[bytes] = ""
    """An iterable is streamed until it ends or the client leaves."""
    status: int = 200
    content_type: str = "text/html; charset=utf-8"
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> "Response":
        return cls(dumps(value), status, "application/json", headers or {})


Answer = Callable[[Request], Response]


class Reset(Exception):
    """Raised by an answer, or by its body midway, to reset the connection."""


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self) -> None:
        # HTTPServer would look up its own host name, which asks DNS.
        TCPServer.server_bind(self)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Clients hang up on purpose here."""


class LoopbackServer:
    def __init__(self, answer: Answer, host: str = "127.0.0.1", tls: ssl.SSLContext | None = None) -> None:
        self.answer = answer
        self.requests: list[Request] = []
        self.stopping = threading.Event()
        """Wait on this to stall a reply without holding up the shutdown."""
        server = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                target = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(self.command, target.path, dict(parse_qsl(target.query)), headers, body)
                server.requests.append(request)
                try:
                    response = server.answer(request)
                    with suppress(OSError):
                        _send(self, response)
                except Reset:
                    self.close_connection = True
                    self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    os.close(self.connection.detach())

            do_POST = do_HEAD = do_GET

            def log_message(self, format: str, *args: Any) -> None:
                pass

        self._listener = _Listener((host, 0), Handler)
        if tls:
            self._listener.socket = tls.wrap_socket(
                self._listener.socket, server_side=True, do_handshake_on_connect=False
            )
        self.port: int = self._listener.server_address[1]
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}"

    @property
    def page_requests(self) -> list[Request]:
        return [request for request in self.requests if request.path != "/robots.txt"]

    def __enter__(self) -> Self:
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *raised: object) -> None:
        self.stopping.set()
        self._listener.shutdown()
        self._listener.server_close()


def _send(handler: BaseHTTPRequestHandler, response: Response) -> None:
    body = response.body.encode() if isinstance(response.body, str) else response.body
    framing = {"Content-Length": str(len(body))} if isinstance(body, bytes) else {"Connection": "close"}
    handler.send_response(response.status)
    for name, value in {"Content-Type": response.content_type, **framing, **response.headers}.items():
        handler.send_header(name, value)
    handler.end_headers()
    if handler.command == "HEAD":
        return
    for chunk in [body] if isinstance(body, bytes) else body:
        handler.wfile.write(chunk)
