"""Reads a pack's pages at once, with lower results standing in for those that fail or stall."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from footnoted_tools.errors import ToolFailure
from footnoted_tools.packs.extraction import Extracted, extract
from footnoted_tools.packs.models import Depth, page_address
from footnoted_tools.threads import in_thread
from footnoted_tools.web.fetch import Fetcher

Progress = Callable[[str], Awaitable[None]]

_GRACE_SECONDS = 4.0
_TOO_SLOW = "It was not read in time. Add it with pack_add_source."


@dataclass
class Gathering:
    fetcher: Fetcher
    query: str
    depth: Depth
    progress: Progress
    unread: dict[str, str] = field(default_factory=dict)

    async def read(self, url: str, *, live: bool = False) -> Extracted:
        page = await self.fetcher.fetch(url, live=live)
        return await in_thread(lambda: extract(page, url, self.query, self.depth))

    async def read_best(self, urls: Sequence[str], count: int, until: float) -> list[Extracted]:
        """Up to `count` distinct pages on the query, in the order of `urls`."""
        waiting, read = list(urls), dict[str, Extracted]()
        running: dict[asyncio.Task[Extracted], tuple[str, float]] = {}
        try:
            while len(read) < count and (waiting or running) and (now := time.monotonic()) < until:
                prompt = sum(now - started < _GRACE_SECONDS for _, started in running.values())
                for _ in range(min(count - len(read) - prompt, len(waiting))):
                    url = waiting.pop(0)
                    running[asyncio.create_task(self.read(url))] = url, now
                done, _ = await asyncio.wait(running, timeout=min(0.5, until - now), return_when="FIRST_COMPLETED")
                for task in sorted(done, key=lambda task: urls.index(running[task][0])):
                    await self._collect(running.pop(task)[0], task, read)
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        self.unread |= {url: _TOO_SLOW for url, _ in running.values()}
        return [read[url] for url in urls if url in read][:count]

    async def follow_links(
        self, pages: Sequence[Extracted], held: Callable[[str], bool], count: int, until: float
    ) -> list[Extracted]:
        """Each page's best link comes before any page's second."""
        linked_from: dict[str, str] = {}
        for rank in zip_longest(*(page.entry.source.primary_links for page in pages)):
            for page, link in zip(pages, rank, strict=True):
                if link and not held(link) and link not in self.unread:
                    linked_from.setdefault(link, page.entry.source.url)
        followed = await self.read_best(list(linked_from)[: 2 * count], count, until)
        for page in followed:
            page.entry.source.linked_from = linked_from[page.entry.asked_url]
        return [page for page in followed if not held(page.entry.source.url)]

    async def _collect(self, url: str, task: asyncio.Task[Extracted], read: dict[str, Extracted]) -> None:
        try:
            page = task.result()
        except ToolFailure as failure:
            self.unread[url] = failure.message
            await self.progress(f"Could not read {url}")
            return
        if not page.on_topic:
            self.unread[url] = "It was left out, since nothing in it matches the query."
        elif all(
            page_address(other.entry.source.url) != page_address(page.entry.source.url) for other in read.values()
        ):
            read[url] = page
        await self.progress(f"Read {url}")
