"""The `research` command."""

import argparse
import sys
from collections.abc import Sequence

from footnoted.cli.arguments import parse
from footnoted.cli.console import DONE, exit_code
from footnoted.cli.process import tune


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        tune()
    words = sys.argv[1:] if arguments is None else list(arguments)
    if words[:1] == ["--complete"]:
        return exit_code("research", lambda: _complete(words[1:]))
    parsed = parse(words)
    return exit_code("research", lambda: _dispatch(parsed))


def _complete(typed: Sequence[str]) -> int:
    from footnoted.cli.completion import complete

    print(complete(typed), end="")
    return DONE


def _dispatch(parsed: argparse.Namespace) -> int:
    # Each command imports what it needs: listing runs should not wait for the MCP SDK.
    if parsed.command in ("ask", "batch"):
        from footnoted_tools.reading.formats import warm_up

        # The reader of pages and notes starts on another core while this process imports the MCP SDK.
        warm_up()
        from footnoted.cli import asking, batch

        return asking.ask(parsed) if parsed.command == "ask" else batch.batch(parsed)
    if parsed.command in ("resume", "replay"):
        from footnoted.cli import rerunning

        return rerunning.resume(parsed) if parsed.command == "resume" else rerunning.replay(parsed)
    if parsed.command == "packs" or (parsed.command == "export" and parsed.run_id.startswith("pack_")):
        from footnoted.cli import packs

        return packs.list_packs(parsed) if parsed.command == "packs" else packs.export(parsed)
    if parsed.command in ("verify", "export"):
        from footnoted.cli import verifying

        return verifying.verify(parsed) if parsed.command == "verify" else verifying.export(parsed)
    if parsed.command == "doctor":
        from footnoted.cli.doctor.command import doctor

        return doctor(parsed)
    if parsed.command == "show" and parsed.trace:
        from footnoted.cli.traces import show_trace

        return show_trace(parsed)
    if parsed.command == "feedback":
        from footnoted.cli.feedback import feedback

        return feedback(parsed)
    if parsed.command in ("models", "index"):
        from footnoted.cli import preparing

        return preparing.models(parsed) if parsed.command == "models" else preparing.index(parsed)
    from footnoted.cli import stored

    return stored.runs(parsed) if parsed.command == "runs" else stored.show(parsed)
