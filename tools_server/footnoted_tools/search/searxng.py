"""SearXNG, through its JSON API."""

import re
from typing import Any

import httpx

from footnoted_tools.errors import ToolFailure
from footnoted_tools.results import SearchHit, SearchResults, TimeRange
from footnoted_tools.search.provider import SEARCH_SECONDS, json_object, without_bangs
from footnoted_tools.web.client import HttpClient, Reply, host_of

_ADVICE = "Check that SearXNG is running at SEARXNG_URL."
_REFUSALS = {
    401: "wants a valid password (HTTP 401). Put it in SEARXNG_URL, as https://USER:PASSWORD@HOST.",
    403: "blocked the search (HTTP 403). Add json to search.formats in its settings.yml, or change SEARXNG_URL.",
    429: "blocked the search (HTTP 429). Set server.limiter to false in its settings.yml, or change SEARXNG_URL.",
}


class Searxng:
    name = "searxng"
    max_query_chars = 400

    def __init__(self, client: HttpClient, url: str) -> None:
        self._client = client
        base = httpx.URL(url)
        self._url = base.copy_with(path=base.path.rstrip("/").removesuffix("/search") + "/search")
        self.label = f"SearXNG at {host_of(base)}"

    async def search(self, query: str, count: int, time_range: TimeRange | None) -> SearchResults:
        # A leading colon picks a language, `?` an engine and `<` a timeout.
        parameters = {"q": re.sub(r"(?<!\S)[:?<]+(?=\w)", "", without_bangs(query)), "format": "json"}
        if time_range:
            parameters["time_range"] = time_range
        answer = json_object(await self._get(parameters), _ADVICE)
        if not isinstance(answer.get("results"), list):
            raise ToolFailure("UPSTREAM_HTTP_ERROR", f"{self.label} did not answer with search results. {_ADVICE}")

        hits = [_hit(item) for item in answer["results"] if isinstance(item, dict) and item.get("url")]
        failed = ", ".join(sorted(map(_engine_failure, answer.get("unresponsive_engines") or [])))[:300]
        if failed and not hits:
            raise ToolFailure(
                "SEARCH_BLOCKED",
                f"The engines of {self.label} failed or were blocked ({failed}). Try again later, or enable other "
                "engines in its settings.yml.",
                retryable=True,
            )
        return SearchResults(
            results=hits, limitations=[f"Some engines of {self.label} failed: {failed}."] * bool(failed)
        )

    async def _get(self, parameters: dict[str, str]) -> Reply:
        try:
            reply = await self._client.request(self._url.copy_merge_params(parameters), seconds=SEARCH_SECONDS)
        except ToolFailure as failure:
            message = f"{failure.message.replace('Check the address and your connection.', '').strip()} {_ADVICE}"
            raise ToolFailure(failure.code, message, retryable=failure.retryable) from failure
        if refusal := _REFUSALS.get(reply.status):
            details = {"status": reply.status}
            raise ToolFailure(
                "SEARCH_BLOCKED", f"{self.label} {refusal}", retryable=reply.status == 429, details=details
            )
        reply.raise_for_status("Set SEARXNG_URL to the address it redirects to." if reply.status < 400 else _ADVICE)
        return reply


def _hit(item: dict[str, Any]) -> SearchHit:
    engines = item.get("engines")
    return SearchHit(
        title=str(item.get("title") or ""),
        url=str(item["url"]),
        snippet=str(item.get("content") or ""),
        engines=sorted(map(str, engines))
        if engines and isinstance(engines, list)
        else [str(item.get("engine") or "searxng")],
    )


def _engine_failure(entry: object) -> str:
    return ": ".join(map(str, entry)) if isinstance(entry, list) else str(entry)
