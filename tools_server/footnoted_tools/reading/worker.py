"""The process in which parsers run, one document at a time. Every cold run waits for its imports: keep them light."""

import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import Any, BinaryIO, Literal

from footnoted_tools.errors import ToolFailure

READY = b"footnoted worker ready\n"
Request = tuple[str, tuple[Any, ...], float]
"""A function as "module:name", its arguments, and its time limit."""
Reply = tuple[Literal["done", "refused", "exhausted", "bug"], Any]


def serve(memory_bytes: int, preload: tuple[str, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The replies get a descriptor of their own, so that a library that prints cannot garble them.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    # So do the requests. On Windows, a library such as numpy looks at stdin as it loads, and would wait for ever
    # behind the thread that is reading it.
    pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    _cap_memory(memory_bytes)
    requests: SimpleQueue[Request] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, requests), daemon=True).start()
    replies.write(b"\n" + READY)
    replies.flush()
    # If an import fails, the document that needs it says so.
    with suppress(Exception):
        for module in preload:
            if requests.empty():
                import_module(module)
    while True:
        replies.flush()
        pickle.dump(_answer(*requests.get()), replies, pickle.HIGHEST_PROTOCOL)


def _listen(pipe: BinaryIO, requests: SimpleQueue[Request]) -> None:
    """The pipe closes when the parent ends, however it ends. That stops a busy worker too."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _answer(function: str, arguments: tuple[Any, ...], seconds: float) -> Reply:
    # The parent keeps the time limit. The alarm is for an orphan stuck in C code, where `_listen` cannot run.
    _set_alarm(int(seconds) + 2)
    try:
        module, _, name = function.partition(":")
        return "done", getattr(import_module(module), name)(*arguments)
    except ToolFailure as failure:
        return "refused", failure.envelope()
    except (MemoryError, RecursionError):
        return "exhausted", None
    except Exception:  # noqa: BLE001 - the parent logs it and fails the call
        return "bug", import_module("traceback").format_exc()
    finally:
        _set_alarm(0)


def _set_alarm(seconds: int) -> None:
    if sys.platform != "win32":
        signal.alarm(seconds)


def _cap_memory(memory_bytes: int) -> None:
    if sys.platform != "win32":
        import resource

        for kind, limit in ((resource.RLIMIT_AS, memory_bytes), (resource.RLIMIT_CORE, 0)):
            # Refused on macOS, and where the user's own limit is lower.
            with suppress(ValueError, OSError):
                resource.setrlimit(kind, (limit, limit))
