"""What lets a batch go on where it stopped: a seed from which its topics get the same run ids again."""

import json
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from footnoted.store.locks import Held, holding
from footnoted_tools.store import NewerFormat, names_newer_version, text_hash

# Long enough for a `research store prune` that looks at the lock to have let go of it.
_WAIT_SECONDS = 0.2


class _Stored(BaseModel):
    format_version: Literal[1] = 1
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
                path.write_text(self._stored.model_dump_json(), encoding="utf-8")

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
    name = text_hash(json.dumps(identity, sort_keys=True))[:20]
    with ExitStack() as held:
        for slot in count(1):
            path = home / "batches" / f"{name}-{slot}.json"
            with suppress(Held):
                held.enter_context(holding(path.with_suffix(".lock"), _WAIT_SECONDS))
                break
        yield Bookmark(path, restart=restart)


def _read(path: Path) -> _Stored | None:
    try:
        return _Stored.model_validate_json(path.read_bytes())
    except OSError:
        return None
    except ValidationError as error:
        if names_newer_version(error):
            raise NewerFormat(f"This batch was begun by a newer release ({path}). Upgrade Footnoted.") from error
        return None
