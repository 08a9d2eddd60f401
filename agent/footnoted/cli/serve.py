"""The `research-mcp` command."""

import argparse
import asyncio
import json
import logging
import os
import shlex
import signal
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from footnoted.cli.console import DONE, INTERRUPTED, exit_code, tell
from footnoted.cli.process import tune
from footnoted.errors import UsageError
from footnoted.options import Options
from footnoted.serving.editors import EDITORS, own_command, settings_in
from footnoted.serving.listening import (
    DEFAULT_HOST,
    DEFAULT_PORT,
    endpoint,
    is_loopback,
    listening,
    permitted_addresses,
)
from footnoted.serving.settings import HOSTS_SETTING, TOKEN_SETTING
from footnoted.serving.stdio import serve_stdio, stdout_diverted
from footnoted.serving.stopping import Stop
from footnoted.settings import Settings
from footnoted_tools.config import Config
from footnoted_tools.errors import SettingsError
from footnoted_tools.tool_groups.names import GROUPS, tools_named

if TYPE_CHECKING:
    from footnoted_tools.tool_groups.protocol import Server

_EPILOG = f"""\
examples:
  research-mcp --print-config vscode --notes ~/notes
  research-mcp --notes ~/notes --no-web --tools notes,claims --read-only
  research-mcp --http

Over HTTP, any address but loopback needs a bearer token in {TOKEN_SETTING}.
"""


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        tune()
    parsed = _parse(arguments)
    command = _print_config if parsed.print_config else _over_http if parsed.http else _over_stdio
    return exit_code("research-mcp", lambda: asyncio.run(command(parsed, Settings.load(_options(parsed)))))


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="research-mcp",
        description="Serve Footnoted's tools over MCP, on stdio or HTTP.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--notes", action="append", default=[], metavar="DIR", help="a folder of notes; repeatable")
    add("--no-web", action="store_true", help="leave out the tools that reach the web")
    add("--model", metavar="NAME|none", help="the model that `research` writes with; overrides RESEARCH_MODEL")
    add(
        "--tools",
        action="extend",
        type=_tool_choices,
        default=[],
        metavar="NAMES",
        help=f"offer only these tools or groups ({', '.join(GROUPS)}); comma-separated and repeatable",
    )
    add("--read-only", action="store_true", help="leave out the tools that store notes, packs or runs")
    add("--http", action="store_true", help="serve Streamable HTTP at /mcp, not stdio")
    add("--host", type=_host, metavar="H", help="the address to listen on (default: loopback)")
    add("--port", type=_port, metavar="N", help=f"the port (default: {DEFAULT_PORT}; 0 takes a free one)")
    add("--print-config", choices=list(EDITORS), help="print an editor's entry for these options, and exit")
    parsed = parser.parse_args(arguments)
    if not parsed.http and (parsed.host is not None or parsed.port is not None):
        parser.error("--host and --port are for HTTP. Add --http.")
    if parsed.print_config and parsed.port == 0:
        parser.error("An editor needs a port that stays the same. Give --port another number than 0.")
    parsed.host = parsed.host or DEFAULT_HOST
    parsed.port = DEFAULT_PORT if parsed.port is None else parsed.port
    return parsed


def _tool_choices(text: str) -> list[str]:
    choices = [choice.strip() for choice in text.split(",") if choice.strip()]
    # An unset shell variable must not open every tool.
    if not choices:
        raise argparse.ArgumentTypeError(f"No tool is named. Choose from {', '.join(GROUPS)}, or name a tool.")
    try:
        tools_named(choices)
    except SettingsError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return choices


def _host(text: str) -> str:
    if not (host := text.strip().lower().removeprefix("[").removesuffix("]")):
        raise argparse.ArgumentTypeError("It is empty. Give a name or an address.")
    return host


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"'{text}' is not a port. Give a number from 0 to 65535.")
    return int(text)


def _options(parsed: argparse.Namespace) -> Options:
    return Options(notes=tuple(parsed.notes), web=not parsed.no_web, model=parsed.model)


@asynccontextmanager
async def _opened(parsed: argparse.Namespace, settings: Settings) -> AsyncIterator["Server"]:
    async with AsyncExitStack() as opened:
        with stdout_diverted():
            from footnoted.server import open_server

            server = await opened.enter_async_context(
                open_server(_options(parsed), settings, tools=tools_named(parsed.tools), read_only=parsed.read_only)
            )
        if server.offered:
            yield server
            return
    # Raised out here, where no task group of the server's can wrap it.
    narrowing = " and ".join(["--no-web"] * parsed.no_web + ["--read-only"] * parsed.read_only)
    raise UsageError(f"No tool is left of --tools {','.join(parsed.tools)} with {narrowing}. Choose more tools.")


async def _over_stdio(parsed: argparse.Namespace, settings: Settings) -> int:
    async with _opened(parsed, settings) as server:
        _log_to_stderr(settings.redact)
        stop = Stop()
        if os.isatty(0):
            tell("Waiting for an MCP client on stdin. To set up an editor, see --print-config in research-mcp --help.")
        await serve_stdio(server, stop.asked)
    return INTERRUPTED if stop.signal == signal.SIGINT else DONE


async def _over_http(parsed: argparse.Namespace, settings: Settings) -> int:
    with listening(parsed.host, parsed.port, settings.http) as sockets:
        from footnoted.serving.http import serve_http

        async with _opened(parsed, settings) as server:
            _log_to_stderr(settings.redact)
            stop = Stop()
            url = endpoint(parsed.host, sockets[0].getsockname()[1])
            access = "holders of the token" if settings.http.token else "any program on this machine"
            tell(f"Serving {_count(server)} at {url} to {access}.")
            if not all(is_loopback(bound.getsockname()[0]) for bound in sockets):
                tell(f"Listening on {parsed.host} without encryption: on a network, put a TLS proxy in front.")
            elif settings.http.hosts and not settings.http.token:
                tell(f"{HOSTS_SETTING} is set and {TOKEN_SETTING} is not: whoever reaches your proxy gets the tools.")
            await serve_http(server, settings.http, parsed.host, sockets, stop.asked)
    return INTERRUPTED if stop.signal == signal.SIGINT else DONE


async def _print_config(parsed: argparse.Namespace, settings: Settings) -> int:
    editor, command = EDITORS[parsed.print_config], [*own_command(), *_flags(parsed)]
    advice = []
    if parsed.http:
        config = editor.for_url(endpoint(parsed.host, parsed.port), with_token=settings.http.token is not None)
        permitted_addresses(parsed.host, settings.http)
        advice.append(f"Start the server yourself: {shlex.join(command)}")
        if settings.http.token:
            asks = "inputs" in config
            advice.append(f"{editor.title} {'will ask for' if asks else 'needs in its environment'} {TOKEN_SETTING}.")
    else:
        config = editor.for_command(command)
        if names := settings_in(os.environ):
            advice.append(
                f"The entry leaves out what this shell sets: {', '.join(names)}. {editor.title} may not pass these "
                f'on, so put those that you need in {Config.path()}, or under "env" in the entry.'
            )
    # Opened, so that options with which the server would not start are refused here and not in an editor's log.
    async with _opened(parsed, settings) as server:
        offered = _count(server)
    print(json.dumps(config, indent=2), flush=True)
    for line in (f"For {offered} in {editor.title}, merge this into {editor.place}.", *advice):
        tell(line)
    return DONE


def _flags(parsed: argparse.Namespace) -> list[str]:
    """The options again, in a form that means the same in any working folder."""
    flags = [part for folder in parsed.notes for part in ("--notes", os.path.realpath(os.path.expanduser(folder)))]
    flags += ["--no-web"] * parsed.no_web + ["--read-only"] * parsed.read_only
    flags += ["--model", parsed.model] if parsed.model else []
    flags += ["--tools", ",".join(parsed.tools)] if parsed.tools else []
    flags += ["--http", "--host", parsed.host, "--port", str(parsed.port)] if parsed.http else []
    return flags


def _count(server: "Server") -> str:
    return "1 tool" if len(server.offered) == 1 else f"{len(server.offered)} tools"


def _log_to_stderr(redact: Callable[[str], str]) -> None:
    """Editors keep a server's stderr in their log files, and a traceback may quote a key."""

    class Redacting(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return redact(super().format(record))

    handler = logging.StreamHandler()
    handler.setLevel(logging.WARNING)
    handler.setFormatter(Redacting("%(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler], force=True)


if __name__ == "__main__":
    sys.exit(main())
