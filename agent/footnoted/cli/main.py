"""The `research` command."""

import argparse
import sys
from collections.abc import Sequence

from footnoted.cli.arguments import parse
from footnoted.cli.console import exit_code


def main(arguments: Sequence[str] | None = None) -> int:
    parsed = parse(sys.argv[1:] if arguments is None else arguments)
    return exit_code("research", lambda: _dispatch(parsed))


def _dispatch(parsed: argparse.Namespace) -> int:
    # Each command imports what it needs: listing runs should not wait for the MCP SDK.
    if parsed.command in ("ask", "batch"):
        from footnoted_tools.reading.formats import warm_up

        # The reader of pages and notes starts on another core while this process imports the MCP SDK.
        warm_up()
        from footnoted.cli import asking

        return asking.ask(parsed) if parsed.command == "ask" else asking.batch(parsed)
    if parsed.command in ("verify", "export", "models"):
        from footnoted.cli import verifying

        return {"verify": verifying.verify, "export": verifying.export, "models": verifying.models}[parsed.command](
            parsed
        )
    from footnoted.cli import stored

    return stored.runs(parsed) if parsed.command == "runs" else stored.show(parsed)
