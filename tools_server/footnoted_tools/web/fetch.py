"""Fetches a page and reads it."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import httpx

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.document import Document
from footnoted_tools.reading.formats import read_document
from footnoted_tools.results import PageFormat
from footnoted_tools.threads import in_thread
from footnoted_tools.web.client import HttpClient, Reply, host_of
from footnoted_tools.web.guard import checked_url

MAX_REDIRECTS = 5
_ACCEPT = "text/html,application/xhtml+xml,text/markdown;q=0.9,text/plain;q=0.8,*/*;q=0.1"
_HELD_CHARS = 40_000_000


@dataclass(frozen=True)
class Page:
    final_url: str
    raw: str
    document: Document
    retrieved_at: datetime

    def content(self, format: PageFormat) -> str:
        document = self.document
        return {"markdown": document.markdown, "readable": document.readable, "text": document.text, "raw": self.raw}[
            format
        ]


class Fetcher:
    def __init__(self, client: HttpClient, clock: Callable[[], datetime], seconds: float = 30) -> None:
        self._client = client
        self._clock = clock
        self._seconds = seconds
        self._held: dict[httpx.URL, Page] = {}

    async def fetch(self, url: str, *, continuing: bool = False) -> Page:
        """`continuing` reuses the copy last fetched, so that the windows of one page join up."""
        target = checked_url(url)
        if continuing and target in self._held:
            return self._held[target]
        deadline = time.monotonic() + self._seconds
        reply = await self._follow_redirects(target, deadline)
        reply.raise_for_status(
            "Try again later." if reply.status == 429 or reply.status >= 500 else "Try another source."
        )
        try:
            page = await asyncio.wait_for(in_thread(lambda: self._read(reply)), deadline - time.monotonic())
        except TimeoutError as error:
            message = f"The page at {host_of(reply.url)} took too long to read. Try another source."
            raise ToolFailure("UPSTREAM_TIMEOUT", message) from error
        for address in (target, reply.url):
            self._hold(address, page)
        return page

    async def _follow_redirects(self, url: httpx.URL, deadline: float) -> Reply:
        for _ in range(MAX_REDIRECTS + 1):
            reply = await self._client.request(url, seconds=deadline - time.monotonic(), accept=_ACCEPT)
            if reply.location is None:
                return reply
            url = _redirected(url, reply.location)
        raise ToolFailure(
            "TOO_MANY_REDIRECTS",
            f"{host_of(url)} redirected more than {MAX_REDIRECTS} times. Give the page's final URL.",
        )

    def _read(self, reply: Reply) -> Page:
        label = reply.headers.get("content-type", "text/html")
        document = read_document(reply.body, label=label, charset=reply.charset, url=str(reply.url))
        return Page(str(reply.url), document.raw, document, self._clock())

    def _hold(self, url: httpx.URL, page: Page) -> None:
        self._held.pop(url, None)
        self._held[url] = page
        while len(self._held) > 256 or sum(len(held.raw) for held in self._held.values()) > _HELD_CHARS:
            del self._held[next(iter(self._held))]


def _redirected(url: httpx.URL, location: str) -> httpx.URL:
    """A bad redirect is the site's fault, so the caller is not told to correct its URL."""
    try:
        return checked_url(url.join(location))
    except (ToolFailure, httpx.InvalidURL, ValueError) as error:
        blocked = isinstance(error, ToolFailure) and error.code == "URL_BLOCKED"
        problem = "is not http or https, or holds credentials" if blocked else "is not valid"
        raise ToolFailure(
            "URL_BLOCKED" if blocked else "UPSTREAM_HTTP_ERROR",
            f"{host_of(url)} redirected to a URL that {problem}. Try another source.",
        ) from error
