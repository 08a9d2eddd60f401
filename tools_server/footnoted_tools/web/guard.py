"""The address guard: a URL from a search result or a model must not reach the user's own network."""

import socket
from collections.abc import Awaitable, Callable, Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import httpcore
import httpx

from footnoted_tools.errors import ToolFailure
from footnoted_tools.threads import in_thread

Resolver = Callable[[str, int], Awaitable[list[str]]]

# A table, because `is_global` passes multicast and IPv4 wrapped in IPv6, and varies between Python builds.
_NEVER = [
    ip_network(network)
    for network in (
        "0.0.0.0/8",
        "169.254.0.0/16",  # link-local, with most clouds' metadata services
        "100.100.100.200/32",  # metadata services outside that range
        "168.63.129.16/32",
        "fd00:ec2::/32",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",  # multicast, reserved and broadcast
        "2001::/23",  # Teredo and other protocol ranges
        "2001:db8::/32",
        "3fff::/20",
    )
]
_VPN_RANGE = ip_network("198.18.0.0/15")
_PRIVATE = [
    _VPN_RANGE,
    *map(ip_network, ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10")),
    *map(ip_network, ("::1/128", "fc00::/7")),
]
_PUBLIC_IPV6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


def checked_url(url: str | httpx.URL) -> httpx.URL:
    """Parse a URL to fetch: http or https, with a host and without credentials."""
    try:
        parsed = httpx.URL(url.strip() if isinstance(url, str) else url)
        host = parsed.host
    except (httpx.InvalidURL, UnicodeError) as error:
        raise ToolFailure(
            "INVALID_ARGUMENT", "That is not a valid URL. Give one like https://example.com/page."
        ) from error
    if parsed.scheme not in ("http", "https"):
        raise ToolFailure(
            "URL_BLOCKED", "Only http:// and https:// URLs are fetched. For a local file, use a notes folder."
        )
    if parsed.userinfo:
        raise ToolFailure("URL_BLOCKED", "A URL with a user name or password is not fetched. Remove the credentials.")
    if not host or (parsed.port is not None and not 0 < parsed.port < 65536):
        raise ToolFailure("INVALID_ARGUMENT", "The URL has no valid host and port. Give one like https://example.com/.")
    return parsed.copy_with(fragment=None)


async def resolve(host: str, port: int) -> list[str]:
    answers = await in_thread(lambda: socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))


class AddressGuard:
    def __init__(self, *, allow_private: bool, resolver: Resolver = resolve) -> None:
        self._allow_private = allow_private
        self._resolver = resolver

    async def addresses(self, host: str, port: int) -> list[str]:
        """Resolve a host and judge the answer, never the name: `127.1` and `2130706433` are loopback too."""
        try:
            addresses = await self._resolver(host, port)
        except (OSError, UnicodeError):
            addresses = []
        if not addresses:
            raise httpcore.ConnectError(f"the name {host} was not found")
        for address in addresses:
            self._judge(host, _unwrapped(ip_address(address)))
        return addresses

    def _judge(self, host: str, address: IPv4Address | IPv6Address) -> None:
        private = any(address in network for network in _PRIVATE)
        unassigned = address.version == 6 and not private and address not in _PUBLIC_IPV6
        if unassigned or any(address in network for network in _NEVER):
            reason = "a link-local or reserved address, which is never fetched. Use a public URL."
        elif not private or self._allow_private:
            return
        elif address in _VPN_RANGE:
            reason = (
                f"in {_VPN_RANGE}, where some VPNs put every name. Turn off the VPN's fake-IP mode, or set "
                "RESEARCH_ALLOW_PRIVATE_URLS=true."
            )
        else:
            reason = "a private or loopback address. If you trust it, set RESEARCH_ALLOW_PRIVATE_URLS=true."
        raise ToolFailure("URL_BLOCKED", f"{host} resolves to {address}, {reason}", details={"host": host})


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


class GuardedBackend(httpcore.AsyncNetworkBackend):
    """Connects to the very address that was judged, so a second DNS answer cannot change it.

    The URL keeps its host name. With the address in the URL instead, a second name could reuse the pooled
    connection with no certificate check.
    """

    def __init__(self, guard: AddressGuard, network: httpcore.AsyncNetworkBackend) -> None:
        self._guard = guard
        self._network = network

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        *earlier, last = await self._guard.addresses(host, port)
        for address in earlier:
            try:
                # Short, so that a broken IPv6 route leaves time for the other addresses.
                return await self._network.connect_tcp(address, port, 2.0, local_address, socket_options)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return await self._network.connect_tcp(last, port, timeout, local_address, socket_options)
