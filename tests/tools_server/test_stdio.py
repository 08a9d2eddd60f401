"""`research-mcp` as an editor runs it: a subprocess, spoken to in raw JSON-RPC."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from mcp import Client, StdioServerParameters

from footnoted_evals.loopback.server import Response
from tests.tools_server.helpers import write

PLAIN = "import sys; from footnoted.cli.serve import main; sys.exit(main())"
# A library that prints when it is loaded, when it is called and at exit, through Python's buffer and past it.
NOISY = f"""
import atexit, os, sys

def noise(when):
    print("printed", when)
    os.write(1, f"written {{when}}\\n".encode())

def on_event(event, arguments):
    if event == "import" and arguments[0] == "bm25s":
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


@contextmanager
def running(program, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", program, *arguments], env=environment, **pipes) as process:
        watchdog = threading.Timer(40, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def send(process, **message):
    process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    process.stdin.flush()


def ask(process, id, method, **params):
    send(process, id=id, method=method, params=params)
    reply = json.loads(process.stdout.readline())
    assert (reply["jsonrpc"], reply["id"]) == ("2.0", id)
    return reply["result"]


def shake_hands(process, version):
    client = {"name": "editor", "version": "1"}
    hello = ask(process, 1, "initialize", protocolVersion=version, capabilities={}, clientInfo=client)
    assert (hello["protocolVersion"], hello["serverInfo"]["name"]) == (version, "footnoted")
    send(process, method="notifications/initialized")


def test_an_old_client_gets_only_json_rpc_though_a_library_prints(notes):
    with running(NOISY, "--no-web", "--notes", str(notes)) as process:
        shake_hands(process, "2024-11-05")
        assert len(ask(process, 2, "tools/list")["tools"]) == 4
        found = ask(process, 3, "tools/call", name="search_docs", arguments={"query": "moon"})
        # This protocol version has no structured content, so the text must carry the result.
        assert json.loads(found["content"][0]["text"])["results"][0]["text"] == "The moon (月) causes the tides."
        failed = ask(process, 4, "tools/call", name="read_doc", arguments={"name": "absent.md"})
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


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to one process")
def test_ctrl_c_ends_the_server_while_its_input_is_open():
    # A shell's background job inherits an ignored SIGINT.
    with running(f"import signal; signal.signal(2, signal.default_int_handler); {PLAIN}", "--no-web") as process:
        shake_hands(process, "2025-06-18")
        ask(process, 2, "ping")
        process.send_signal(signal.SIGINT)
        assert process.wait() in (130, -signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()


def test_a_missing_folder_is_one_message(tmp_path):
    with running(PLAIN, "--no-web", "--notes", str(tmp_path / "absent")) as process:
        stdout, stderr = process.communicate()
    assert (process.returncode, stdout) == (1, b"")
    [message] = stderr.decode().splitlines()
    assert message.startswith("research-mcp: The notes folder")
