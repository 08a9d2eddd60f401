import json

import pytest

from footnoted_evals.loopback.server import Response
from tests.tools_server.search.stand_ins import KEY, TIDES

pytestmark = pytest.mark.anyio

FOUND = Response.json({"results": [{"url": TIDES, "title": "Tides"}]})


@pytest.fixture
def custom(configured, site):
    def build(answer, path="/?q={query}", **settings):
        stand_in = site(answer)
        variables = {f"RESEARCH_CUSTOM_{name.upper()}": value for name, value in settings.items()}
        server = configured(RESEARCH_SEARCH="custom", RESEARCH_CUSTOM_URL=stand_in.url + path, **variables)
        return server, stand_in.requests

    return build


async def test_a_get_with_nested_fields(custom):
    item = {"links": [{"href": TIDES}], "title": 1984, "meta": {"lines": ["Moon", "sun"], "day": "2025-03-11"}}
    server, requests = custom(
        Response.json({"data": {"hits": [item, None, {"title": "No link"}]}}),
        "/v1?q={query}&n={count}&key={key}&age=d{days}&from={since}&lang=en",
        key=KEY,
        results="data.hits",
        fields="url=links.0.href, snippet=meta.lines, published=meta.day",
    )
    query = "a&key=b #{key} 潮"
    found = await server.call("web_search", query=query, time_range="week")
    assert found["results"] == [
        {"title": "1984", "url": TIDES, "snippet": "Moon sun", "engines": ["custom"], "published": "2025-03-11"}
    ]
    assert found["limitations"] == []
    await server.call("web_search", query=query)
    always = {"q": query, "n": "5", "key": KEY, "lang": "en"}
    assert [request.query for request in requests] == [always | {"age": "d7", "from": "2029-12-26"}, always]


async def test_a_post_with_headers(custom):
    body = '{"q": {"text": "site:sea.test {query}"}, "limit": "{count}", "age": "{time_range}", "safe": true}'
    server, requests = custom(FOUND, "/find", body=body, key=KEY, headers="Authorization: Bearer {key}\nX-Team: a")
    await server.call("web_search", query='say "hi"')
    [request] = requests
    assert json.loads(request.body) == {"q": {"text": 'site:sea.test say "hi"'}, "limit": 5, "safe": True}
    assert (request.headers["authorization"], request.headers["x-team"]) == (f"Bearer {KEY}", "a")


@pytest.mark.parametrize(("query", "path"), [("..", "/find/%2E%2E/x"), ("a/b?c", "/find/a%2Fb%3Fc/x")])
async def test_a_query_in_the_path_stays_in_its_place(custom, query, path):
    server, requests = custom(FOUND, "/find/{query}/x")
    await server.call("web_search", query=query)
    assert requests[0].path == path


async def test_a_reply_that_is_a_list_of_addresses(custom):
    server, _ = custom(Response.json([TIDES]), results=".", fields="url=.")
    found = await server.call("web_search", query="tides", time_range="day")
    assert found["results"][0]["url"] == TIDES
    assert found["limitations"][0].endswith("cannot limit results to a time range.")


async def test_a_list_that_is_left_out_when_empty(custom):
    server, _ = custom(Response.json({"total": 0}), results="items?")
    assert (await server.call("web_search", query="tides"))["results"] == []
    assert await custom(Response.json({"error": "no"}), results="items?")[0].error("web_search", query="tides")


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (Response.json({"items": [], "total": 0}), "only: items, total. Correct RESEARCH_CUSTOM_RESULTS."),
        (Response.json({"results": [{"link": TIDES}]}), "only: link. Correct RESEARCH_CUSTOM_FIELDS."),
        (Response.json({"results": [{"url": "/tides"}]}), "no result with a usable web address"),
        (Response("<h1>Search</h1>"), "did not answer with JSON"),
        (Response(status=401), "Correct RESEARCH_CUSTOM_KEY"),
        (Response(status=429), "blocked the search"),
        (Response(status=404), "Check RESEARCH_CUSTOM_URL"),
    ],
)
async def test_a_mismatch_names_the_setting(custom, response, advice):
    assert advice in (await custom(response)[0].error("web_search", query="tides"))["message"]
