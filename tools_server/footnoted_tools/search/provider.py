"""What a search provider is."""

import json
import re
from typing import Any, Protocol

from footnoted_tools.errors import ToolFailure
from footnoted_tools.results import SearchResults, TimeRange
from footnoted_tools.web.client import Reply, host_of

SEARCH_SECONDS = 12


class Provider(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def label(self) -> str:
        """How the brief names the service that saw the queries."""

    @property
    def max_query_chars(self) -> int: ...

    async def search(self, query: str, count: int, time_range: TimeRange | None) -> SearchResults:
        """May return more than `count`. Raises `ToolFailure`: a refusal is never returned as an empty list."""


def json_object(reply: Reply, advice: str) -> dict[str, Any]:
    try:
        # A snippet cut in the middle of an emoji holds half a surrogate pair, which cannot be sent on.
        parsed = json.loads(json.dumps(json.loads(reply.body), ensure_ascii=False).encode("utf-8", "replace"))
    except ValueError:
        parsed = None
    if not isinstance(parsed, dict):
        raise ToolFailure("UPSTREAM_HTTP_ERROR", f"{host_of(reply.url)} did not answer with search results. {advice}")
    return parsed


def without_bangs(query: str) -> str:
    """SearXNG and DuckDuckGo read `!word` as an order to send the query to another site."""
    return re.sub(r"(?<!\S)(?!!=)!+", "", query).strip() or "?"
