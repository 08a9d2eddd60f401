"""Wikipedia, through the MediaWiki search API, in the language of the query."""

from urllib.parse import quote

import httpx
from selectolax.lexbor import LexborHTMLParser

from footnoted_tools.errors import ToolFailure
from footnoted_tools.ranking.stopwords import stopwords_for
from footnoted_tools.ranking.tokens import words
from footnoted_tools.reading.language import language_of
from footnoted_tools.results import SearchHit, SearchResults, TimeRange
from footnoted_tools.search.provider import SEARCH_SECONDS, json_object
from footnoted_tools.threads import in_thread
from footnoted_tools.web.client import HttpClient

_ADVICE = "Try again later, or set SEARXNG_URL to a search server of your own."


class Wikipedia:
    name = "wikipedia"
    label = "Wikipedia"
    max_query_chars = 300

    def __init__(self, client: HttpClient, site: str = "https://{language}.wikipedia.org") -> None:
        self._client = client
        self._site = site

    async def search(self, query: str, count: int, time_range: TimeRange | None) -> SearchResults:
        site = self._site.format(language=await in_thread(lambda: language_of(query)))
        parameters = {"action": "query", "list": "search", "format": "json", "formatversion": "2", "srprop": "snippet"}
        url = httpx.URL(f"{site}/w/api.php", params={**parameters, "srsearch": _keywords(query), "srlimit": count})
        reply = await self._client.request(url, seconds=SEARCH_SECONDS)
        if reply.status in (403, 429):
            raise ToolFailure(
                "SEARCH_BLOCKED",
                f"Wikipedia blocked the search (HTTP {reply.status}). It asks for contact details: set "
                "RESEARCH_CONTACT to your email address.",
                retryable=reply.status == 429,
            )
        reply.raise_for_status(_ADVICE)
        answer = json_object(reply, _ADVICE)
        try:
            hits = [
                SearchHit(
                    title=item["title"],
                    url=f"{site}/wiki/{quote(item['title'].replace(' ', '_'), safe='/:,()')}",
                    snippet=LexborHTMLParser(item.get("snippet", "")).text(),
                    engines=[self.name],
                )
                for item in answer["query"]["search"]
            ]
        except (KeyError, TypeError, AttributeError) as error:
            # The API reports its own errors with status 200.
            cause = str(answer.get("error", "no results list"))[:200]
            raise ToolFailure("UPSTREAM_HTTP_ERROR", f"Wikipedia refused the search ({cause}). {_ADVICE}") from error
        return SearchResults(
            results=hits, limitations=["Wikipedia cannot limit results to a time range."] * bool(time_range)
        )


def _keywords(query: str) -> str:
    """The search wants every word on the page, reads `?` as a wildcard and a leading `-` as "not"."""
    found = words(query)
    ignored = stopwords_for(found)
    return " ".join(word.lstrip("-") for word in [word for word in found if word not in ignored] or found) or query
