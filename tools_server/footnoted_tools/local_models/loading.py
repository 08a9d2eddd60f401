"""Loads a local model once, on first use, without holding up whoever does not need it yet."""

import asyncio
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from footnoted_tools.local_models.cache import ModelUnavailable
from footnoted_tools.threads import in_thread

T = TypeVar("T")
Progress = Callable[[str], None]
_RETRY_SECONDS = 300


class Loader(Generic[T]):
    def __init__(self, load: Callable[[Progress], T], *, enabled: bool) -> None:
        """`load` reports progress when, and only when, it has to fetch the model."""
        self.enabled = enabled
        self.loaded: T | None = None
        self.problem: str | None = None
        """Why it cannot be had. None too when the user has turned local models off."""
        self._load = load
        self._is_settled = not enabled
        self._lock = threading.Lock()
        self._settled_or_fetching = threading.Event()
        self._next_attempt = 0.0

    @property
    def is_unavailable(self) -> bool:
        return self._is_settled and self.loaded is None

    async def get(self, progress: Progress = lambda message: None, seconds: float | None = None) -> T | None:
        """Raises `TimeoutError` after `seconds`, while the download goes on."""
        return (
            self.loaded if self._is_settled else await asyncio.wait_for(in_thread(lambda: self.wait(progress)), seconds)
        )

    def wait(self, progress: Progress = lambda message: None) -> T | None:
        if not self._is_settled:
            with self._lock:
                if not self._is_settled:
                    self._attempt(progress)
        return self.loaded

    def at_hand(self) -> T | None:
        """Waits for the disk, never for the network. A download goes on meanwhile; one that failed is tried later."""
        if self.enabled and self.loaded is None:
            if time.monotonic() >= self._next_attempt:
                threading.Thread(target=self._attempt_if_due, daemon=True).start()
            self._settled_or_fetching.wait()
        return self.loaded

    def _attempt_if_due(self) -> None:
        with self._lock:
            if self.loaded is None and time.monotonic() >= self._next_attempt:
                self._attempt(lambda message: None)

    def _attempt(self, progress: Progress) -> None:
        def fetching(message: str) -> None:
            self._settled_or_fetching.set()
            progress(message)

        self._next_attempt = time.monotonic() + _RETRY_SECONDS
        try:
            try:
                self.loaded, self.problem = self._load(fetching), None
            except ModelUnavailable as error:
                self.problem = str(error)
            self._is_settled = True
        finally:
            self._settled_or_fetching.set()
