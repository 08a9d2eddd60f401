"""The bounds that a crawl or a site filter sets on every hop of a fetch."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Protocol, Self

import httpx

from footnoted_tools.errors import ToolFailure
from footnoted_tools.web.client import host_of


class Bounds(Hashable, Protocol):
    def shuns(self, url: httpx.URL) -> bool:
        """Whether it must not be asked even for another site's robots.txt."""

    def holds(self, url: httpx.URL) -> bool: ...

    def require(self, target: httpx.URL) -> None: ...


@dataclass(frozen=True)
class Origin:
    scheme: str
    host: str
    port: int
    with_aliases: bool = False
    """Also the same host with or without `www.`, and its move from http to https."""

    @classmethod
    def of(cls, url: httpx.URL, *, with_aliases: bool = False) -> Self:
        return cls(url.scheme, url.host, _port(url), with_aliases)

    def holds(self, url: httpx.URL) -> bool:
        same_service = (url.scheme, _port(url)) == (self.scheme, self.port)
        if not self.with_aliases:
            return same_service and url.host == self.host
        is_upgrade = (self.scheme, url.scheme) == ("http", "https")
        return (same_service or is_upgrade) and url.host.removeprefix("www.") == self.host.removeprefix("www.")

    def shuns(self, url: httpx.URL) -> bool:
        return False

    def require(self, target: httpx.URL) -> None:
        if not self.holds(target):
            message = (
                f"The page redirects to another origin, {target.scheme}://{host_of(target)}, and a crawl stays on "
                "one. To read on, start there."
            )
            raise ToolFailure("URL_BLOCKED", message, details={"location": str(target)})


def _port(url: httpx.URL) -> int:
    return url.port or (443 if url.scheme == "https" else 80)
