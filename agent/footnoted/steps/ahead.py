"""Ranks the pages that are in while the rest are on their way. It only fills the reranker's cache."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from footnoted.steps.aims import Aim
from footnoted.steps.ranking import Ranking
from footnoted.steps.shortlist import shortlists
from footnoted.steps.signals import reranked_statements
from footnoted.steps.sources import Gathered
from footnoted_tools.ranking.reranker import Reranker
from footnoted_tools.threads import in_thread

_LOOK_AGAIN = 0.03
# With fewer pages in, most of what was ranked would be pushed off the lists by the rest.
_ENOUGH = 0.4


class _Overtaken(Exception):
    """The pages are all in, and the cores are wanted for the real ranking."""


@contextmanager
def ranking_ahead(
    aims: Sequence[Aim], gathered: Callable[[], Gathered], pages: int, ranking: Ranking
) -> Iterator[None]:
    """`pages` is how many there will be at most. The result of a run does not depend on how far this gets."""
    over = threading.Event()
    task = asyncio.ensure_future(_rank_as_they_come([*aims], gathered, pages, ranking, over))
    try:
        yield
    finally:
        over.set()
        task.cancel()


async def _rank_as_they_come(
    aims: Sequence[Aim], gathered: Callable[[], Gathered], pages: int, ranking: Ranking, over: threading.Event
) -> None:
    if (reranker := await ranking.reranker()) is None:
        return

    def score(query: str, text: str) -> float:
        if over.is_set():
            raise _Overtaken
        return reranker.score(query, text)

    ranked = _ENOUGH * pages
    while True:
        await asyncio.sleep(_LOOK_AGAIN)
        # Beside other runs there is no idle core, and a guess would only cost them time.
        if len((now := gathered()).sources) > ranked and ranking.runs_at_once() == 1:
            ranked = len(now.sources)
            await in_thread(partial(_rank, aims, now, Reranker(score), ranking.scale))


def _rank(aims: Sequence[Aim], gathered: Gathered, reranker: Reranker, scale: int) -> None:
    with suppress(_Overtaken):
        reranked_statements(shortlists(aims, gathered, reranker, scale), reranker, scale)
