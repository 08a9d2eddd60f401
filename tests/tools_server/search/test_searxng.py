import base64
import logging

import pytest

from footnoted_evals.loopback.server import Response
from footnoted_tools.search import endpoint
from tests.tools_server.helpers import redirect
from tests.tools_server.search.stand_ins import NOTHING

pytestmark = pytest.mark.anyio

TIDES = {"title": "Tides", "url": "https://sea.test/tides", "content": "The  moon\npulls.", "engines": ["b", "a"]}
FOUND = Response.json({"results": [TIDES]})


@pytest.fixture
def searching(tools, site):
    def build(response, url="http://{}"):
        engine = site(response)
        return tools(providers=("searxng",), searxng_url=url.format(f"127.0.0.1:{engine.port}")), engine.requests

    return build


@pytest.mark.parametrize(("path", "asked"), [("", "/search"), ("/search/", "/search"), ("/sx/", "/sx/search")])
async def test_a_search_on_a_private_address(tools, site, path, asked):
    engine = site(FOUND)
    server = tools(providers=("searxng",), searxng_url=engine.url + path, allow_private_urls=False)
    assert await server.call("web_search", query="tides & 月", time_range="week") == NOTHING | {
        "results": [{"title": "Tides", "url": TIDES["url"], "snippet": "The moon pulls.", "engines": ["a", "b"]}],
        "limitations": [],
    }
    [request] = engine.requests
    assert (request.path, request.query) == (asked, {"q": "tides & 月", "format": "json", "time_range": "week"})


async def test_repeats_do_not_use_up_the_count(searching):
    urls = [f"https://sea.test/{page}" for page in ("a", "a#part", "b", "c")]
    server, _ = searching(Response.json({"results": [{"url": url} for url in urls]}))
    found = await server.call("web_search", query="tides", max_results=2)
    assert [hit["url"] for hit in found["results"]] == [urls[0], urls[2]]


async def test_odd_results_do_not_spoil_the_rest(searching):
    odd = {"url": "https://sea.test/odd", "title": None, "content": "Half an emoji \ud83d" + " long" * 500}
    server, _ = searching(Response.json({"results": [None, {"title": "No URL"}, odd, TIDES]}))
    first, second = (await server.call("web_search", query="tides"))["results"]
    assert (first["title"], first["snippet"][:13], len(first["snippet"])) == ("", "Half an emoji", 1000)
    assert second["title"] == "Tides"


async def test_nothing_found_is_not_a_failure(searching):
    server, _ = searching(Response.json({"results": [], "unresponsive_engines": []}))
    assert await server.call("web_search", query="tides") == NOTHING


async def test_a_date_is_kept(searching):
    server, _ = searching(Response.json({"results": [TIDES | {"publishedDate": "2025-03-11T00:00:00"}]}))
    assert (await server.call("web_search", query="tides"))["results"][0]["published"] == "2025-03-11"


async def test_nothing_found_in_a_time_range_may_be_the_engines_lack(searching):
    found = await searching(Response.json({"results": []}))[0].call("web_search", query="tides", time_range="day")
    assert "engines that have no time range" in found["limitations"][0]


async def test_a_failed_engine_is_a_limitation_when_others_answered(searching):
    server, _ = searching(Response.json({"results": [TIDES], "unresponsive_engines": [["c", "CAPTCHA"]]}))
    found = await server.call("web_search", query="tides")
    assert len(found["results"]) == 1
    assert "c: CAPTCHA" in found["limitations"][0]


@pytest.mark.parametrize(
    ("response", "code", "retryable", "advice"),
    [
        (Response(status=401), "SEARCH_BLOCKED", False, "Put it in SEARXNG_URL"),
        (Response(status=403), "SEARCH_BLOCKED", False, "Add json to search.formats"),
        (Response(status=429), "SEARCH_BLOCKED", True, "server.limiter"),
        (Response.json({"results": [], "unresponsive_engines": [["c", "timeout"]]}), "SEARCH_BLOCKED", True, "timeout"),
        (Response(status=502), "UPSTREAM_HTTP_ERROR", True, "SEARXNG_URL"),
        (redirect("/login"), "UPSTREAM_HTTP_ERROR", False, "the address it redirects to"),
        (Response("<h1>Welcome to nginx</h1>"), "UPSTREAM_HTTP_ERROR", False, "SEARXNG_URL"),
        (Response.json({"error": "no"}), "UPSTREAM_HTTP_ERROR", False, "SEARXNG_URL"),
    ],
)
async def test_a_refusal_names_the_remedy_and_not_the_password(searching, caplog, response, code, retryable, advice):
    caplog.set_level(logging.DEBUG)
    server, requests = searching(response, "http://me:hunter2@{}")
    error = await server.error("web_search", query="tides")
    assert (error["code"], error["retryable"], len(requests)) == (code, retryable, 1)
    assert advice in error["message"]
    assert "hunter2" not in f"{error} {caplog.text} {server.services.providers[0].label}"


async def test_the_password_is_sent(searching):
    server, requests = searching(FOUND, "http://me:p%40ss%2F@{}")
    await server.call("web_search", query="tides")
    assert base64.b64decode(requests[0].headers["authorization"].removeprefix("Basic ")) == b"me:p@ss/"


async def test_a_server_that_is_down(tools, closed_port):
    server = tools(providers=("searxng",), searxng_url=f"http://me:hunter2@127.0.0.1:{closed_port}")
    error = await server.error("web_search", query="tides")
    assert error["code"] == "UPSTREAM_NETWORK_ERROR"
    assert error["message"].endswith("Check that SearXNG is running at SEARXNG_URL.")
    assert "hunter2" not in str(error)


async def test_a_server_that_hangs(tools, site, monkeypatch):
    monkeypatch.setattr(endpoint, "SEARCH_SECONDS", 0.1)
    engine = site(lambda _: engine.stopping.wait() and FOUND)
    error = await tools(providers=("searxng",), searxng_url=engine.url).error("web_search", query="tides")
    assert error["code"] == "UPSTREAM_TIMEOUT"


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ("spring tide " * 100, "spring tide " * 32 + "spring tide"),
        ("潮" * 1000, "潮" * 400),
        ("a " + "潮" * 1000, "a " + "潮" * 398),
        ("!!g tides", "g tides"),
        ("!!.net tides", ".net tides"),
        ("tides !!", "tides"),
        ("css !important", "css important"),
        (":fr ?images <3 tides", "fr images 3 tides"),
        ("is a != b or x < y? Yes!", "is a != b or x < y? Yes!"),
    ],
    ids=lambda value: ascii(value[:12]),
)
async def test_a_query_is_shortened_and_gives_the_server_no_orders(searching, query, sent):
    server, requests = searching(FOUND)
    await server.call("web_search", query=query)
    assert requests[0].query["q"] == sent
