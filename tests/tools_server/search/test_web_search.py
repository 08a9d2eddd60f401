"""DuckDuckGo, Wikipedia and the merging of their results. Both are stand-ins on loopback."""

from urllib.parse import parse_qs

import pytest

from footnoted_evals.loopback.server import Response
from tests.tools_server.search.stand_ins import NOTHING

pytestmark = pytest.mark.anyio


def duck_page(*links, extra=""):
    results = "".join(
        f'<div class="result"><h2><a class="result__a" href="{link}">Sea &amp; <b>tides</b></a></h2>'
        '<a class="result__snippet">The <b>moon</b>\n pulls.</a></div>'
        for link in links
    )
    return Response(f'<div id="links">{extra}{results}</div>')


def wiki_page(*titles):
    snippet = 'The <span class="searchmatch">moon</span> &amp; sun'
    return Response.json({"query": {"search": [{"title": title, "snippet": snippet} for title in titles]}})


NO_PAGES = duck_page(extra='<div class="result result--no-result"><span class="no-results">None.</span></div>')
NO_ARTICLES = wiki_page()


@pytest.fixture
def searching(configured, site):
    def build(duck=NO_PAGES, wiki=NO_ARTICLES):
        duck, wiki = site(duck), site(wiki)
        return configured(RESEARCH_DUCKDUCKGO_URL=duck.url, RESEARCH_WIKIPEDIA_URL=wiki.url + "/{language}"), duck, wiki

    return build


async def test_duckduckgo_links_are_unwrapped_and_adverts_dropped(searching):
    advert = '<div class="result result--ad"><a class="result__a" href="https://shop.test/">Buy</a></div>'
    wrapped = "//duckduckgo.com/l/?uddg=https%3A%2F%2Fsea.test%2Fa%3Fx%3D1%2B2&amp;rut=0"
    server, duck, wiki = searching(duck_page(wrapped, "//duckduckgo.com/y.js?ad=1", "https://sea.test/b", extra=advert))
    found = await server.call("web_search", query="!w tides", provider="duckduckgo", time_range="month")
    assert found["results"] == [
        {"title": "Sea & tides", "url": url, "snippet": "The moon pulls.", "engines": ["duckduckgo"]}
        for url in ("https://sea.test/a?x=1+2", "https://sea.test/b")
    ]
    assert parse_qs(duck.requests[0].body.decode()) == {"q": ["w tides"], "kl": ["wt-wt"], "df": ["m"]}
    assert not wiki.requests


async def test_wikipedia_is_asked_for_keywords(searching):
    server, _, wiki = searching(wiki=wiki_page("Why Tides? (film)"))
    found = await server.call("web_search", query="What causes the -tides?", provider="wikipedia", time_range="day")
    [hit] = found["results"]
    assert (hit["url"], hit["snippet"]) == (f"{wiki.url}/en/wiki/Why_Tides%3F_(film)", "The moon & sun")
    assert found["limitations"] == ["Wikipedia cannot limit results to a time range."]
    assert (wiki.requests[0].path, wiki.requests[0].query["srsearch"]) == ("/en/w/api.php", "causes tides")


async def test_wikipedia_is_asked_in_the_language_of_the_query(searching):
    server, _, wiki = searching()
    await server.call("web_search", query="Почему на море бывают приливы и отливы?", provider="wikipedia")
    assert wiki.requests[0].path == "/ru/w/api.php"


@pytest.mark.parametrize(
    ("provider", "response", "code", "advice"),
    [
        ("duckduckgo", Response("Wait", 202), "SEARCH_BLOCKED", "SEARXNG_URL"),
        ("duckduckgo", Response('<form id="challenge-form"></form>'), "SEARCH_BLOCKED", "SEARXNG_URL"),
        ("duckduckgo", Response("<h1>Hotel Wi-Fi</h1>"), "UPSTREAM_HTTP_ERROR", "holds no search"),
        ("duckduckgo", duck_page(extra='<p class="result">Redesigned</p>'), "UPSTREAM_HTTP_ERROR", "can be read"),
        ("wikipedia", Response.json({"error": {"code": "ratelimited"}}), "SEARCH_BLOCKED", "RESEARCH_CONTACT"),
        ("duckduckgo", Response(status=500), "UPSTREAM_HTTP_ERROR", "HTTP 500"),
        ("wikipedia", Response(status=403), "SEARCH_BLOCKED", "RESEARCH_CONTACT"),
        ("wikipedia", Response.json({"error": {"code": "maxlag"}}), "UPSTREAM_HTTP_ERROR", "maxlag"),
        ("wikipedia", Response.json({"query": {"search": [{"title": 5}]}}), "UPSTREAM_HTTP_ERROR", "SEARXNG_URL"),
        ("wikipedia", Response("<h1>Hotel Wi-Fi</h1>"), "UPSTREAM_HTTP_ERROR", "did not answer with search results"),
    ],
)
async def test_a_refusal_is_never_no_results(searching, provider, response, code, advice):
    server, _, _ = searching(response, response)
    error = await server.error("web_search", query="tides", provider=provider)
    assert error["code"] == code
    assert advice in error["message"]


async def test_a_page_that_both_providers_found_comes_first(searching):
    server, _, wiki = searching(
        lambda _: duck_page("https://sea.test/a", f"{wiki.url}/en/wiki/Tide#Causes", "https://sea.test/b"),
        wiki_page("Tide", "Moon", "Sun"),
    )
    found = await server.call("web_search", query="tides", max_results=4)
    assert [(hit["url"].rpartition("/")[2], hit["engines"]) for hit in found["results"]] == [
        ("Tide", ["wikipedia", "duckduckgo"]),
        ("a", ["duckduckgo"]),
        ("Moon", ["wikipedia"]),
        ("b", ["duckduckgo"]),
    ]


async def test_one_blocked_provider_is_a_limitation_if_another_finds_something(searching):
    found = await searching(Response(status=202), wiki_page("Tide"))[0].call("web_search", query="tides")
    assert [hit["title"] for hit in found["results"]] == ["Tide"]
    assert found["limitations"][0].startswith("DuckDuckGo blocked")
    assert (await searching(Response(status=202))[0].error("web_search", query="tides"))["code"] == "SEARCH_BLOCKED"


async def test_nothing_found_anywhere(searching):
    assert await searching()[0].call("web_search", query="tides") == NOTHING


async def test_a_provider_that_is_not_set_up(searching):
    error = await searching()[0].error("web_search", query="tides", provider="bing")
    assert error["code"] == "INVALID_ARGUMENT"
    assert "retired in August 2025" in error["message"]
    assert "duckduckgo, wikipedia" in error["message"]
