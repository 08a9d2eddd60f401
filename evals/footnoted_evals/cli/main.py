"""The `research-eval` command's way in. Its subcommands are listed in `commands`."""

from __future__ import annotations

import sys

from footnoted.cli.start import start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    def run() -> int:
        from footnoted.cli.command import run_command
        from footnoted_evals.cli.commands import research_eval

        return run_command(research_eval, "research-eval", sys.argv[1:] if arguments is None else arguments)

    return start("research-eval", run)
