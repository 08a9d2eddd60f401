"""The one clock that `--timeout` and Ctrl-C both work through."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# Kept back from the waits, for the work that cannot be cut short: ranking what was read, saving and printing.
_FINISHING_SHARE, _MOST_FINISHING_SECONDS = 0.15, 5
SLOWEST_PACE = 600


class Deadline:
    def __init__(self, seconds: float, started: float | None = None, replies: int = 0) -> None:
        """The limit grows by the time that so many `replies` would take at the model's pace."""
        self.seconds = seconds
        self.pace = 0.0
        """In seconds: the model's slowest reply so far, with its time in the server's queue."""
        self._replies = replies
        self.interrupted = False
        self.was_met = False
        """Some step ran out of its share."""
        self._stated = seconds
        self._started = time.monotonic() if started is None else started
        self._extra = 0.0
        self._waits: dict[asyncio.Timeout, float] = {}
        """Each with its share of the time."""

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def remaining(self) -> float:
        finishing = min(self.seconds * _FINISHING_SHARE, _MOST_FINISHING_SECONDS)
        return 0.0 if self.interrupted else max(0.0, self.seconds + self._extra - finishing - self.elapsed)

    @property
    def cause(self) -> str:
        return "the run was interrupted" if self.interrupted else f"time ran out (the limit is {self._stated:g} s)"

    @property
    def advice(self) -> str:
        return "Finish it with `research resume`." if self.interrupted else "Allow more with --timeout."

    def start_now(self) -> None:
        self._started = time.monotonic()

    def keep_pace(self, reply_seconds: float) -> None:
        pace = min(max(reply_seconds, self.pace), SLOWEST_PACE)
        more, self.pace = (int(pace) - int(self.pace)) * self._replies, pace
        self.seconds += more
        self._stated += more
        for wait, fraction in self._waits.items() if more and not self.interrupted else ():
            if (when := wait.when()) and not wait.expired():
                wait.reschedule(when + more * fraction)

    def interrupt(self) -> None:
        self.interrupted = True
        self.expire(self._stated)

    def expire(self, limit: float) -> None:
        """Ends the steps under way, as a `limit` of that many seconds once did."""
        self._stated = limit
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(0)

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """The block's time is not the run's. Raises `TimeoutError` on an interrupt."""
        began = time.monotonic()
        try:
            async with self._until_interrupted():
                yield
        finally:
            self._started += time.monotonic() - began

    @asynccontextmanager
    async def extended(self) -> AsyncIterator[None]:
        """The block's time is the run's, but is added to the limit. Raises `TimeoutError` on an interrupt."""
        began = time.monotonic()
        try:
            async with self._until_interrupted():
                yield
        finally:
            self._extra += time.monotonic() - began

    @asynccontextmanager
    async def _until_interrupted(self) -> AsyncIterator[None]:
        if self.interrupted:
            raise TimeoutError
        async with asyncio.timeout(None) as wait:
            self._waits[wait] = 0
            try:
                yield
            finally:
                del self._waits[wait]

    @asynccontextmanager
    async def share(self, fraction: float = 1.0) -> AsyncIterator[None]:
        """Raise `TimeoutError` when the block has used that part of the time left, or on an interrupt."""
        if not self.remaining:
            self.was_met = True
            raise TimeoutError
        async with asyncio.timeout(self.remaining * fraction) as wait:
            self._waits[wait] = fraction
            try:
                yield
            finally:
                del self._waits[wait]
                self.was_met |= wait.expired()
