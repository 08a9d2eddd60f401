"""The index of a set of notes folders: texts and passages in SQLite, and BM25 arrays beside them.

It is derived from the files alone, so a damaged one is thrown away and a new format gets a new folder.
"""

import logging
import os
import shutil
import sqlite3
import tempfile
import threading
import zlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from footnoted_tools.errors import ToolFailure
from footnoted_tools.notes.folders import NoteFile, read_note
from footnoted_tools.ranking.bm25 import Bm25, passage_terms
from footnoted_tools.reading.document import Origin
from footnoted_tools.reading.passages import split_passages
from footnoted_tools.store import open_database, text_hash

# Raise this with any change to reading, passages or terms.
FORMAT_VERSION = 1
_SCHEMA = (
    """CREATE TABLE notes (path BLOB PRIMARY KEY, stamp TEXT, sha256 TEXT, origin TEXT, title TEXT, publisher TEXT,
        published TEXT, chars INTEGER, text BLOB)""",
    """CREATE TABLE passages (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB, start INTEGER, end INTEGER,
        line INTEGER, section TEXT, terms TEXT)""",
    "CREATE INDEX passages_by_note ON passages (path)",
    # A database that is made again hands out the same passage ids, so it needs a name of its own.
    "CREATE TABLE identity AS SELECT hex(randomblob(8)) AS name",
)
# Committed in batches, so that a run that is cut short keeps its progress and other processes get their turn.
_BATCH = 100
logger = logging.getLogger(__name__)


class Abandoned(Exception):
    """The server closed while the index was being brought up to date."""


@dataclass(frozen=True)
class StoredNote:
    path: str
    stamp: str
    sha256: str
    origin: Origin
    title: str
    publisher: str | None
    published: str | None
    text: str


@dataclass(frozen=True)
class StoredPassage:
    path: str
    start: int
    end: int
    line: int
    section: str


@dataclass(frozen=True)
class Ranker:
    bm25: Bm25
    passage_ids: Sequence[int]
    """The passage at each position of `bm25`."""
    fingerprint: str


class NotesIndex:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._ranker: Ranker | None = None

    def update(self, files: Sequence[NoteFile], closing: threading.Event) -> dict[str, str]:
        """Follow changed files. Returns the names that failed, with reasons; they are tried again next time."""
        with self._open() as database:
            stored = {os.fsdecode(path): stamp for path, stamp in database.execute("SELECT path, stamp FROM notes")}
            for path in stored.keys() - {file.path for file in files}:
                _forget(database, path)
        changed = [file for file in files if stored.get(file.path) != file.stamp]
        failed: dict[str, str] = {}
        for first in range(0, len(changed), _BATCH):
            rows = []
            for file in changed[first : first + _BATCH]:
                if closing.is_set():
                    raise Abandoned
                try:
                    rows.append((file, *_rows(file)))
                except Exception as error:  # noqa: BLE001 - one file must not cost the whole folder
                    failed[file.name] = _reason(file, error)
                    rows.append((file, [], []))
            with self._open() as database:
                database.execute("BEGIN IMMEDIATE")
                for file, note, passages in rows:
                    # Another run may have indexed it meanwhile, and be searching by the ids that it gave out.
                    query = "SELECT 1 FROM notes WHERE path = ? AND stamp = ?"
                    if database.execute(query, (os.fsencode(file.path), file.stamp)).fetchone():
                        continue
                    _forget(database, file.path)
                    database.executemany("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", note)
                    database.executemany("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)", passages)
        return failed

    def ranker(self) -> Ranker:
        """bm25s cannot be updated in place, so it is rebuilt from the stored terms when any passage has changed."""
        with self._open() as database:
            # One snapshot for the fingerprint and the terms. Ids are never reused, so any change shows in it.
            database.execute("BEGIN")
            query = "SELECT (SELECT name FROM identity), count(*), max(id) FROM passages"
            fingerprint = "{}-{}-{}".format(*database.execute(query).fetchone())
            if self._ranker is None or self._ranker.fingerprint != fingerprint:
                self._ranker = self._load(fingerprint) or self._build(database, fingerprint)
        return self._ranker

    def passages(self, ids: Sequence[int]) -> list[StoredPassage | None]:
        query = "SELECT path, start, end, line, section FROM passages WHERE id = ?"
        with self._open() as database:
            rows = [database.execute(query, (passage_id,)).fetchone() for passage_id in ids]
        return [row and StoredPassage(os.fsdecode(row[0]), *row[1:]) for row in rows]

    def note(self, path: str) -> StoredNote | None:
        query = "SELECT stamp, sha256, origin, title, publisher, published, text FROM notes WHERE path = ?"
        with self._open() as database:
            row = database.execute(query, (os.fsencode(path),)).fetchone()
        if row is None:
            return None
        stamp, sha256, origin, title, publisher, published, packed = row
        return StoredNote(path, stamp, sha256, origin, title, publisher, published, zlib.decompress(packed).decode())

    def titles_and_sizes(self) -> dict[str, tuple[str, int]]:
        with self._open() as database:
            rows = database.execute("SELECT path, title, chars FROM notes").fetchall()
        return {os.fsdecode(path): (title, chars) for path, title, chars in rows}

    def discard(self) -> None:
        self._ranker = None
        shutil.rmtree(self.folder, ignore_errors=True)

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return open_database(self.folder / "notes.db", [_SCHEMA])

    def _load(self, fingerprint: str) -> Ranker | None:
        saved = self.folder / f"bm25-{fingerprint}"
        try:
            return Ranker(Bm25.load(saved), np.load(saved / "passage_ids.npy").tolist(), fingerprint)
        except Exception:
            if saved.exists():
                logger.info("The saved ranker in %s is damaged, and is built again", saved, exc_info=True)
            return None

    def _build(self, database: sqlite3.Connection, fingerprint: str) -> Ranker:
        # In the order of the files, so that ties do not depend on which was edited last.
        rows = database.execute("SELECT id, terms FROM passages ORDER BY path, start").fetchall()
        database.commit()
        ranker = Ranker(Bm25.build([terms.split() for _, terms in rows]), [row[0] for row in rows], fingerprint)
        for outdated in self.folder.glob("bm25-*"):
            shutil.rmtree(outdated, ignore_errors=True)
        # Saving only spares the next process the work, and another process may have got there first.
        with suppress(OSError), tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            saved = Path(scratch, "bm25")
            ranker.bm25.save(saved)
            np.save(saved / "passage_ids.npy", np.array(ranker.passage_ids, dtype=np.int64))
            saved.rename(self.folder / f"bm25-{fingerprint}")
        return ranker


def _reason(file: NoteFile, error: Exception) -> str:
    if isinstance(error, ToolFailure):
        return error.message
    logger.info("Reading %s failed", file.name, exc_info=error)
    return "Reading it failed unexpectedly. Save it again as plain text, and report it if it goes on."


def _rows(file: NoteFile) -> tuple[list[tuple[object, ...]], list[tuple[object, ...]]]:
    document = read_note(file.path)
    text, path = document.readable, os.fsencode(file.path)
    title = document.title or Path(file.name).stem
    metadata = (document.origin, title, document.publisher, document.published)
    found_by = f"{title} {document.publisher or ''}"
    passages: list[tuple[object, ...]] = []
    for passage in split_passages(text):
        terms = passage_terms(found_by, passage.section, text[passage.start : passage.end])
        passages.append((path, passage.start, passage.end, passage.line, passage.section, " ".join(terms)))
    return [(path, file.stamp, text_hash(text), *metadata, len(text), zlib.compress(text.encode(), 1))], passages


def _forget(database: sqlite3.Connection, path: str) -> None:
    database.execute("DELETE FROM notes WHERE path = ?", (os.fsencode(path),))
    database.execute("DELETE FROM passages WHERE path = ?", (os.fsencode(path),))
