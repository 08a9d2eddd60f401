"""The `research` command."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from importlib import import_module

from footnoted.cli.start import start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    import click

# Where each command is defined. Only the one that is chosen is imported. Its module imports nothing heavy until the
# command runs, so that help and completion are quick.
COMMANDS = {
    "ask": "asking.ask",
    "write": "writing.write",
    "batch": "batch.batch",
    "runs": "runs.list_runs",
    "show": "runs.show",
    "resume": "asking.resume",
    "replay": "asking.replay",
    "feedback": "feedback.feedback",
    "verify": "verify.verify",
    "export": "runs.export",
    "packs": "runs.list_packs",
    "collection": "collection.collection",
    "index": "indexing.index",
    "models": "indexing.models",
    "store": "store.store",
    "worker": "worker.worker",
    "doctor": "doctor.doctor",
}
_MOST_HEAPS = -8
"""glibc's M_ARENA_MAX."""


def main(arguments: Sequence[str] | None = None) -> int:
    return start("research", lambda: _run(arguments))


def _run(arguments: Sequence[str] | None) -> int:
    words = sys.argv[1:] if arguments is None else list(arguments)
    if arguments is None:
        tune_interpreter(long_lived=words[:1] in (["worker"], ["batch"]))
    # After the tuning, which makes imports quicker.
    from footnoted.cli.command import COMPLETION_VARIABLE, run_command
    from footnoted.cli.console import exit_code

    if instruction := os.environ.get(COMPLETION_VARIABLE):
        from footnoted.cli.completion import print_completions

        commands = {name: load_command(name) for name in COMMANDS}
        return exit_code("research", lambda: print_completions(commands, instruction.removesuffix("_complete")))
    # The first word is a command only if it is exactly a command's name. Anything else is for `ask`.
    if words and words[0] in COMMANDS and not _is_topic(words):
        return run_command(load_command(words[0]), f"research {words[0]}", words[1:])
    return run_command(load_command("ask"), "research", words)


def _is_topic(words: Sequence[str]) -> bool:
    """`research write ahead logging` asked a question before `write` was a command, and still does."""
    first, second, third, *_ = [*words, "", ""]
    if first == "collection":
        # As in `collection of tolls`. A slip such as `collection delete NAME` must not be searched for on the web.
        asks = second in ("of", "and", "in", "for") or any(word in ("--notes", "--no-web", "--url") for word in words)
        return asks and second not in ("add", "list", "update", "remove")
    is_run_id = not second.strip("0123456789abcdef") or second.startswith("-")
    return first == "write" and not (is_run_id or third == "-" or third.endswith(".md") or os.path.isfile(third))


def load_command(name: str) -> click.Command:
    module, function = COMMANDS[name].split(".")
    command: click.Command = getattr(import_module(f"footnoted.cli.{module}"), function)
    return command


def tune_interpreter(*, long_lived: bool = False) -> None:
    """Only for a process that is ours alone. A program that calls `research` keeps its own settings."""
    # Pydantic would import all of Logfire for its plugin, which nothing here uses.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "logfire-plugin")
    # The arrays are small, and numpy's idle threads would spin on the cores that the models need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a great many objects that live for ever. Searching them for garbage takes a fifth of the start.
    # A server collects sooner, or its garbage would lie for thousands of calls.
    gc.set_threshold(5_000 if long_lived else 200_000, 10, 10)
    atexit.register(gc.freeze)
    # The event loop gives up the interpreter at each system call, and waits this long to get it back from a thread.
    sys.setswitchinterval(0.001)
    if sys.platform == "linux":
        import ctypes

        # glibc keeps a heap for each thread, and what one has freed is no use to the next. musl has no such setting.
        if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
            set_option(_MOST_HEAPS, 1)
