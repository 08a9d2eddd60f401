"""Blocking work that must not hold up a deadline or the end of the process."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
_awaited: set[object] = set()


async def in_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but on a daemon thread: `asyncio.run` waits for its own threads before it returns."""
    future: Future[T] = Future()

    def run() -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001 - raised again where the future is awaited
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    _awaited.add(future)
    try:
        return await asyncio.wrap_future(future)
    finally:
        _awaited.discard(future)


def at_work() -> bool:
    """Whether anything waits for a thread."""
    return bool(_awaited)
