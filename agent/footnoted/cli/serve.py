"""The `research-mcp` command."""

import argparse
import asyncio
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from footnoted.cli.console import DONE, exit_code
from footnoted.options import Options

_STDOUT, _STDERR = 1, 2


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="research-mcp", description="Serve Footnoted's tools over MCP, on stdio.")
    parser.add_argument("--notes", action="append", default=[], metavar="DIR", help="a folder of notes; repeatable")
    parser.add_argument("--no-web", action="store_true", help="leave out the tools that reach the web")
    parser.add_argument("--model", metavar="NAME|none", help="overrides RESEARCH_MODEL; no tool calls a model")
    parsed = parser.parse_args(arguments)
    options = Options(notes=tuple(parsed.notes), web=not parsed.no_web, model=parsed.model)
    return exit_code("research-mcp", lambda: asyncio.run(_serve(options)))


async def _serve(options: Options) -> int:
    with _stdout_diverted():
        from footnoted.settings import Settings
        from footnoted_tools.server import build_server
        from footnoted_tools.services import Services

        services = Services(Settings.load(options).tools)
        server = build_server(services, web=options.web)
    # The SDK reads stdin on a thread that cannot be cancelled, so a gentle Ctrl-C would wait for the next line.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        await server.run_stdio_async()
    finally:
        # The SDK diverts stdout only while it serves, and what was printed meanwhile may still be in a buffer.
        os.dup2(_STDERR, _STDOUT)
        await services.aclose()
    return DONE


@contextmanager
def _stdout_diverted() -> Iterator[None]:
    """Stdout belongs to the protocol, and a library may print as it loads."""
    protocol = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(protocol, _STDOUT)
        os.close(protocol)
