"""Searches and fetches that start before their tool is called, and are handed to that call."""

import asyncio
from collections.abc import Coroutine, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Early(Generic[T]):
    """A failure is handed over like a result, so nothing is asked for twice."""

    def __init__(self) -> None:
        self._tasks: list[asyncio.Task[T]] = []
        self._unclaimed: dict[Hashable, asyncio.Task[T]] = {}

    def start(self, key: Hashable, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self._unclaimed[key] = task = asyncio.create_task(work)
        self._tasks.append(task)
        return task

    def claim(self, key: Hashable) -> asyncio.Task[T] | None:
        return self._unclaimed.pop(key, None)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
