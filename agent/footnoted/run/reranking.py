"""Which rankers serve a run."""

import asyncio
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from typing import TypeVar

from footnoted.run.calls import Calls
from footnoted.run.deadline import Deadline
from footnoted.run.log import Progress, RunLog
from footnoted_tools.local_models.loading import Loader
from footnoted_tools.local_models.minilm import RERANKER
from footnoted_tools.local_models.second_reranker import SECOND_RERANKER
from footnoted_tools.ranking.reranker import Reranker
from footnoted_tools.services import Services
from footnoted_tools.text.languages import language_of
from footnoted_tools.threads import in_thread

T = TypeVar("T")
_BY_WORDS = "Evidence was ranked by its words alone, which misses more."
_READ_ONCE = "Evidence was ranked without the second reranker, which misses more."
_LOADING_SHARE = 0.4
# On record when the run stopped waiting, so that a replay on a quicker machine ranks as the run did.
_NOT_LOADED, _NOT_RERANKED = "late {}", "late reranking"
_under_way: set["Reranking"] = set()


class Reranking:
    """The reranker loads while the run searches. Once it has been done without, it is for the rest of the run."""

    def __init__(
        self, topic: str, services: Services, scale: int, deadline: Deadline, log: RunLog, calls: Calls
    ) -> None:
        self.scale = scale
        self._deadline = deadline
        self._log = log
        self._calls = calls
        self._ran_out_of_time = False
        self._rankings = count(1)
        self._loading = asyncio.ensure_future(self._load(topic, services))
        _under_way.add(self)

    @staticmethod
    def runs_at_once() -> int:
        """In this process. They share its cores, and its turns at each site."""
        return max(len(_under_way), 1)

    async def reranker(self) -> Reranker | None:
        return None if self._ran_out_of_time else await asyncio.shield(self._loading)

    async def in_time(self, rank: Callable[[Reranker | None], T], share: float) -> T:
        """With the reranker, unless that takes more than `share` of the time left. Ctrl-C is no such limit."""
        late = f"{_NOT_RERANKED} {next(self._rankings)}"
        if (reranker := await self.reranker()) and late not in self._calls.outcomes:
            with suppress(TimeoutError), borrowed(reranker) as for_now:
                async with self._deadline.share(share):
                    return await in_thread(partial(rank, for_now))
            self._stop_waiting(late)
        if reranker and late in self._calls.outcomes:
            self._ran_out_of_time = True
            self._log.limit(f"{_BY_WORDS} There was no time for the reranker. Allow more with --timeout.")
        return await in_thread(partial(rank, await self.reranker()))

    def close(self) -> None:
        _under_way.discard(self)
        self._loading.cancel()

    async def _load(self, topic: str, services: Services) -> Reranker | None:
        if await in_thread(lambda: language_of(topic)) != "en":
            return None
        first = await self._loaded(services.reranker, "reranker", _BY_WORDS)
        return first and Reranker(
            first.score, await self._loaded(services.second_reranker, "second reranker", _READ_ONCE)
        )

    async def _loaded(self, loader: Loader[Reranker], role: str, without_it: str) -> Reranker | None:
        if (late := _NOT_LOADED.format(role)) not in self._calls.outcomes:
            with suppress(TimeoutError):
                async with self._deadline.share(_LOADING_SHARE):
                    await loader.get(self._log.report)
                if loader.problem:
                    self._log.limit(f"{without_it} {loader.problem}")
                return loader.loaded
            self._stop_waiting(late)
        self._log.limit(f"{without_it} The {role} was not ready in time. Run: research models")
        return None

    def _stop_waiting(self, choice: str) -> None:
        # A run that was interrupted is resumed as if it had not been.
        if not self._deadline.interrupted:
            self._calls.decided(choice, None)


def load_ahead(topic: str, services: Services, progress: Progress, *, checker: bool) -> None:
    """In the background, those that have been downloaded. `progress` hears if a damaged one is made again."""

    def load() -> None:
        if language_of(topic) == "en":
            for loader, source in ((services.reranker, RERANKER.source), (services.second_reranker, SECOND_RERANKER)):
                if os.path.isdir(source.folder):
                    loader.wait(progress)
        if checker:
            services.checker.load_ahead(progress)

    threading.Thread(target=load, daemon=True).start()


class _Recalled(Exception):
    """Nobody waits for this ranking any more, and the cores are wanted."""


@contextmanager
def borrowed(reranker: Reranker) -> Iterator[Reranker]:
    """A thread that still scores with it after the block is ended by an exception, since it cannot be cancelled."""
    over = threading.Event()

    def score(lender: Reranker, query: str, text: str) -> float:
        if over.is_set():
            raise _Recalled
        return lender.score(query, text)

    try:
        yield Reranker(partial(score, reranker), reranker.second and Reranker(partial(score, reranker.second)))
    finally:
        over.set()
