"""DuckDuckGo, through the HTML page that it offers to browsers without scripts. It has no search API."""

from urllib.parse import parse_qs, urlsplit

import httpx
from selectolax.lexbor import LexborHTMLParser

from footnoted_tools.errors import ToolFailure
from footnoted_tools.results import SearchHit, SearchResults, TimeRange
from footnoted_tools.search.provider import SEARCH_SECONDS, without_bangs
from footnoted_tools.web.client import HttpClient

_ADVICE = "Try again later, or set SEARXNG_URL to a search server of your own."


class DuckDuckGo:
    name = "duckduckgo"
    label = "DuckDuckGo"
    max_query_chars = 499

    def __init__(self, client: HttpClient, url: str = "https://html.duckduckgo.com/html/") -> None:
        self._client = client
        self._url = httpx.URL(url)

    async def search(self, query: str, count: int, time_range: TimeRange | None) -> SearchResults:
        form = {"q": without_bangs(query), "b": "", "kl": "wt-wt", "df": time_range[0] if time_range else ""}
        reply = await self._client.request(self._url, seconds=SEARCH_SECONDS, form=form, accept="text/html")
        page = LexborHTMLParser(reply.body.decode("utf-8", "replace"))
        if reply.status in (202, 403, 418, 429) or page.css_first("#challenge-form") is not None:
            raise ToolFailure(
                "SEARCH_BLOCKED", f"DuckDuckGo blocked the search as automated. {_ADVICE}", retryable=True
            )
        reply.raise_for_status(_ADVICE)

        hits = []
        for result in page.css(".result:not(.result--ad)"):
            link, snippet = result.css_first("a.result__a"), result.css_first(".result__snippet")
            if link is not None and (url := _destination(link.attributes.get("href") or "")):
                summary = snippet.text() if snippet else ""
                hits.append(SearchHit(title=link.text(), url=url, snippet=summary, engines=[self.name]))
        if not hits and page.css_first("#links, .no-results") is None:
            raise ToolFailure("UPSTREAM_HTTP_ERROR", f"DuckDuckGo answered with a page that holds no search. {_ADVICE}")
        return SearchResults(results=hits, limitations=[])


def _destination(href: str) -> str | None:
    """A link is either direct or wrapped in DuckDuckGo's redirect; its other links to itself are adverts."""
    try:
        parts = urlsplit(href)
    except ValueError:
        return None
    if parts.netloc in ("", "duckduckgo.com"):
        return parse_qs(parts.query).get("uddg", [""])[0] or None
    return href
