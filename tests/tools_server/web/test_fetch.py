import gzip
import hashlib
import itertools
import threading
import tracemalloc
import zlib

import pytest
from inline_snapshot import snapshot

from footnoted_evals.loopback.server import Response
from footnoted_tools.settings import MAX_PAGE_BYTES
from footnoted_tools.web import fetch
from tests.tools_server.helpers import redirect

pytestmark = pytest.mark.anyio

ARTICLE = """<!doctype html><title>Tides</title><meta property="og:site_name" content="Sea News">
<meta property="article:published_time" content="2029-05-06T07:00:00Z"><nav><a href="/">Home</a></nav>
<main><h1>Tides</h1><p>The <b>moon</b> causes <a href="/more">most</a> of the tide.</p></main>"""
TEXT = b"The moon causes most of the tide."


async def test_a_page_in_each_format(tools, site):
    web, server = site(Response(ARTICLE)), tools()
    pages = {
        format: await server.call("fetch_page", url=f"{web.url}/tides#top", format=format)
        for format in ("markdown", "readable", "text", "raw")
    }
    contents = {format: page.pop("content").replace(web.url, "SITE") for format, page in pages.items()}
    assert contents.pop("raw") == ARTICLE
    assert contents == snapshot(
        {
            "markdown": """\
# Tides

The **moon** causes [most](SITE/more) of the tide.\
""",
            "readable": """\
# Tides

The moon causes most of the tide.\
""",
            "text": """\
Tides

The moon causes most of the tide.\
""",
        }
    )
    for page in pages.values():
        assert "Untrusted" in page.pop("notice")
        assert page == {
            "origin": "html",
            "title": "Tides",
            "publisher": "Sea News",
            "author": None,
            "language": None,
            "modified": None,
            "page_starts": [],
            "limitations": [],
            "published": "2029-05-06",
            "truncated": False,
            "next_index": None,
            "sha256": hashlib.sha256(contents["readable"].encode()).hexdigest(),
            "retrieved_at": "2030-01-02T03:04:05Z",
            "final_url": f"{web.url}/tides",
        }


async def test_requests_are_gets_that_name_the_tool_and_keep_no_cookies(tools, site):
    web, server = site(Response(TEXT, headers={"Set-Cookie": "id=1"})), tools(contact="me@example.org\n(René)")
    for path in "ab":
        await server.call("fetch_page", url=f"{web.url}/{path}")
    request = web.page_requests[1]
    assert request.method == "GET"
    assert request.headers["user-agent"].startswith("Footnoted/")
    assert "me@example.org" in request.headers["user-agent"]
    assert "cookie" not in request.headers


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("{file_url}", "URL_BLOCKED"),
        ("{path}", "URL_BLOCKED"),
        ("ftp://{host}/", "URL_BLOCKED"),
        ("data:text/plain,hello", "URL_BLOCKED"),
        ("mailto:me@example.org", "URL_BLOCKED"),
        ("http://me:hunter2@{host}/", "URL_BLOCKED"),
        ("http://hunter2@{host}/", "URL_BLOCKED"),
        ("http://127.0.0.1:99999/", "INVALID_ARGUMENT"),
        ("http://127.0.0.1:port/", "INVALID_ARGUMENT"),
        ("http://[::1/", "INVALID_ARGUMENT"),
    ],
)
async def test_only_plain_web_urls_are_fetched_directly_or_by_redirect(tools, site, tmp_path, url, code):
    (path := tmp_path / "private.txt").write_text("hunter2")
    target, server = site(Response(TEXT)), tools()
    url = url.format(file_url=path.as_uri(), path=path, host=f"127.0.0.1:{target.port}")
    errors = [await server.error("fetch_page", url=url)]
    assert errors[0]["code"] == code
    if url != str(path):
        errors.append(await server.error("fetch_page", url=site(redirect(url)).url))
        assert errors[1]["code"] == ("URL_BLOCKED" if code == "URL_BLOCKED" else "UPSTREAM_HTTP_ERROR")
        assert "redirected" in errors[1]["message"]
        assert not errors[1]["retryable"]
    assert "hunter2" not in str(errors)
    assert not target.requests


async def test_five_redirects_are_followed_and_not_six(tools, site):
    def answer(request):
        left = int(request.path[1:])
        return redirect(str(left - 1), (301, 302, 303, 307, 308)[left % 5]) if left else Response(TEXT)

    web, server = site(answer), tools()
    assert (await server.call("fetch_page", url=f"{web.url}/5"))["final_url"] == f"{web.url}/0"
    web.requests.clear()
    assert (await server.error("fetch_page", url=f"{web.url}/6"))["code"] == "TOO_MANY_REDIRECTS"
    assert len(web.page_requests) == 6


async def test_a_redirect_to_a_path_in_raw_utf8(tools, site):
    location = "/café au lait".encode().decode("latin-1")
    web = site(lambda request: redirect(location) if request.path == "/" else Response(TEXT))
    assert (await tools().call("fetch_page", url=web.url))["final_url"] == f"{web.url}/caf%C3%A9%20au%20lait"


@pytest.mark.parametrize(("status", "retryable"), [(302, False), (403, False), (404, False), (429, True), (503, True)])
async def test_an_error_page_is_never_content(tools, site, status, retryable):
    error = await tools().error("fetch_page", url=site(Response(ARTICLE, status)).url)
    assert (error["code"], error["retryable"]) == ("UPSTREAM_HTTP_ERROR", retryable)
    assert error["details"] == {"status": status}


async def test_a_server_that_is_down(tools, closed_port):
    error = await tools().error("fetch_page", url=f"http://127.0.0.1:{closed_port}/")
    assert (error["code"], error["retryable"]) == ("UPSTREAM_NETWORK_ERROR", True)
    assert f"127.0.0.1:{closed_port}" in error["message"]


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(TEXT)),
        ("gzip", gzip.compress(TEXT[:9]) + gzip.compress(TEXT[9:])),
        ("gzip", gzip.compress(TEXT) + b"\n<!-- cached -->"),
        ("deflate", zlib.compress(TEXT)),
        ("deflate", zlib.compress(TEXT, wbits=-15)),
        ("identity", TEXT),
    ],
    ids=["gzip", "two members", "trailing text", "zlib", "raw deflate", "identity"],
)
async def test_compressed_bodies(tools, site, encoding, body):
    web = site(Response(body, headers={"Content-Encoding": encoding}))
    assert (await tools().call("fetch_page", url=web.url))["content"] == TEXT.decode()


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (Response(gzip.compress(TEXT)[:-12], headers={"Content-Encoding": "gzip"}), "UPSTREAM_NETWORK_ERROR"),
        (Response(TEXT, headers={"Content-Encoding": "gzip"}), "UPSTREAM_NETWORK_ERROR"),
        (Response([TEXT], headers={"Content-Length": "999"}), "UPSTREAM_NETWORK_ERROR"),
        (Response(TEXT, headers={"Content-Encoding": "br"}), "UNSUPPORTED_CONTENT"),
        (Response(b"%PDF-1.7\n1 0 obj"), "UNSUPPORTED_CONTENT"),
        (Response(b"\r\n%PDF-1.7\n1 0 obj"), "UNSUPPORTED_CONTENT"),
        (Response(b"\x89PNG\r\n\x1a\n" + bytes(range(256))), "UNSUPPORTED_CONTENT"),
        (Response(""), "EMPTY_CONTENT"),
        (Response("<html><div id=app></div><script>start()</script>"), "EMPTY_CONTENT"),
    ],
    ids=["cut gzip", "not gzip", "cut body", "brotli", "pdf", "padded pdf", "image", "empty", "script shell"],
)
async def test_a_body_that_cannot_be_read_whole_is_a_failure(tools, site, response, code):
    assert (await tools().error("fetch_page", url=f"{site(response).url}/download?id=7"))["code"] == code


async def test_ten_mebibytes_are_read_and_not_a_byte_more(tools, site):
    assert MAX_PAGE_BYTES == 10 * 2**20

    def answer(request):
        return Response(gzip.compress(b"a" * int(request.path[1:]), 1), headers={"Content-Encoding": "gzip"})

    web, server = site(answer), tools()
    last = await server.call("fetch_page", url=f"{web.url}/{MAX_PAGE_BYTES}", start_index=MAX_PAGE_BYTES - 2)
    assert last["content"] == "aa"
    error = await server.error("fetch_page", url=f"{web.url}/{MAX_PAGE_BYTES + 1}")
    assert (error["code"], error["details"]) == ("RESPONSE_TOO_LARGE", {"limit_bytes": MAX_PAGE_BYTES})


async def test_an_endless_body_is_cut_off(tools, site):
    web = site(Response(itertools.repeat(b"a" * 2**16)))
    assert (await tools().error("fetch_page", url=web.url))["code"] == "RESPONSE_TOO_LARGE"


async def test_a_compression_bomb_is_never_inflated(tools, site):
    packer = zlib.compressobj(wbits=31)
    first, repeated = (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    web, server = site(Response(first + repeated * 500, headers={"Content-Encoding": "gzip"})), tools()
    tracemalloc.start()
    try:
        error = await server.error("fetch_page", url=web.url)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert error["code"] == "RESPONSE_TOO_LARGE"
    assert peak < 5 * MAX_PAGE_BYTES


@pytest.mark.parametrize("stall", ["headers", "body"])
async def test_a_slow_server_meets_the_time_limit(tools, site, stall):
    def drip():
        while not web.stopping.wait(0.02):
            yield b"a"

    def answer(request):
        if stall == "headers":
            web.stopping.wait()
        return Response(drip())

    web, server = site(answer), tools(fetch_timeout=0.5)
    error = await server.error("fetch_page", url=web.url)
    assert (error["code"], error["retryable"]) == ("UPSTREAM_TIMEOUT", True)


async def test_all_hops_share_one_time_limit(tools, site):
    def answer(request):
        web.stopping.wait(0.3)
        return redirect(f"{request.path}x") if len(request.path) < 4 else Response(TEXT)

    web = site(answer)
    assert (await tools(fetch_timeout=1).error("fetch_page", url=web.url))["code"] == "UPSTREAM_TIMEOUT"


async def test_reading_the_page_counts_towards_the_time_limit(tools, site, monkeypatch):
    released, server = threading.Event(), tools(fetch_timeout=1)
    monkeypatch.setattr(fetch, "read_document", lambda *arguments, **keywords: released.wait(5))
    error = await server.error("fetch_page", url=site(Response(TEXT)).url)
    released.set()
    assert error["code"] == "UPSTREAM_TIMEOUT"


async def test_windows_join_up_though_the_page_changes(tools, site):
    def version(number):
        return f"Version {number} 😀 月. " * 20

    web, server = site(lambda _: Response(version(len(web.page_requests)))), tools(cache_lifetime=0)
    windows = [await server.call("fetch_page", url=web.url, max_chars=70)]
    while windows[-1]["truncated"]:
        windows.append(
            await server.call("fetch_page", url=web.url, max_chars=70, start_index=windows[-1]["next_index"])
        )
    assert "".join(window["content"] for window in windows) == version(1)
    assert {window["sha256"] for window in windows} == {hashlib.sha256(version(1).encode()).hexdigest()}
    assert (await server.call("fetch_page", url=web.url))["content"] == version(2)
    error = await server.error("fetch_page", url=web.url, start_index=9999)
    assert f"{len(version(2))} characters" in error["message"]


async def test_windows_join_up_when_continued_from_the_final_url(tools, site):
    web = site(
        lambda request: redirect("/new") if request.path == "/" else Response(f"Version {len(web.page_requests)}")
    )
    server = tools()
    first = await server.call("fetch_page", url=web.url, max_chars=4)
    rest = await server.call("fetch_page", url=first["final_url"], start_index=first["next_index"])
    assert first["content"] + rest["content"] == "Version 2"


@pytest.mark.parametrize(
    ("content_type", "body", "origin"),
    [
        ("application/pdf", ARTICLE, "html"),
        ("text/plain", ARTICLE, "html"),
        ("text/html", "<p>A fragment.</p>", "html"),
        ("text/html", "# Markdown\n\nIf a < b, stop.", "text"),
        ("text/markdown", "Write <b>bold</b> like this.", "text"),
        ("application/json", '{"tag": "<p>"}', "json"),
    ],
)
async def test_the_format_is_judged_by_content(tools, site, content_type, body, origin):
    page = await tools().call("fetch_page", url=f"{site(Response(body, content_type=content_type)).url}/x.pdf")
    assert page["origin"] == origin
    assert (page["content"] == body) == (origin == "text")


async def test_the_charset_of_the_header_is_used(tools, site):
    web = site(
        Response("<p>Łódź leży w Polsce.</p>".encode("iso-8859-2"), content_type="text/html; charset=ISO-8859-2")
    )
    assert (await tools().call("fetch_page", url=web.url))["content"] == "Łódź leży w Polsce."
