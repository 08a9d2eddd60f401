"""What lets a batch go on where it stopped: a seed from which its topics get the same run ids again."""

import json
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from footnoted_tools.errors import StoreError
from footnoted_tools.store import text_hash

_FORMAT_VERSION = 1


class _Stored(BaseModel):
    format_version: int = _FORMAT_VERSION
    seed: str = Field(default_factory=lambda: secrets.token_hex(16))
    started_at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Bookmark:
    """A folder that cannot be written is reported with each run, so here it only costs the way back."""

    def __init__(self, path: Path, *, restart: bool) -> None:
        earlier = _read(path)
        self.begun_at = earlier.started_at if earlier and not restart else None
        """None for a new batch."""
        self._path, self._stored = path, earlier if earlier and not restart else _Stored()
        if self.begun_at is None:
            with suppress(OSError):
                path.write_text(self._stored.model_dump_json())

    def run_ids(self, topics: Sequence[str]) -> list[str]:
        """By a topic's words and not its line, so that the file may be edited in between."""
        seen: Counter[str] = Counter()
        ids = []
        for topic in topics:
            seen[topic] += 1
            ids.append(text_hash(json.dumps([self._stored.seed, topic, seen[topic]]))[:12])
        return ids

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()


@contextmanager
def open_bookmark(home: Path, identity: object, *, restart: bool) -> Iterator[Bookmark]:
    """Batches with the same `identity` are one, unless they run at the same time."""
    path, lock = _claim(home / "batches", text_hash(json.dumps(identity, sort_keys=True))[:20])
    try:
        yield Bookmark(path, restart=restart)
    finally:
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()


def _claim(folder: Path, name: str) -> tuple[Path, BaseFileLock]:
    slots = count(1)
    while True:
        path = folder / f"{name}-{next(slots)}.json"
        lock = FileLock(path.with_suffix(".lock"), thread_local=False)
        with suppress(OSError):
            folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            try:
                lock.acquire(timeout=0)
            except Timeout:
                continue
        return path, lock


def _read(path: Path) -> _Stored | None:
    try:
        stored = _Stored.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None
    if stored.format_version > _FORMAT_VERSION:
        raise StoreError(f"This batch was begun by a newer release ({path}). Upgrade Footnoted.")
    return stored
