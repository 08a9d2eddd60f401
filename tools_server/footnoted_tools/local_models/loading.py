"""Loads a local model once, on first use, without holding up whoever does not need it yet."""

import asyncio
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from footnoted_tools.local_models.cache import ModelUnavailable
from footnoted_tools.threads import in_thread

T = TypeVar("T")
Progress = Callable[[str], None]


class Loader(Generic[T]):
    def __init__(self, load: Callable[[Progress], T], *, enabled: bool) -> None:
        self.loaded: T | None = None
        self.problem: str | None = None
        """Why it cannot be had. None too when the user has turned local models off."""
        self._load = load
        self._is_settled = not enabled
        self._lock = threading.Lock()

    async def get(self, progress: Progress = lambda message: None, seconds: float | None = None) -> T | None:
        """Raises `TimeoutError` after `seconds`, while the download goes on."""
        return (
            self.loaded if self._is_settled else await asyncio.wait_for(in_thread(lambda: self.wait(progress)), seconds)
        )

    def wait(self, progress: Progress = lambda message: None) -> T | None:
        with self._lock:
            if not self._is_settled:
                try:
                    self.loaded = self._load(progress)
                except ModelUnavailable as error:
                    self.problem = str(error)
                self._is_settled = True
            return self.loaded
