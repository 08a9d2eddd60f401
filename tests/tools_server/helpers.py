"""Calls to the tools, made through the MCP protocol."""

import socket
from datetime import UTC, datetime, timedelta

from mcp import Client

from footnoted_evals.loopback.server import Response

NOW = datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC)


class Clock:
    def __init__(self):
        self.now = NOW

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)


class Tools:
    def __init__(self, server, services):
        self.server = server
        self.services = services

    async def result(self, tool, /, **arguments):
        async with Client(self.server) as client:
            return await client.call_tool(tool, arguments)

    async def call(self, tool, /, **arguments):
        result = await self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def error(self, tool, /, **arguments):
        result = await self.result(tool, **arguments)
        assert result.is_error, result.structured_content
        return result.structured_content["error"]


def redirect(location, status=302):
    return Response(status=status, headers={"Location": location})


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
