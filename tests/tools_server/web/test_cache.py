"""Each fetch here is made by a new server, so that what is remembered comes from the file."""

import random
import sqlite3
from contextlib import closing

import pytest

from footnoted_evals.loopback.server import Response
from tests.tools_server.helpers import Clock, redirect

pytestmark = pytest.mark.anyio

FIRST, SECOND = Response("The first version."), Response("The second version.")
AT_FIRST, HOUR = "2030-01-02T03:04:05Z", 3600
DATE = "Tue, 01 Jan 2030 00:00:00 GMT"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def fetch(tools, clock):
    async def call(url, **settings):
        result = (await tools(clock=clock, **settings).result("fetch_page", url=url)).structured_content
        return result.get("error", result)

    return call


@pytest.fixture
def changing(site):
    """A site that gives these replies in order, and the last from then on."""

    def serve(*replies):
        web = site(lambda _: replies[min(len(web.page_requests), len(replies)) - 1])
        return web

    return serve


@pytest.fixture
def file(home):
    return home / "cache" / "pages.db"


@pytest.mark.parametrize(
    ("headers", "settings", "lifetime"),
    [
        ({}, {}, HOUR),
        ({}, {"cache_lifetime": 10}, 10),
        ({"Cache-Control": "public, max-age=60", "Age": "20"}, {}, 40),
        ({"Cache-Control": "max-age=999999"}, {}, HOUR),
    ],
)
async def test_a_copy_serves_for_its_lifetime(fetch, changing, clock, headers, settings, lifetime):
    web = changing(Response(FIRST.body, headers=headers), SECOND)
    first = await fetch(web.url, **settings)
    clock.advance(lifetime - 1)
    assert await fetch(web.url, **settings) == first
    assert (first["retrieved_at"], len(web.requests)) == (AT_FIRST, 2)
    clock.advance(1)
    assert (await fetch(web.url, **settings))["content"] == SECOND.body


@pytest.mark.parametrize(
    ("headers", "settings"),
    [({"Cache-Control": "no-cache"}, {}), ({}, {"cache_lifetime": 0}), ({}, {"always_live": True})],
)
async def test_what_asks_the_site_every_time(fetch, changing, headers, settings):
    web = changing(Response(FIRST.body, headers=headers), SECOND)
    assert [(await fetch(web.url, **settings))["content"] for _ in range(2)] == [FIRST.body, SECOND.body]


@pytest.mark.parametrize(
    ("header", "asking", "value"), [("ETag", "if-none-match", 'W/"1"'), ("Last-Modified", "if-modified-since", DATE)]
)
async def test_an_old_copy_is_revalidated(fetch, changing, clock, header, asking, value):
    web = changing(Response(FIRST.body, headers={header: value}), Response("", 304), SECOND)
    await fetch(web.url)
    clock.advance(HOUR)
    for _ in range(2):
        page = await fetch(web.url)
        assert (page["content"], page["retrieved_at"], page["limitations"]) == (FIRST.body, "2030-01-02T04:04:05Z", [])
    for _ in range(2):
        clock.advance(HOUR)
        assert (await fetch(web.url))["content"] == SECOND.body
    assert [request.headers.get(asking) for request in web.page_requests] == [None, value, value, None]


async def test_redirects_are_kept_with_their_page(fetch, changing):
    web = changing(redirect("/new"), FIRST, SECOND)
    pages = [await fetch(url) for url in (web.url, web.url, f"{web.url}/new")]
    assert {(page["content"], page["final_url"]) for page in pages} == {(FIRST.body, f"{web.url}/new")}


@pytest.mark.parametrize(
    "failure",
    [
        Response("", 503),
        Response("", 429),
        Response([b"The"], headers={"Content-Length": "99"}),
        Response("Prove you are human."),
    ],
    ids=["503", "429", "lost connection", "wall"],
)
async def test_a_stale_copy_serves_with_its_own_time_and_says_so(fetch, changing, clock, failure):
    web = changing(FIRST, failure)
    await fetch(web.url)
    for _ in range(2):
        clock.advance(48 * HOUR)
        page = await fetch(web.url)
        assert (page["content"], page["retrieved_at"]) == (FIRST.body, AT_FIRST)
        assert page["limitations"][0].startswith("This is a stale copy, cached on 2030-01-02 03:04 UTC. The live")
    assert "code" in await fetch(web.url, always_live=True)


@pytest.mark.parametrize("status", [404, 410])
async def test_a_page_that_is_gone_takes_its_copy_with_it(fetch, changing, clock, status):
    web = changing(FIRST, Response("", status), Response("", 503))
    await fetch(web.url)
    clock.advance(HOUR)
    assert [(await fetch(web.url))["details"]["status"] for _ in range(2)] == [status, 503]


async def test_no_store_is_not_stored(fetch, changing):
    web = changing(Response(FIRST.body, headers={"Cache-Control": "no-store"}), Response("", 503))
    await fetch(web.url)
    assert (await fetch(web.url))["code"] == "UPSTREAM_HTTP_ERROR"


async def test_a_size_of_zero_writes_nothing(fetch, changing, file):
    assert (await fetch(changing(FIRST).url, cache_bytes=0))["content"] == FIRST.body
    assert not file.exists()


async def test_the_cap_drops_the_least_recently_used(fetch, site, file):
    web, cap = site(lambda request: Response(random.Random(request.path).randbytes(40_000).hex())), 200_000
    for path in "abacadaeafab":
        await fetch(f"{web.url}/{path}", cache_bytes=cap)
        assert file.stat().st_size <= cap
    assert "".join(request.path[1] for request in web.page_requests) == "abcdefb"


@pytest.mark.parametrize(
    "damage",
    ["garbage", "cut", "UPDATE copies SET body = x'0102'", "UPDATE copies SET facts = '{}'", "DROP TABLE uses"],
)
async def test_a_damaged_file_is_rebuilt(fetch, changing, file, damage):
    web = changing(FIRST)
    await fetch(web.url)
    if " " in damage:
        with closing(sqlite3.connect(file)) as database, database:
            database.execute(damage)
    else:
        file.write_bytes(b"not a database" * 99 if damage == "garbage" else file.read_bytes()[:5000])
    assert [(await fetch(f"{web.url}/{path}"))["content"] for path in ("", "next", "next")] == [FIRST.body] * 3
    assert [request.path for request in web.page_requests].count("/next") == 1


async def test_a_newer_file_is_left_untouched(fetch, changing, file):
    file.parent.mkdir(parents=True)
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")
    before = file.read_bytes()
    assert (await fetch(changing(FIRST).url))["content"] == FIRST.body
    assert file.read_bytes() == before


async def test_a_folder_that_cannot_be_made_is_passed_over(fetch, changing, home):
    home.write_text("A file is in the way.")
    assert (await fetch(changing(FIRST).url))["content"] == FIRST.body


async def test_a_private_page_is_not_served_once_the_guard_is_raised(fetch, changing):
    web = changing(FIRST)
    await fetch(web.url)
    assert (await fetch(web.url, allow_private_urls=False))["code"] == "URL_BLOCKED"
