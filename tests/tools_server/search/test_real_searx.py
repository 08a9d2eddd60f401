"""The SearXNG client against its predecessor, Debian's searx, whose only engine is a server on loopback."""

import json
import shutil
import socket
import subprocess
import time

import pytest

from footnoted_evals.loopback.server import LoopbackServer, Response
from tests.tools_server.helpers import free_port
from tests.tools_server.search.stand_ins import NOTHING

SEARX = shutil.which("searx-run")

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not SEARX, reason="searx is not installed: apt-get install searx")]


def answer(request):
    query = request.query["q"]
    if query == "break":
        return Response("Not JSON")
    pages = range(0 if query == "nothing" else 3)
    hits = [{"link": f"https://sea.test/{page}", "name": f"Page {page}", "text": f"About {query}"} for page in pages]
    return Response.json({"hits": hits})


def settings(port, engine_url):
    """The whole configuration: none of the engines that searx ships with is loaded."""
    engine = {"name": "local", "shortcut": "lo", "engine": "json_engine", "categories": "general", "enable_http": True}
    fields = {"results_query": "hits", "url_query": "link", "title_query": "name", "content_query": "text"}
    return {
        "general": {"debug": False, "instance_name": "test"},
        "brand": {},
        "search": {"autocomplete": "", "default_lang": "", "ban_time_on_fail": 0, "max_ban_time_on_fail": 0},
        "server": {
            "port": port,
            "bind_address": "127.0.0.1",
            "secret_key": "test",
            "base_url": False,
            "http_protocol_version": "1.0",
        },
        "ui": {
            "static_path": "/usr/share/python3-searx/static",
            "templates_path": "/usr/share/python3-searx/templates",
            "default_theme": "oscar",
        },
        "outgoing": {"request_timeout": 10.0},
        "engines": [{**engine, **fields, "search_url": f"{engine_url}/?q={{query}}"}],
        "locales": {"en": "English"},
        "doi_resolvers": {"none": engine_url},
        "default_doi_resolver": "none",
    }


@pytest.fixture(scope="module")
def searx_url(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("searx"), free_port()
    with LoopbackServer(answer) as engine, (folder / "log").open("wb") as log:
        # JSON is YAML.
        (folder / "settings.yml").write_text(json.dumps(settings(port, engine.url)))
        environment = {"SEARX_SETTINGS_PATH": str(folder / "settings.yml"), "LANG": "C.UTF-8"}
        with subprocess.Popen([SEARX], env=environment, cwd=folder, stdout=log, stderr=log) as process:
            try:
                deadline = time.monotonic() + 60
                while not is_listening(port):
                    if process.poll() is not None or time.monotonic() > deadline:
                        pytest.fail(f"searx did not start:\n{(folder / 'log').read_text()}")
                    time.sleep(0.05)
                yield f"http://127.0.0.1:{port}"
            finally:
                process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def server(tools, searx_url):
    return tools(providers=("searxng",), searxng_url=searx_url)


async def test_results(server):
    found = await server.call("web_search", query="tides 月", max_results=2)
    assert found["results"] == [
        {"title": f"Page {page}", "url": f"https://sea.test/{page}", "snippet": "About tides 月", "engines": ["local"]}
        for page in range(2)
    ]


@pytest.mark.parametrize("order", ["!!g", "!lo", ":fr", "?lo", "<3"])
async def test_orders_reach_the_engine_as_words(server, order):
    found = await server.call("web_search", query=f"{order} tides")
    assert found["results"][0]["snippet"] == f"About {order.lstrip('!:?<')} tides"


async def test_no_results_differs_from_a_broken_engine(server):
    assert await server.call("web_search", query="nothing") == NOTHING
    error = await server.error("web_search", query="break")
    assert error["code"] == "SEARCH_BLOCKED"
    assert "local: " in error["message"]
