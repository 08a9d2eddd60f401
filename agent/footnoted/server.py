"""The server for editors: the tools server, and research."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from footnoted.options import Options
from footnoted.settings import Settings
from footnoted_tools.server import build_server
from footnoted_tools.services import Services
from footnoted_tools.tool_groups.names import ALL_TOOLS
from footnoted_tools.tool_groups.protocol import Server


@asynccontextmanager
async def open_server(
    options: Options, settings: Settings, *, tools: Collection[str] = ALL_TOOLS, read_only: bool = False
) -> AsyncIterator[Server]:
    services = Services(settings.tools)
    try:
        yield build_server(services, web=options.web, tools=tools, read_only=read_only)
    finally:
        await services.aclose()
