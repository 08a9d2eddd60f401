"""Tells a page that was cut short from a whole one, where HTTP cannot: it has no length, and ends by hanging up."""

import re
from collections.abc import Awaitable, Callable

from footnoted_tools.errors import ToolFailure
from footnoted_tools.web.client import Reply, host_of

_OPENS = re.compile(rb"<(?:html|body)[\s>]", re.I)
_CLOSES = re.compile(rb"</(?:html|body)\s*>", re.I)
_START_BYTES = 4096
_END_BYTES = 64


async def whole_reply(get: Callable[[], Awaitable[Reply]]) -> Reply:
    """HTML may leave out its end tags, so a page without them is whole if it ends in the same way twice."""
    if not _may_be_cut(first := await get()):
        return first
    second = await get()
    if _may_be_cut(second) and first.body[-_END_BYTES:] != second.body[-_END_BYTES:]:
        message = f"{host_of(first.url)} hung up in the middle of the page. Try again later."
        raise ToolFailure("UPSTREAM_NETWORK_ERROR", message, retryable=True)
    return second


def _may_be_cut(reply: Reply) -> bool:
    marks_its_end = any(name in reply.headers for name in ("content-length", "transfer-encoding", "content-encoding"))
    if marks_its_end or reply.status != 200 or "html" not in reply.headers.get("content-type", "html").lower():
        return False
    # With no tag closed at all, it may have been cut before it opened.
    is_document = _OPENS.search(reply.body[:_START_BYTES]) or b"</" not in reply.body
    return bool(is_document) and not _CLOSES.search(reply.body)
