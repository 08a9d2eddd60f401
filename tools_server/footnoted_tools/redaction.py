"""Takes known secrets out of text, however a server that repeats them has escaped them."""

import re
from base64 import b64encode
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote, urlsplit

MARK = "[redacted]"
# Local servers take placeholders such as "none" or "ollama", which are words too.
SHORTEST_SECRET = 8


def redacted(text: str, secrets: Iterable[str | None], shortest: int = SHORTEST_SECRET) -> str:
    # The longest first, since one secret may hold another.
    for secret in sorted({secret for secret in secrets if secret and len(secret) >= shortest}, key=len, reverse=True):
        text = _spellings(secret).sub(MARK, text)
    return text


def url_secrets(url: str | None) -> list[str]:
    """The password of a URL, and the form in which Basic authentication sends it."""
    parts = urlsplit(url or "")
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    if not (user or password):
        return []
    # With no password, the user name is the key.
    return [password or user, b64encode(f"{user}:{password}".encode(errors="replace")).decode().rstrip("=")]


@lru_cache(maxsize=128)
def _spellings(secret: str) -> re.Pattern[str]:
    return re.compile("".join(map(_character, secret)))


def _character(char: str) -> str:
    """As itself, or escaped for JSON, HTML or a URL, which may stand inside another URL."""
    if char.isascii() and char.isalnum():
        return char
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in char.encode(errors="replace"))
    escapes = [percent, rf"\\u{ord(char):04x}", f"&#0*{ord(char)};", f"&#x0*{ord(char):x};"]
    escapes += {"&": ["&amp;"], "<": ["&lt;"], ">": ["&gt;"], '"': ["&quot;"], " ": ["[+]"]}.get(char, [])
    return rf"(?:(?i:{'|'.join(escapes)})|\\{{0,3}}{re.escape(char)})"
