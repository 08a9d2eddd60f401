"""The `research` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from footnoted.cli.arguments import COMMANDS, parse
from footnoted.cli.console import DONE, exit_code
from footnoted.cli.process import tune


def main(arguments: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else list(arguments)
    if arguments is None:
        tune(long_lived=words[:1] in (["worker"], ["batch"]))
    if words[:1] == ["--complete"]:
        return exit_code("research", lambda: _complete(words[1:]))
    parsed = parse(words)
    return exit_code("research", lambda: _dispatch(parsed))


def _complete(typed: Sequence[str]) -> int:
    from footnoted.cli.completion import complete

    print(complete(typed), end="")
    return DONE


def _dispatch(parsed: argparse.Namespace) -> int:
    if parsed.command in ("ask", "batch"):
        from footnoted_tools.reading.formats import warm_up

        # The reader of pages and notes starts on another core while this process imports the MCP SDK.
        warm_up()
    module, _, function = _handler_of(parsed).rpartition(".")
    code: int = getattr(import_module(f"footnoted.cli.{module}"), function)(parsed)
    return code


def _handler_of(parsed: argparse.Namespace) -> str:
    if parsed.command == "export" and parsed.run_id.startswith("pack_"):
        return "packs.export"
    if parsed.command == "show" and parsed.trace:
        return "traces.show_trace"
    return COMMANDS[parsed.command]
