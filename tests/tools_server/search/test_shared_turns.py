import asyncio
import time

import pytest

from footnoted_tools.search import arxiv
from footnoted_tools.services import sharing_the_pace
from tests.tools_server.search.stand_ins import atom


@pytest.mark.anyio
async def test_a_providers_spacing_is_shared_among_processes(provider, monkeypatch):
    monkeypatch.setattr(arxiv, "SPACING", 0.1)
    server, requests = provider("arxiv", atom("", 0))
    started = time.monotonic()
    with sharing_the_pace(lambda: 4):
        await asyncio.gather(*(server.call("web_search", query=query) for query in ("io", "europa", "titan")))
    assert requests[-1].received - started >= 2 * 0.4
