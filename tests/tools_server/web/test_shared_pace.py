"""Times are checked as lower bounds only, so that a slow machine cannot fail them."""

import asyncio
import time

import pytest

from footnoted_evals.loopback.server import LoopbackServer, Response
from footnoted_tools.services import sharing_the_pace

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("spacing", "robots", "least"),
    [(0.1, "", 3 * 0.4), (0, "User-agent: *\nCrawl-delay: 0.1", 2 * 0.4), (None, "", 2 * 1.0)],
    ids=["spacing", "Crawl-delay", "the usual pace and its burst"],
)
async def test_each_of_four_processes_keeps_to_a_quarter_of_the_pace(tools, start, spacing, robots, least):
    page, rules = Response("The moon causes most of the tide."), Response(robots, 200, "text/plain")
    site = start(LoopbackServer(lambda request: rules if request.path == "/robots.txt" else page))
    server, started = tools(host_spacing=spacing), time.monotonic()
    with sharing_the_pace(lambda: 4):
        await asyncio.gather(*(server.call("fetch_page", url=f"{site.url}/{number}") for number in range(3)))
    assert site.requests[-1].received - started >= least
