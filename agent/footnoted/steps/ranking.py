"""Which rankers serve a run."""

import asyncio

from footnoted.deadline import Deadline
from footnoted.journal import Journal
from footnoted_tools.local_models.loading import Loader
from footnoted_tools.ranking.reranker import Reranker
from footnoted_tools.reading.language import language_of
from footnoted_tools.threads import in_thread

_BY_WORDS = "Evidence was ranked by its words alone, which misses more."
_LOADING_SHARE = 0.4
_under_way: set["Ranking"] = set()


class Ranking:
    """The reranker loads while the run searches. Once it has been done without, it is for the whole run."""

    def __init__(self, topic: str, loader: Loader[Reranker], scale: int, deadline: Deadline, journal: Journal) -> None:
        self.scale = scale
        self._loading = asyncio.ensure_future(self._load(topic, loader, deadline, journal))
        _under_way.add(self)

    @staticmethod
    def runs_at_once() -> int:
        """In this process. They share its cores, and its turns at each site."""
        return max(len(_under_way), 1)

    async def reranker(self) -> Reranker | None:
        return await asyncio.shield(self._loading)

    def close(self) -> None:
        _under_way.discard(self)
        self._loading.cancel()

    @staticmethod
    async def _load(topic: str, loader: Loader[Reranker], deadline: Deadline, journal: Journal) -> Reranker | None:
        if await in_thread(lambda: language_of(topic)) != "en":
            return None
        try:
            async with deadline.share(_LOADING_SHARE):
                await loader.get(journal.report)
        except TimeoutError:
            journal.limit(f"{_BY_WORDS} The reranker was not ready in time. Run: research models")
            return None
        if loader.problem:
            journal.limit(f"{_BY_WORDS} {loader.problem}")
        return loader.loaded
