"""Tells a server which folders have changed, so that it need not list the others again.

A note that was saved a moment ago must be found. Linux queues its inotify event before the saving returns, so an empty
queue proves that nothing changed. Other systems, and libraries that watch from a thread, tell a little later, and no
system hears of what another machine writes to a network drive. There, every folder counts as changed.
"""

import os
import re
import sys
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

_LOCAL = frozenset("ext2 ext3 ext4 xfs btrfs zfs f2fs bcachefs tmpfs overlay ecryptfs vfat exfat ntfs3".split())
# The user's editor needs watches too, and all programs share one limit.
_SHARE_OF_THE_LIMIT = 0.25


class _Watch(NamedTuple):
    number: int
    device: int
    inode: int


class Watcher:
    def __init__(self) -> None:
        self._events: Any = None
        self._watches: dict[str, _Watch] = {}
        self._numbers: set[int] = set()
        self._changed: set[int] = set()
        self._asked: set[str] = set()
        self._is_local: dict[int, bool] = {}
        self._most = 0
        if sys.platform == "linux":
            with suppress(OSError, ValueError):
                from inotify_simple import INotify, flags, masks

                self._most = int(_SHARE_OF_THE_LIMIT * int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()))
                self._mask = masks.ALL_EVENTS & ~(flags.ACCESS | flags.OPEN | flags.CLOSE_NOWRITE) | flags.ONLYDIR
                self._events = INotify()
                weakref.finalize(self, self._events.close)

    def start_round(self) -> None:
        """Take in what has happened so far. Then ask about each folder, and call `end_round`."""
        self._asked = set()
        if self._events:
            self._changed = {event.wd for event in self._events.read(timeout=0)}
            # The queue overflowed.
            if -1 in self._changed:
                self._changed = set(self._numbers)

    def is_unchanged(self, directory: str) -> bool:
        """Since the last round. If it may have changed, list it after this call, so that nothing falls in between."""
        if not self._events:
            return False
        self._asked.add(directory)
        watch = self._watches.pop(directory, None)
        with suppress(OSError):
            # A watch stays with its folder, when another is moved or mounted in its place or in that of a parent.
            status = os.stat(directory)
            if watch and watch.number not in self._changed and watch[1:] == (status.st_dev, status.st_ino):
                self._watches[directory] = watch
                return True
            if status.st_dev not in self._is_local:
                self._is_local[status.st_dev] = file_system_of(directory) in _LOCAL
            if self._is_local[status.st_dev] and (watch or len(self._numbers) < self._most):
                self._numbers.add(number := self._events.add_watch(directory, self._mask))
                self._watches[directory] = _Watch(number, status.st_dev, status.st_ino)
        return False

    def end_round(self) -> None:
        """Stop watching the folders that were not asked about."""
        self._watches = {directory: watch for directory, watch in self._watches.items() if directory in self._asked}
        for number in self._numbers - {watch.number for watch in self._watches.values()}:
            self._numbers.remove(number)
            with suppress(OSError):
                self._events.rm_watch(number)


def file_system_of(directory: str) -> str:
    """The type of the deepest mount that holds it, and of those the last."""
    found, depth = "", 0
    for line in Path("/proc/self/mounts").read_bytes().splitlines():
        _, escaped, kind, *_ = line.split(b" ")
        point = re.sub(rb"\\([0-7]{3})", lambda octal: bytes([int(octal[1], 8)]), escaped)
        if Path(directory).is_relative_to(os.fsdecode(point)) and len(point) >= depth:
            found, depth = kind.decode(), len(point)
    return found
