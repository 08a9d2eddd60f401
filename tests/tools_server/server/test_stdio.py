"""`research-mcp` as an editor runs it: a subprocess, spoken to in raw JSON-RPC."""

import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from footnoted_evals.loopback.server import Response
from tests.clients import PLAIN, StdioClient, request, running
from tests.tools_server.helpers import write

# A library that prints when it is loaded, when it is called and at exit, through Python's buffer and past it.
NOISY = f"""
import atexit, os, sys

def noise(when):
    print("printed", when)
    os.write(1, f"written {{when}}\\n".encode())

def on_event(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        noise("on import")
    if event == "open" and str(arguments[0]).endswith("tides.md"):
        noise("in a call")

sys.addaudithook(on_event)
atexit.register(noise, "at exit")
{PLAIN}
"""


@pytest.fixture
def notes(tmp_path):
    return write(tmp_path / "notes", {"tides.md": "# Tides\n\nThe moon (月) causes the tides.\n"})


def test_an_old_client_gets_only_json_rpc_though_a_library_prints(notes):
    with running(NOISY, "--no-web", "--notes", str(notes)) as process:
        client = StdioClient(process)
        client.shake_hands("2024-11-05")
        assert "search_docs" in [tool["name"] for tool in client.ask(2, "tools/list")["tools"]]
        found = client.call(3, "search_docs", query="moon")
        # This protocol version has no structured content, so the text must carry the result.
        assert json.loads(found["content"][0]["text"])["results"][0]["text"] == "The moon (月) causes the tides."
        failed = client.call(4, "read_doc", name="absent.md")
        assert failed["isError"]
        assert failed["content"][0]["text"].startswith("DOC_NOT_FOUND: ")
        rest, stderr = process.communicate()
    assert (process.returncode, rest) == (0, b"")
    for when in ("on import", "in a call", "at exit"):
        assert f"printed {when}" in stderr.decode()
        assert f"written {when}" in stderr.decode()


@pytest.mark.anyio
async def test_a_current_client_searches_and_fetches(notes, site):
    page = site(Response("<p>Spring tides follow the new moon.</p>"))
    search = site(Response.json({"results": [{"title": "Tides", "url": page.url, "content": ""}]}))
    environment = {**os.environ, "SEARXNG_URL": search.url, "RESEARCH_ALLOW_PRIVATE_URLS": "true"}
    environment["RESEARCH_NOTES"] = str(notes)
    async with Client(StdioServerParameters(command=sys.executable, args=["-c", PLAIN], env=environment)) as client:
        [hit] = (await client.call_tool("web_search", {"query": "tides"})).structured_content["results"]
        fetched = await client.call_tool("fetch_page", {"url": hit["url"]})
        listing = await client.call_tool("list_docs", {})
    assert fetched.structured_content["content"] == "Spring tides follow the new moon."
    assert listing.structured_content["total"] == 1


def test_an_editor_that_dies_leaves_no_traceback():
    with running(PLAIN, "--no-web") as process:
        client = StdioClient(process)
        client.shake_hands()
        process.stdout.close()
        client.send(request(2, "ping"))
        process.stdin.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")


def test_a_missing_folder_is_one_message(tmp_path):
    with running(PLAIN, "--no-web", "--notes", str(tmp_path / "absent")) as process:
        stdout, stderr = process.communicate()
    assert (process.returncode, stdout) == (1, b"")
    [message] = stderr.decode().splitlines()
    assert message.startswith("research-mcp: The notes folder")
