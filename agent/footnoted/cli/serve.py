"""The `research-mcp` command's way in. Its work is in `serving`."""

from __future__ import annotations

import sys

from footnoted.cli.main import tune_interpreter
from footnoted.cli.start import start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    def run() -> int:
        if arguments is None:
            tune_interpreter(long_lived=True)
        from footnoted.cli.command import run_command
        from footnoted.cli.serving import serve

        return run_command(serve, "research-mcp", sys.argv[1:] if arguments is None else arguments)

    return start("research-mcp", run)


if __name__ == "__main__":
    sys.exit(main())
