"""Where a reply sends its reader, by header or by markup, and whether that is a login."""

import re

import httpx
from selectolax.lexbor import LexborHTMLParser

from footnoted_tools.errors import ToolFailure
from footnoted_tools.web.client import Reply, host_of
from footnoted_tools.web.guard import checked_url

MAX_REDIRECTS = 5
_HEAD_BYTES = 2**15
_NOSCRIPT = re.compile(r"<noscript\b.*?(?:</noscript|\Z)", re.I | re.S)
_INSTANT = re.compile(r"\s*(?:0+(?:\.\d*)?|1(?:\.0*)?)\s*[;,]\s*(?:url\s*=\s*)?(.+)", re.I | re.S)
_LOGIN_HOST = re.compile(r"(?:login|signin|sso|auth|idp|accounts?)\.")
_LOGIN_PATH = re.compile(
    r"[/_-](?:(?:service|user)?log[_-]?[io]n|sign[_-]?[io]n|sso|auth|authwall|authori[sz]e)(?:\.\w+)?(?:[/;]|$)", re.I
)
_WAY_BACK = re.compile(r"next|continue|service|dest|goto|came_from|samlrequest|.*(?:return|redir|callback).*", re.I)
_PASSWORD_FIELD = re.compile(rb"""<input\b[^<>]{0,500}\btype\s*=\s*["']?password""", re.I)
_LONGEST_LOGIN = 3000
_SHORTEST_ARTICLE = 300


def redirected(url: httpx.URL, location: str) -> httpx.URL:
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


def next_hop(reply: Reply) -> httpx.URL | None:
    if reply.location is not None:
        return redirected(reply.url, reply.location)
    refresh = _instant_refresh(reply)
    target = redirected(reply.url, refresh) if refresh else None
    return None if target == reply.url else target


def is_login(asked: httpx.URL, landed: httpx.URL, body: bytes, text: str) -> bool:
    """The address alone does not decide it: a manual's chapter on logging in can move too."""
    if _names_a_login(asked) or not _names_a_login(landed):
        return False
    return (
        any(_WAY_BACK.fullmatch(name) for name in landed.params)
        or len(text) < _SHORTEST_ARTICLE
        or (len(text) < _LONGEST_LOGIN and _PASSWORD_FIELD.search(body) is not None)
    )


def _names_a_login(url: httpx.URL) -> bool:
    return bool(_LOGIN_HOST.match(url.host) or _LOGIN_PATH.search(url.path))


def _instant_refresh(reply: Reply) -> str | None:
    start = reply.body[:_HEAD_BYTES].decode("utf-8-sig", "replace").lstrip()
    is_html = start.startswith("<") and "html" in reply.headers.get("content-type", "html").lower()
    if not is_html or "refresh" not in start.lower():
        return None
    # A refresh in <noscript> leads to advice to turn scripts on, away from a page that may well have its text.
    for meta in LexborHTMLParser(_NOSCRIPT.sub("", start)).css('meta[http-equiv="refresh" i]'):
        if found := _INSTANT.fullmatch(meta.attributes.get("content") or ""):
            return found[1].strip().strip("\"'")
    return None
