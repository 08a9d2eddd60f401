"""The ways in which a server fails."""

import random
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, get_args

from footnoted_evals.loopback.server import Reset, Response

Fault = Literal["reset", "5xx", "429", "stall", "cut body"]
FAULTS: tuple[Fault, ...] = get_args(Fault)
Framing = Literal["length", "chunks", "none", "none, then a reset"]
_LONGEST_STALL = 120


def spoiled(response: Response, fault: Fault, chance: random.Random, stopping: threading.Event) -> Response:
    """A stall comes before the headers or in the body, and lasts until `stopping` or for two minutes."""
    body = response.body.encode() if isinstance(response.body, str) else response.body
    assert isinstance(body, bytes)
    if fault in ("5xx", "429"):
        status = 429 if fault == "429" else chance.choice((500, 502, 503, 504))
        pause = chance.choice(({}, {"Retry-After": "1"}, {"Retry-After": "120"})) if status in (429, 503) else {}
        return Response("<html><body><h1>The service is in trouble</h1></body></html>", status, headers=pause)
    if fault == "cut body":
        return cut(response, chance.randrange(len(body)), chance.choice(get_args(Framing)))
    if fault == "stall" and chance.random() < 0.5:
        start = _ending_in_reset(body[: chance.randrange(len(body))], stopping)
        return replace(response, body=start, headers={"Content-Length": str(len(body))})
    if fault == "stall":
        stopping.wait(_LONGEST_STALL)
    raise Reset


def cut(response: Response, at: int, framing: Framing) -> Response:
    """With no framing, HTTP has no way to tell the cut from the end."""
    body = response.body.encode() if isinstance(response.body, str) else response.body
    assert isinstance(body, bytes)
    if framing == "length":
        return replace(response, body=[body[:at]], headers={"Content-Length": str(len(body))})
    if framing == "chunks":
        chunks = [b"%x\r\n%s\r\n" % (at, body[:at])] if at else []
        return replace(response, body=chunks, headers={"Transfer-Encoding": "chunked"})
    return replace(response, body=[body[:at]] if framing == "none" else _ending_in_reset(body[:at]))


def _ending_in_reset(start: bytes, stalled_until: threading.Event | None = None) -> Iterator[bytes]:
    yield start
    if stalled_until:
        stalled_until.wait(_LONGEST_STALL)
    raise Reset
