"""Reads the pages that a search found, and gives each hit the start of its own."""

import asyncio

from footnoted_tools.errors import ToolFailure
from footnoted_tools.results import SearchResults
from footnoted_tools.threads import in_thread
from footnoted_tools.web.fetch import Fetcher

WAIT_SECONDS = 15.0
PAGE_CHARS = 8000
TOTAL_CHARS = 24_000


async def with_contents(found: SearchResults, fetcher: Fetcher) -> SearchResults:
    pages = await asyncio.gather(*(_read(hit.url, fetcher) for hit in found.results))
    size = _share([len(text) for text, _ in pages if text is not None])
    hits, limitations = [], list(found.limitations)
    for hit, (text, problems) in zip(found.results, pages, strict=True):
        limitations += problems
        content = None if text is None else text[:size]
        truncated = None if text is None else len(text) > size
        read = {"content": content, "truncated": truncated, "next_index": size if truncated else None}
        hits.append(hit.model_copy(update=read))
    return found.model_copy(update={"results": hits, "limitations": limitations})


async def _read(url: str, fetcher: Fetcher) -> tuple[str | None, list[str]]:
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            page = await fetcher.fetch(url)
            text = await in_thread(lambda: page.content("markdown"))
    except TimeoutError:
        return None, [f"Could not read {url[:200]} within {WAIT_SECONDS:g} s. To wait for it, call fetch_page."]
    except ToolFailure as failure:
        return None, [f"Could not read {url[:200]}: {failure.message}"]
    return text, [f"{url[:200]}: {limitation}" for limitation in page.limitations]


def _share(lengths: list[int]) -> int:
    """The most that any page gets. What short pages leave over goes to the long ones."""
    left = TOTAL_CHARS
    for done, length in enumerate(sorted(lengths)):
        share = min(left // (len(lengths) - done), PAGE_CHARS)
        if length > share:
            return share
        left -= length
    return PAGE_CHARS
