"""The embeddings of passages, by the hash of what was embedded. Every folder and every process shares them."""

import logging
import sqlite3
import zlib
from collections.abc import Callable, Container, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from footnoted_tools.errors import StoreError
from footnoted_tools.local_models.minilm import EMBEDDER
from footnoted_tools.store import compact, is_damage, open_database

T = TypeVar("T")
# Raise the number with any change to the records, or to how much of a text is read.
FORMAT_VERSION = 1
VERSION = f"v{FORMAT_VERSION}-{EMBEDDER.source.revision[:8]}-{EMBEDDER.source.layout}"
_SCHEMA = ("CREATE TABLE vectors (key BLOB PRIMARY KEY, record BLOB, checksum INTEGER)",)
logger = logging.getLogger(__name__)


class VectorStore:
    def __init__(self, home: Path) -> None:
        self.path = home / "embeddings" / f"{VERSION}.db"

    def stamp(self) -> tuple[int, int] | None:
        """Changes whenever a vector is added. None while there is no store."""
        if not self.path.exists():
            return None
        return self._use(
            lambda database: (self.path.stat().st_ino, database.execute("SELECT max(rowid) FROM vectors").fetchone()[0])
        )

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """A damaged record is left out, and so is made again."""
        query = (
            "SELECT key, CAST(record AS BLOB), checksum FROM vectors "
            f"WHERE key IN ({','.join('?' * len(keys))}) AND record NOT NULL"
        )
        rows = self._use(lambda database: database.execute(query, keys).fetchall())
        return {key: record for key, record, checksum in rows if zlib.crc32(key + record) == checksum}

    def put(self, records: Mapping[bytes, bytes]) -> None:
        rows = [(key, record, zlib.crc32(key + record)) for key, record in records.items()]
        self._use(lambda database: database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows))

    def keep_only(self, keys: Container[bytes], *, dry_run: bool = False) -> int:
        """Returns how many others there were."""

        def prune(database: sqlite3.Connection) -> int:
            unused = [row for row in database.execute("SELECT key FROM vectors").fetchall() if row[0] not in keys]
            if unused and not dry_run:
                database.executemany("DELETE FROM vectors WHERE key = ?", unused)
                compact(database)
            return len(unused)

        return self._use(prune) if self.path.exists() else 0

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def attempt() -> T:
            with open_database(self.path, [_SCHEMA], wait=10) as database:
                return work(database)

        try:
            try:
                return attempt()
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
                logger.info("%s is damaged, and is made again", self.path, exc_info=True)
                self.path.unlink(missing_ok=True)
                return attempt()
        except (sqlite3.Error, OSError) as error:
            raise StoreError(
                f"Embeddings cannot be kept in {self.path.parent} ({getattr(error, 'strerror', None) or error}). "
                "Make room there, or set RESEARCH_HOME to a writable folder."
            ) from error
