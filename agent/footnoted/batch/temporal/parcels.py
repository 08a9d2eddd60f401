"""Carries data of many megabytes through a workflow's history: compressed, in pieces, and named by its hash."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import sha256
from typing import Any, Self

from temporalio.client import WorkflowHandle

from footnoted.batch.temporal.connection import patiently
from footnoted.batch.temporal.workflow import PIECE
from footnoted.errors import RunFailed

Handle = WorkflowHandle[Any, Any]
ROOM = 40 * 2**20
"""For the parcels of one workflow. Temporal ends one whose history passes 50 MiB."""
# Temporal refuses a payload of 2 MiB, and warns of one of 512 KiB.
_PIECE_BYTES = 500_000
_MOST_UNPACKED = 2**30


@dataclass(frozen=True)
class Parcel:
    kind: str
    packed: bytes

    @classmethod
    def of(cls, kind: str, content: bytes) -> Self:
        return cls(kind, zlib.compress(content))

    @cached_property
    def id(self) -> str:
        return sha256(self.packed).hexdigest()

    def content(self) -> bytes:
        unpacking = zlib.decompressobj()
        content = unpacking.decompress(self.packed, _MOST_UNPACKED)
        if not unpacking.eof:
            raise RunFailed("What came through Temporal unpacks to more than 1 GiB. Run the topic without --temporal.")
        return content


async def send(handle: Handle, parcel: Parcel) -> None:
    for start in range(0, len(parcel.packed), _PIECE_BYTES):
        piece = f"{parcel.kind} {parcel.id} {start}\n".encode() + parcel.packed[start : start + _PIECE_BYTES]
        await patiently(partial(handle.signal, PIECE, piece))


class Received(dict[str, Parcel]):
    """The whole parcels in a history, by id, oldest first."""

    size = 0
    """Of all pieces, with those of parcels that a dead worker left unfinished."""

    def __missing__(self, key: str) -> Parcel:
        raise RunFailed("Part of what was sent through Temporal is missing or damaged. Submit the topic again.")


async def receive(handle: Handle) -> Received:
    received = Received()
    pieces: defaultdict[tuple[str, str], dict[int, bytes]] = defaultdict(dict)
    for event in (await patiently(handle.fetch_history)).events:
        signal = event.workflow_execution_signaled_event_attributes
        if signal.signal_name == PIECE:
            label, _, data = signal.input.payloads[0].data.partition(b"\n")
            kind, name, start = label.decode().split()
            pieces[kind, name][int(start)] = data
            received.size += len(data)
    for (kind, name), found in pieces.items():
        parcel = Parcel(kind, b"".join(found[start] for start in sorted(found)))
        if parcel.id == name:
            received[name] = parcel
    return received
