import asyncio
import time

import pytest

from footnoted_evals.loopback.server import Response
from footnoted_tools.search import arxiv, endpoint
from tests.tools_server.search.stand_ins import atom

pytestmark = pytest.mark.anyio

PAPER = atom(
    "<entry><id>http://arxiv.org/abs/2401.00001v2</id><title>Tides of\n  Io</title><summary> Heat &amp; ice. </summary>"
    "<published>2024-01-02T13:46:39-04:00</published><updated>2025-01-01T00:00:00Z</updated></entry>",
    1,
)
ERROR = "<entry><id>http://arxiv.org/api/errors#bad</id><title>Error</title><summary>bad query</summary></entry>"


async def test_a_paper(provider):
    server, requests = provider("arxiv", PAPER)
    found = await server.call("web_search", query="tides", max_results=3, time_range="week")
    assert found["results"] == [
        {
            "title": "Tides of Io",
            "url": "https://arxiv.org/abs/2401.00001v2",
            "snippet": "Heat & ice.",
            "engines": ["arxiv"],
            "published": "2024-01-02",
        }
    ]
    wanted = "(all:tides) AND submittedDate:[202912260304 TO 203001020304]"
    assert requests[0].path == "/api/query"
    assert requests[0].query == {"search_query": wanted, "max_results": "3", "sortBy": "relevance"}


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ('What is "GPT-4 (vision?', 'all:"gpt-4" AND all:vision'),
        ("tidal heating AND the ice of Europa", "all:tidal OR all:heating OR all:ice OR all:europa"),
        ("au:peale AND ti:io", "au:peale AND ti:io"),
    ],
)
async def test_a_question_becomes_a_valid_expression(provider, query, sent):
    server, requests = provider("arxiv", atom())
    assert (await server.call("web_search", query=query))["results"] == []
    assert requests[0].query["search_query"] == sent


async def test_a_query_without_words(provider):
    server, requests = provider("arxiv", PAPER)
    assert "no words" in (await server.call("web_search", query="?!"))["limitations"][0]
    assert not requests


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (atom(ERROR, 1), 'refused the search ("bad query")'),
        (atom(ERROR, 1, 400), 'HTTP 400 ("bad query")'),
        (atom(total=12), "counted results but sent none"),
        (Response("Rate exceeded.", 429), "blocked the search"),
        (Response("<html><p>Hotel Wi-Fi</p></html>"), "did not answer with search results"),
        (Response(PAPER.body[:-20]), "did not answer with search results"),
        (Response(PAPER.body.replace("\n", '<!DOCTYPE feed [<!ENTITY a "b">]>', 1)), "did not answer with search"),
    ],
)
async def test_a_failure_is_neither_a_paper_nor_no_results(provider, response, said):
    assert said in (await provider("arxiv", response)[0].error("web_search", query="tides"))["message"]


async def test_requests_are_spaced(provider, monkeypatch):
    assert arxiv.SPACING == 3
    monkeypatch.setattr(arxiv, "SPACING", 0.3)
    server, _ = provider("arxiv", PAPER)
    started, finished = time.monotonic(), []

    async def search(query):
        await server.call("web_search", query=query)
        finished.append(time.monotonic() - started)

    await asyncio.gather(*map(search, ["io", "europa", "titan"]))
    assert [seconds >= 0.3 * turn for turn, seconds in enumerate(finished)] == [True] * 3


async def test_one_connection_at_a_time(provider, monkeypatch):
    monkeypatch.setattr(arxiv, "SPACING", 0.001)
    events = []

    def slow(request):
        events.append("start")
        time.sleep(0.1)
        events.append("end")
        return PAPER

    server, _ = provider("arxiv", slow)
    await asyncio.gather(*(server.call("web_search", query=query) for query in ("io", "europa", "titan")))
    assert events == ["start", "end"] * 3


async def test_the_wait_for_a_turn_is_bounded(provider, monkeypatch):
    monkeypatch.setattr(arxiv, "SPACING", 1)
    monkeypatch.setattr(endpoint, "TURN_SECONDS", 0.01)
    server, requests = provider("arxiv", PAPER)
    results = await asyncio.gather(*(server.result("web_search", query=f"io {number}") for number in range(5)))
    refused = [result.structured_content["error"] for result in results if result.is_error]
    assert refused[0]["retryable"]
    assert "arXiv takes one request in 1 s" in refused[0]["message"]
    assert len(requests) == 5 - len(refused)
