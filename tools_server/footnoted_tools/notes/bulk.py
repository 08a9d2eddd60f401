"""Reads a great many notes on every core, in batches. Threads would all wait for the one interpreter."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from queue import SimpleQueue
from typing import Generic, NamedTuple, TypeVar

from footnoted_tools.errors import ToolFailure
from footnoted_tools.notes.folders import NoteFile
from footnoted_tools.reading.isolation import Pool
from footnoted_tools.reading.ocr import IMAGE_TYPES

T = TypeVar("T")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# One process stores what they read, and cannot keep up with more.
_MOST_WORKERS = 12
# About a second of work, which pays for a worker's start. A file costs as much as its size and this much more.
_BYTES_FOR_A_WORKER = 4 * 2**20
_BYTES_FOR_A_FILE = 2000
# Others may take long, and a search must be free to go on without them. OCR tells its progress in this process.
_LARGEST_FILE = 2 * 2**20
_SLOW_TYPES = (".pdf", *IMAGE_TYPES)
_BATCH_FILES = 200
_BATCH_SECONDS = 0.5
_LONGEST_SECONDS = 10.0
_FAILURES_IN_A_ROW = 2
logger = logging.getLogger(__name__)


class Outcome(NamedTuple, Generic[T]):
    file: NoteFile
    result: T | None
    reason: str
    seconds: float


def read_in_bulk(read: Callable[[NoteFile], T], files: Sequence[NoteFile]) -> Iterator[Outcome[T]]:
    """It leaves to the caller the files that may be slow, any batch that fails, and all if there are few.

    `read` must be a function that a worker can import.
    """
    waiting = deque(one for one in files if one.size <= _LARGEST_FILE and not one.name.lower().endswith(_SLOW_TYPES))
    worth = sum(file.size + _BYTES_FOR_A_FILE for file in waiting) // _BYTES_FOR_A_WORKER
    if worth < 2:
        return
    # A pool for each, since a shared one keeps few workers, and keeps them when the work is done.
    pools = [Pool() for _ in range(min(worth, CORES, _MOST_WORKERS))]
    finished: SimpleQueue[list[Outcome[T]] | None] = SimpleQueue()
    stopped = threading.Event()

    def feed(pool: Pool) -> None:
        failures = 0
        try:
            with closing(pool):
                while failures < _FAILURES_IN_A_ROW and not stopped.is_set() and (batch := _take(waiting, len(pools))):
                    try:
                        outcomes, left = pool.run(f"{__name__}:read_batch", read, batch, seconds=_LONGEST_SECONDS)
                    except ToolFailure as failure:
                        logger.info("A batch of notes is read again, one by one. %s", failure.message)
                        failures += 1
                    else:
                        failures = 0
                        waiting.extendleft(reversed(batch[len(batch) - left :]))
                        finished.put(outcomes)
        finally:
            finished.put(None)

    try:
        for pool in pools:
            # A daemon, since the process must be free to end. A worker ends with its parent.
            threading.Thread(target=feed, args=(pool,), daemon=True).start()
        for _ in pools:
            while (outcomes := finished.get()) is not None:
                yield from outcomes
    finally:
        stopped.set()
        for pool in pools:
            pool.close()


def read_batch(read: Callable[[NoteFile], T], files: Sequence[NoteFile]) -> tuple[list[Outcome[T]], int]:
    """In a worker. Also returns how many of the last files there was no time for."""
    outcomes, until = list[Outcome[T]](), time.monotonic() + _BATCH_SECONDS
    for number, file in enumerate(files):
        if (started := time.monotonic()) > until and number:
            return outcomes, len(files) - number
        # After any other failure the parent reads the file, and logs why.
        with suppress(Exception):
            try:
                outcomes.append(Outcome(file, read(file), "", time.monotonic() - started))
            except ToolFailure as failure:
                outcomes.append(Outcome(file, None, failure.message, time.monotonic() - started))
    return outcomes, 0


def _take(waiting: deque[NoteFile], workers: int) -> list[NoteFile]:
    """Fewer towards the end, so that all the workers finish together."""
    batch = []
    with suppress(IndexError):
        for _ in range(min(_BATCH_FILES, len(waiting) // (2 * workers) + 1)):
            batch.append(waiting.popleft())
    return batch
