"""The `research-mcp` command."""

import argparse
import asyncio
from collections.abc import Sequence

from footnoted.cli.console import DONE, exit_code
from footnoted.options import Options


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="research-mcp", description="Serve Footnoted's tools over MCP, on stdio.")
    parser.add_argument("--notes", action="append", default=[], metavar="DIR", help="a folder of notes; repeatable")
    parser.add_argument("--no-web", action="store_true", help="leave out the tools that reach the web")
    parser.add_argument("--model", metavar="NAME|none", help="overrides RESEARCH_MODEL; no tool calls a model")
    parsed = parser.parse_args(arguments)
    options = Options(notes=tuple(parsed.notes), web=not parsed.no_web, model=parsed.model)
    return exit_code("research-mcp", lambda: asyncio.run(_serve(options)))


async def _serve(options: Options) -> int:
    from footnoted.settings import Settings
    from footnoted_tools.server import build_server
    from footnoted_tools.services import Services

    services = Services(Settings.load(options).tools)
    try:
        await build_server(services, web=options.web).run_stdio_async()
    finally:
        await services.aclose()
    return DONE
