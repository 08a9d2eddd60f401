"""The `research-mcp` command."""

import asyncio
import logging
import os
import shlex
import signal
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from footnoted.cli.command import Command
from footnoted.cli.console import DONE, INTERRUPTED, is_stdout_closed, tell
from footnoted.cli.shared_options import model_option, notes_option
from footnoted.errors import FootnotedError, UsageError
from footnoted.options import Options
from footnoted.server.editors import EDITORS, own_command, settings_in
from footnoted.server.stdio import serve_stdio, stdout_diverted
from footnoted.server.stopping import Stop
from footnoted.settings import HOSTS_SETTING, TOKEN_SETTING, Settings
from footnoted_tools.errors import SettingsError
from footnoted_tools.server.names import GROUPS, tools_named
from footnoted_tools.text.wording import counted

if TYPE_CHECKING:
    from footnoted_tools.server.protocol import Server


@dataclass(frozen=True)
class _ServerOptions:
    run: Options
    tools: Sequence[str]
    read_only: bool

    def as_flags(self, settings: Settings) -> list[str]:
        """In a form that means the same in any working folder."""
        folders = settings.tools.notes_as_given if self.run.notes else []
        flags = [part for folder in folders for part in ("--notes", folder)] + self.narrowing_flags()
        flags += ["--model", self.run.model] if self.run.model else []
        return flags + (["--tools", ",".join(self.tools)] if self.tools else [])

    def narrowing_flags(self) -> list[str]:
        return ["--no-web"] * (not self.run.web) + ["--read-only"] * self.read_only


def _tool_choices(text: str) -> list[str]:
    choices = [choice.strip() for choice in text.split(",") if choice.strip()]
    # An unset shell variable must not open every tool.
    if not choices:
        raise click.BadParameter(f"No tool is named. Choose from {', '.join(GROUPS)}, or name a tool.")
    try:
        tools_named(choices)
    except SettingsError as error:
        raise click.BadParameter(str(error)) from error
    return choices


def _host(text: str) -> str:
    if not (host := text.strip().lower().removeprefix("[").removesuffix("]")):
        raise click.BadParameter("It is empty. Give a name or an address.")
    return host


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise click.BadParameter(f"'{text}' is not a port. Give a number from 0 to 65535.")
    return int(text)


@click.command(
    cls=Command,
    epilog="""
    Examples:
      research-mcp --print-config vscode --notes ~/notes
      research-mcp --notes ~/notes --no-web --tools notes,claims --read-only
      research-mcp --http
    """,
)
@notes_option()
@click.option("--no-web", is_flag=True, help="Leave out the tools that reach the web.")
@model_option("The model that the research tool writes with, in place of RESEARCH_MODEL.")
@click.option(
    "--tools",
    multiple=True,
    type=_tool_choices,
    metavar="NAMES",
    help=f"Offer only these tools or groups ({', '.join(GROUPS)}). Comma-separated and repeatable.",
)
@click.option("--read-only", is_flag=True, help="Leave out the tools that store notes, packs or runs.")
@click.option("--http", is_flag=True, help="Serve Streamable HTTP at /mcp, not stdio.")
@click.option(
    "--host",
    type=_host,
    metavar="HOST",
    help=f"The address to listen on. Default: loopback. Any other needs a bearer token in {TOKEN_SETTING}.",
)
@click.option("--port", type=_port, metavar="N", help="The port to listen on; 0 takes a free one. Default: 3225.")
@click.option(
    "--print-config",
    "editor",
    type=click.Choice(list(EDITORS)),
    help="Print an editor's entry for these options, and exit.",
)
def serve(
    notes: tuple[str, ...],
    no_web: bool,
    model: str | None,
    tools: tuple[list[str], ...],
    read_only: bool,
    http: bool,
    host: str | None,
    port: int | None,
    editor: str | None,
) -> int:
    """Serve Footnoted's tools over MCP, on stdio or HTTP."""
    if not http and (host is not None or port is not None):
        raise click.UsageError("--host and --port are for HTTP. Add --http.")
    if editor and port == 0:
        raise click.UsageError("An editor needs a port that stays the same. Give --port another number than 0.")
    names = [name for given in tools for name in given]
    options = _ServerOptions(Options(notes=notes, web=not no_web, model=model), names, read_only)
    settings, address = Settings.load(options.run), None
    if http:
        from footnoted.server.http import DEFAULT_HOST, DEFAULT_PORT

        address = host or DEFAULT_HOST, DEFAULT_PORT if port is None else port
    if editor:
        return asyncio.run(_print_config(editor, options, settings, address))
    return asyncio.run(_over_http(options, settings, *address) if address else _over_stdio(options, settings))


@asynccontextmanager
async def _opened(options: _ServerOptions, settings: Settings) -> AsyncIterator["Server"]:
    async with AsyncExitStack() as opened:
        with stdout_diverted():
            from footnoted.server.research import open_server

            server = await opened.enter_async_context(
                open_server(options.run, settings, tools=tools_named(options.tools), read_only=options.read_only)
            )
        if server.offered:
            yield server
            return
    # Raised out here, where no task group of the server's can wrap it.
    narrowing = " and ".join(options.narrowing_flags())
    raise UsageError(f"No tool is left of --tools {','.join(options.tools)} with {narrowing}. Choose more tools.")


async def _over_stdio(options: _ServerOptions, settings: Settings) -> int:
    if is_stdout_closed():
        raise FootnotedError(
            "Standard output is closed, so no client could get an answer. Leave it open, or add --http."
        )
    async with _opened(options, settings) as server:
        _log_to_stderr(settings.redact)
        stop = Stop()
        if os.isatty(0):
            tell("Waiting for an MCP client on stdin. To set up an editor, see --print-config in research-mcp --help.")
        await serve_stdio(server, stop.asked)
    return INTERRUPTED if stop.signal == signal.SIGINT else DONE


async def _over_http(options: _ServerOptions, settings: Settings, host: str, port: int) -> int:
    from footnoted.server.http import endpoint, is_loopback, listening, serve_http

    with listening(host, port, settings.http) as sockets:
        async with _opened(options, settings) as server:
            _log_to_stderr(settings.redact)
            stop = Stop()
            url = endpoint(host, sockets[0].getsockname()[1])
            access = "holders of the token" if settings.http.token else "any program on this machine"
            tell(f"Serving {counted(len(server.listed), 'tool')} at {url} to {access}.")
            if not all(is_loopback(bound.getsockname()[0]) for bound in sockets):
                tell(f"Listening on {host} without encryption: on a network, put a TLS proxy in front.")
            elif settings.http.hosts and not settings.http.token:
                tell(f"{HOSTS_SETTING} is set and {TOKEN_SETTING} is not: whoever reaches your proxy gets the tools.")
            await serve_http(server, settings.http, host, sockets, stop.asked)
    return INTERRUPTED if stop.signal == signal.SIGINT else DONE


async def _print_config(name: str, options: _ServerOptions, settings: Settings, address: tuple[str, int] | None) -> int:
    """`address` is the host and port of a server over HTTP."""
    editor, command = EDITORS[name], [*own_command(), *options.as_flags(settings)]
    advice = []
    if address:
        from footnoted.server.http import endpoint, permitted_addresses

        host, port = address
        command += ["--http", "--host", host, "--port", str(port)]
        config = editor.for_url(endpoint(host, port), with_token=settings.http.token is not None)
        permitted_addresses(host, settings.http)
        advice.append(f"Start the server yourself: {shlex.join(command)}")
        if settings.http.token:
            asks = editor.asks_for_token
            advice.append(f"{editor.title} {'will ask for' if asks else 'needs in its environment'} {TOKEN_SETTING}.")
    else:
        variables = settings_in(os.environ)
        config = editor.for_command(command, variables)
        advice += [editor.advice_on(variables)] if variables else []
    # Opened, so that options with which the server would not start are refused here and not in an editor's log.
    async with _opened(options, settings) as server:
        offered = counted(len(server.listed), "tool")
    print(config, flush=True)
    for line in (f"For {offered} in {editor.title}, merge this into {editor.place}.", *advice):
        tell(line)
    return DONE


def _log_to_stderr(redact: Callable[[str], str]) -> None:
    """Editors keep a server's stderr in their log files, and a traceback may quote a key."""

    class Redacting(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return redact(super().format(record))

    handler = logging.StreamHandler()
    handler.setLevel(logging.WARNING)
    handler.setFormatter(Redacting("%(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler], force=True)
