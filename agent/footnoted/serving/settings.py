"""The settings of the HTTP server."""

import math
import re
from dataclasses import dataclass, field
from ipaddress import ip_address

from footnoted_tools.config import Config
from footnoted_tools.errors import SettingsError

TOKEN_SETTING = "RESEARCH_HTTP_TOKEN"
HOSTS_SETTING = "RESEARCH_HTTP_HOSTS"
SIZE_SETTING = "RESEARCH_HTTP_MAX_MB"
REQUESTS_SETTING = "RESEARCH_HTTP_MAX_REQUESTS"
MAKE_A_TOKEN = 'python3 -c "import secrets; print(secrets.token_urlsafe())"'
_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class HttpSettings:
    token: str | None = field(default=None, repr=False)
    hosts: tuple[str, ...] = ()
    """Names that clients may use for the server, besides those of loopback."""
    max_bytes: int = 32 * 2**20
    """Room for the largest call of `check_claims`, in ASCII."""
    max_requests: int = 32

    @classmethod
    def load(cls, config: Config) -> "HttpSettings":
        return cls(
            token=_token(config),
            hosts=tuple(_host(entry, config) for entry in config.items(HOSTS_SETTING, ",")),
            max_bytes=math.ceil(config.amount(SIZE_SETTING, "MiB", cls.max_bytes / 2**20) * 2**20),
            max_requests=config.count(REQUESTS_SETTING) or cls.max_requests,
        )


def host_name(authority: str) -> str | None:
    """The host of `HOST[:PORT]`, in one spelling. None if the text is anything else."""
    match = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_][a-z0-9_.-]*))(?::[0-9]{1,5})?", authority.lower())
    if match is None or match[2]:
        return match[2].removesuffix(".") if match else None
    try:
        return str(ip_address(match[1]))
    except ValueError:
        return None


def bracketed(host: str) -> str:
    """A host as a URL has it."""
    return f"[{host}]" if ":" in host and not host.startswith("[") else host


def _token(config: Config) -> str | None:
    token = config.text(TOKEN_SETTING)
    # The characters of RFC 6750: no header, shell or JSON writes them in another way, so redaction finds the token.
    if token is not None and (len(token) < _SHORTEST_TOKEN or not re.fullmatch(r"[A-Za-z0-9._~+/-]+=*", token)):
        raise SettingsError(
            f"{config.origin(TOKEN_SETTING)} must be {_SHORTEST_TOKEN} or more letters, digits or characters of "
            f"-._~+/. Make one with: {MAKE_A_TOKEN}"
        )
    return token


def _host(entry: str, config: Config) -> str:
    name = host_name(entry) or host_name(bracketed(entry))
    if name is None:
        raise SettingsError(
            f"An entry of {config.origin(HOSTS_SETTING)} is not a host. List names or addresses, such as "
            "research.example.org, with no scheme, path or wildcard."
        )
    return name
