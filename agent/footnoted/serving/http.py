"""Serves stateless Streamable HTTP."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings

from footnoted.serving.gate import Gate
from footnoted.serving.settings import HttpSettings
from footnoted.serving.stopping import until_done_or_asked
from footnoted_tools.tool_groups.protocol import Server

_GRACE_SECONDS = 2


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn would raise a signal again as it returns, and so end the process before runs are recorded."""
        yield


async def serve_http(
    server: Server, settings: HttpSettings, host: str, sockets: list[socket.socket], stop: asyncio.Event
) -> None:
    """Returns soon after `stop` is set."""
    # This call makes the manager. The gate does the routing and checking, with refusals that say what to do.
    server.streamable_http_app(
        stateless_http=True,
        max_request_body_size=settings.max_bytes,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    manager = server.session_manager
    gate = Gate(manager.handle_request, settings, [host, *(bound.getsockname()[0] for bound in sockets)])
    config = uvicorn.Config(
        gate,
        lifespan="off",
        ws="none",
        log_config=None,
        # A client may put a token in the query string.
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=_GRACE_SECONDS + 1,
    )
    web = _Uvicorn(config)
    async with manager.run():
        serving = asyncio.create_task(web.serve(sockets))
        await until_done_or_asked(serving, stop)
        web.should_exit = True
        gate.close(_GRACE_SECONDS)
        await serving
