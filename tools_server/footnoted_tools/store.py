"""Versioned SQLite files."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from footnoted_tools.errors import StoreError


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@contextmanager
def open_database(
    path: Path, migrations: Sequence[Sequence[str]], *, wait: float = 30, shrinking: bool = False
) -> Iterator[sqlite3.Connection]:
    """Open a file and bring it up to date; commit on a clean exit.

    `migrations[n]` holds the statements that take format version n to n + 1. A file from a newer release is
    refused untouched. `wait` is the seconds to wait for a lock. A `shrinking` file frees the space of deleted rows.
    """
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with closing(sqlite3.connect(path, timeout=wait)) as database:
        if _version(database, path, len(migrations)) < len(migrations):
            if shrinking:
                database.execute("PRAGMA auto_vacuum = FULL")
            with database:
                # Asked again under the write lock, since another process may have migrated the file meanwhile.
                database.execute("BEGIN IMMEDIATE")
                for statements in migrations[_version(database, path, len(migrations)) :]:
                    for statement in statements:
                        database.execute(statement)
                database.execute(f"PRAGMA user_version = {len(migrations)}")
        with database:
            yield database


@contextmanager
def store_errors(path: Path, advice: str) -> Iterator[None]:
    """Turns a failure of the file into a `StoreError`. `advice` is for one that cannot be read or written."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise StoreError(f"Cannot use {path} ({cause}). {advice}") from error
    except sqlite3.DatabaseError as error:
        raise StoreError(f"{path} is damaged ({error}). Restore it, or move it away to start a new one.") from error


def _version(database: sqlite3.Connection, path: Path, newest: int) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > newest:
        raise StoreError(
            f"{path} has format version {version}, and this release reads up to {newest}. "
            "Upgrade Footnoted, or set RESEARCH_HOME to another folder."
        )
    return version
