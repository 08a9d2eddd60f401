"""Asks the configured providers at once and merges their results."""

import asyncio
from collections.abc import Sequence
from itertools import zip_longest

from footnoted_tools.errors import ToolFailure
from footnoted_tools.results import SearchHit, SearchResults, TimeRange
from footnoted_tools.search.duckduckgo import DuckDuckGo
from footnoted_tools.search.provider import Provider
from footnoted_tools.search.searxng import Searxng
from footnoted_tools.search.wikipedia import Wikipedia
from footnoted_tools.settings import ToolSettings
from footnoted_tools.web.client import HttpClient


def configured_providers(settings: ToolSettings, client: HttpClient) -> list[Provider]:
    available: list[Provider] = [DuckDuckGo(client), Wikipedia(client)]
    if settings.searxng_url:
        available.append(Searxng(client, settings.searxng_url))
    return [provider for name in settings.providers for provider in available if provider.name == name]


async def search_web(
    providers: Sequence[Provider], query: str, count: int, time_range: TimeRange | None, only: str | None
) -> SearchResults:
    """It fails only when every provider does; otherwise a provider's failure is a limitation."""
    chosen = [provider for provider in providers if only in (None, provider.name)]
    if not chosen:
        names = ", ".join(provider.name for provider in providers)
        raise ToolFailure(
            "INVALID_ARGUMENT", f"That provider is not set up. Use one of: {names}; or set RESEARCH_SEARCH."
        )

    async def ask(provider: Provider) -> SearchResults | ToolFailure:
        try:
            return await provider.search(_shortened(query, provider.max_query_chars), count, time_range)
        except ToolFailure as failure:
            return failure

    outcomes = await asyncio.gather(*map(ask, chosen))
    failures = [outcome for outcome in outcomes if isinstance(outcome, ToolFailure)]
    answers = [outcome for outcome in outcomes if isinstance(outcome, SearchResults)]
    hits = _interleaved([answer.results for answer in answers])
    # With one provider blocked, an empty list from the others does not show that there is nothing.
    if failures and not hits:
        message = " ".join(failure.message for failure in failures)
        raise ToolFailure(failures[0].code, message, retryable=failures[0].retryable, details=failures[0].details)
    limitations = [failure.message for failure in failures] + [
        note for answer in answers for note in answer.limitations
    ]
    return SearchResults(results=hits[:count], limitations=limitations)


def _shortened(query: str, limit: int) -> str:
    query = " ".join(query.split())
    if len(query) <= limit:
        return query
    whole_words = query[: limit + 1].rpartition(" ")[0]
    # Chinese and Japanese have few spaces to cut at.
    return whole_words if len(whole_words) > limit / 2 else query[:limit]


def _interleaved(rankings: list[list[SearchHit]]) -> list[SearchHit]:
    merged: dict[str, SearchHit] = {}
    for hit in (hit for rank in zip_longest(*rankings) for hit in rank if hit is not None):
        kept = merged.setdefault(hit.url.partition("#")[0], hit)
        kept.engines = list(dict.fromkeys(kept.engines + hit.engines))
        kept.title, kept.snippet = " ".join(kept.title.split())[:300], " ".join(kept.snippet.split())[:1000]
    return list(merged.values())
