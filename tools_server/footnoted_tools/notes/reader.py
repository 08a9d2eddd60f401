"""Reads notes a few at a time, in the background, so that one slow file holds up neither the rest nor a search."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from footnoted_tools.errors import ToolFailure
from footnoted_tools.notes.bulk import CORES, Outcome, read_in_bulk
from footnoted_tools.notes.folders import NoteFile

T = TypeVar("T")
PATIENCE_SECONDS = 15.0
_THREADS = min(max(4, CORES), 12)
logger = logging.getLogger(__name__)
_listener: ContextVar[Callable[[int], None] | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Callable[[int], None]) -> Iterator[None]:
    """Within the block, `listener` hears how many files this thread still waits for."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def _tell(awaited: int) -> None:
    if awaited and (listener := _listener.get()):
        listener(awaited)


class BackgroundReader(Generic[T]):
    def __init__(self, read: Callable[[NoteFile], T]) -> None:
        self._read = read
        self._running: set[NoteFile] = set()
        self._finished: SimpleQueue[Outcome[T]] = SimpleQueue()

    def outcomes(self, files: Iterable[NoteFile], until: float = inf) -> Generator[Outcome[T]]:
        """Stops early when nothing has finished for a while. What is under way goes on, and a later call yields it.

        No file is started after `until`.
        """
        waiting = deque(files)
        awaited = set(waiting)
        if until == inf:
            for outcome in read_in_bulk(self._read, [file for file in waiting if file not in self._running]):
                _tell(len(awaited))
                awaited.discard(outcome.file)
                yield outcome
            waiting = deque(filter(awaited.__contains__, waiting))
        while awaited or not self._finished.empty():
            _tell(len(awaited))
            while waiting and sum(file in awaited for file in self._running) < _THREADS:
                file = waiting.popleft()
                if time.monotonic() > until and file not in self._running:
                    awaited.discard(file)
                elif file in awaited:
                    self.start(file)
            try:
                outcome = self._finished.get(timeout=PATIENCE_SECONDS if awaited else 0)
            except Empty:
                return
            self._running.discard(outcome.file)
            awaited.discard(outcome.file)
            yield outcome

    def start(self, file: NoteFile) -> None:
        if file not in self._running:
            self._running.add(file)
            # A daemon, since the process must be free to end.
            threading.Thread(target=self._run, args=(file,), daemon=True).start()

    @property
    def is_idle(self) -> bool:
        return not self._running

    def _run(self, file: NoteFile) -> None:
        started, result, reason = time.monotonic(), None, ""
        try:
            result = self._read(file)
        except ToolFailure as failure:
            reason = failure.message
        except Exception:
            logger.info("Reading %s failed", file.name, exc_info=True)
            reason = "Reading it failed unexpectedly. Save it again as plain text, and report it if it goes on."
        self._finished.put(Outcome(file, result, reason, time.monotonic() - started))
