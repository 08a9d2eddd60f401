"""What comes before any command's imports. It imports nothing slow, since until it runs Ctrl-C gives a traceback."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

INTERRUPTED = 130


def start(program: str, run: Callable[[], int]) -> int:
    """`run` imports the command and runs it."""
    try:
        _fill_closed_streams()
        return run()
    except BaseException as error:
        if not _is_interrupt(error):
            raise
        print(f"{program}: Interrupted.", file=sys.stderr)
        return INTERRUPTED


def _is_interrupt(error: BaseException | None) -> bool:
    """In the middle of an import, Python or a compiled library may turn it into another error."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _is_interrupt(error.__cause__ or error.__context__)
    )


def _fill_closed_streams() -> None:
    """Or the next file to be opened would take a closed stream's number, and get what is meant for that stream.

    Writing to stdout still fails, so that a lost result is not taken for a success.
    """
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            opened = os.open(os.devnull, os.O_WRONLY if name == "stderr" else os.O_RDONLY)
            if opened != number:
                os.dup2(opened, number)
                os.close(opened)
            os.set_inheritable(number, True)
            mode = "r" if name == "stdin" else "w"
            setattr(sys, name, os.fdopen(number, mode, encoding="utf-8", errors="replace", closefd=False))
