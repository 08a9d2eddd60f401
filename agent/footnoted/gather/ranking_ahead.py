"""Ranks the pages that are in while the rest are on their way. It only fills the rerankers' caches."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from footnoted.evidence.gathered import Gathered
from footnoted.evidence.shortlist import Shortlist, shortlists
from footnoted.evidence.signals import matches, read_again
from footnoted.plan.searches import Search
from footnoted.run.reranking import Reranking, borrowed
from footnoted_tools.ranking.reranker import Reranker
from footnoted_tools.threads import in_thread

_LOOK_AGAIN = 0.03
# With fewer pages in, most of what was ranked would be pushed off the lists by the rest.
_ENOUGH = 0.4


@contextmanager
def ranking_ahead(
    searches: Sequence[Search], gathered: Callable[[], Gathered], pages: int, ranking: Reranking
) -> Iterator[None]:
    """`pages` is how many there will be at most. The result of a run does not depend on how far this gets."""
    task = asyncio.ensure_future(_rank_as_they_come([*searches], gathered, pages, ranking))
    try:
        yield
    finally:
        task.cancel()


async def _rank_as_they_come(
    searches: Sequence[Search], gathered: Callable[[], Gathered], pages: int, ranking: Reranking
) -> None:
    if (reranker := await ranking.reranker()) is None:
        return
    ranked, lists = _ENOUGH * pages, list[Shortlist]()
    with borrowed(reranker) as for_now:
        while True:
            await asyncio.sleep(_LOOK_AGAIN)
            # Beside other runs there is no idle core, and a guess would only cost them time.
            if ranking.runs_at_once() > 1:
                continue
            if len((now := gathered()).sources) > ranked:
                ranked = len(now.sources)
                lists = await in_thread(partial(shortlists, searches, now, for_now, ranking.scale))
            elif lists and for_now.second:
                await in_thread(partial(_read_again, lists, for_now.second, ranking.scale))
                lists = []


def _read_again(lists: Sequence[Shortlist], second: Reranker, scale: int) -> None:
    read_again(matches(lists), second, scale)
