"""Times are checked as lower bounds only, so that a slow machine cannot fail them."""

import asyncio
import threading
import time
from email.utils import formatdate

import pytest

from footnoted_evals.loopback.server import Response

pytestmark = pytest.mark.anyio

PAGE = Response("The moon causes most of the tide.")


@pytest.fixture
def timed_site(site):
    """Gives the replies in order, then the page. `arrivals` has the time of each request for a page."""

    def serve(*replies, **options):
        waiting, arrivals = list(replies), []

        def answer(request):
            arrivals.append(time.monotonic())
            return waiting.pop(0) if waiting else PAGE

        web = site(answer, **options)
        web.arrivals = arrivals
        return web

    return serve


def busy(retry_after, status=429):
    return Response("Busy", status, headers={"Retry-After": retry_after})


async def fetch_all(server, urls):
    return await asyncio.gather(*(server.call("fetch_page", url=url) for url in urls))


async def test_requests_to_one_host_are_spaced_and_robots_txt_counts(tools, timed_site):
    web, server, start = timed_site(), tools(host_spacing=0.3), time.monotonic()
    await fetch_all(server, [f"{web.url}/{number}" for number in range(4)])
    assert [arrival - start >= 0.3 * turn for turn, arrival in enumerate(web.arrivals, 1)] == [True] * 4


async def test_the_usual_pace_allows_a_burst_and_then_slows_down(tools, timed_site):
    web, server, start = timed_site(), tools(host_spacing=None), time.monotonic()
    await fetch_all(server, [f"{web.url}/{number}" for number in range(13)])
    earliest = [max(0.1 * turn, 0.25 * (turn - 6)) for turn in range(1, 14)]
    assert [arrival - start >= due for arrival, due in zip(web.arrivals, earliest, strict=True)] == [True] * 13


async def test_different_hosts_go_in_parallel(tools, site):
    all_here = threading.Barrier(3)

    def answer(request):
        all_here.wait(20)
        return PAGE

    pages = await fetch_all(tools(host_spacing=0.2), [site(answer).url for _ in range(3)])
    assert [page["content"] for page in pages] == [PAGE.body] * 3


async def test_one_hosts_queue_does_not_hold_up_another(tools, timed_site):
    slow, other = timed_site(robots=Response("User-agent: *\nCrawl-delay: 20")), timed_site()
    fetcher = tools().services.fetcher
    await fetcher.fetch(f"{slow.url}/1")
    queued = asyncio.Event()

    async def on_queued(seconds):
        queued.set()

    waiting = asyncio.ensure_future(fetcher.fetch(f"{slow.url}/2", on_queued=on_queued))
    await queued.wait()
    await fetcher.fetch(other.url)
    assert (len(slow.arrivals), len(other.arrivals)) == (1, 1)
    waiting.cancel()
    await asyncio.wait([waiting])


async def test_callers_of_one_page_share_a_request(tools, site):
    web = site(lambda _: web.stopping.wait(0.2) or PAGE)
    fetcher = tools(cache_bytes=0).services.fetcher
    leaving, staying = (asyncio.ensure_future(fetcher.fetch(web.url)) for _ in range(2))
    await asyncio.sleep(0.05)
    leaving.cancel()
    assert (await staying).document.readable == PAGE.body
    assert len(web.page_requests) == 1


async def test_crawl_delay_spaces_pages(tools, timed_site):
    web, server, start = timed_site(robots=Response("User-agent: *\nCrawl-delay: 0.5")), tools(), time.monotonic()
    await fetch_all(server, [f"{web.url}/{number}" for number in range(3)])
    assert [arrival - start >= 0.5 * turn for turn, arrival in enumerate(web.arrivals)] == [True] * 3


async def test_a_crawl_delay_past_the_deadline_is_named(tools, timed_site):
    web, server = timed_site(robots=Response("User-agent: *\nCrawl-delay: 600")), tools()
    await server.call("fetch_page", url=f"{web.url}/1")
    error = await server.error("fetch_page", url=f"{web.url}/2")
    assert "600 s between pages (Crawl-delay)" in error["message"]
    assert (error["retryable"], len(web.arrivals)) == (True, 1)


@pytest.mark.parametrize("status", [429, 503])
async def test_retry_after_in_seconds(tools, timed_site, status):
    web = timed_site(busy("1", status))
    assert (await tools().call("fetch_page", url=web.url))["content"] == PAGE.body
    assert web.arrivals[1] - web.arrivals[0] >= 1


async def test_retry_after_as_a_date(tools, site):
    until = []

    def answer(request):
        if not until:
            until.append(int(time.time()) + 2)
            return busy(formatdate(until[0], usegmt=True))
        return Response("In time." if time.time() >= until[0] else "Too early.")

    assert (await tools().call("fetch_page", url=site(answer).url))["content"] == "In time."


@pytest.mark.parametrize("form", ["seconds", "date"])
async def test_retry_after_past_the_deadline_fails_and_holds_the_whole_host(tools, timed_site, form):
    web = timed_site(busy("3600" if form == "seconds" else formatdate(time.time() + 3600, usegmt=True)))
    server = tools()
    for path in "ab":
        error = await server.error("fetch_page", url=f"{web.url}/{path}")
        assert (error["code"], error["retryable"], error["details"]["status"]) == ("UPSTREAM_HTTP_ERROR", True, 429)
        assert 3000 < error["details"]["retry_after_seconds"] <= 3601
    assert len(web.arrivals) == 1


@pytest.mark.parametrize(("value", "requests"), [("0", 3), ("soon", 1), ("-5", 1)])
async def test_a_host_that_stays_busy_is_left_alone(tools, site, value, requests):
    web = site(busy(value))
    assert (await tools().error("fetch_page", url=web.url))["details"]["status"] == 429
    assert len(web.page_requests) == requests
