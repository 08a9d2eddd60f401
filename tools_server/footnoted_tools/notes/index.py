"""The index of a set of notes folders: texts and passages in SQLite, and the counts of their terms beside them.

It is derived from the files alone, so a damaged one is thrown away and a new format gets a new folder. Another process
may do that, or prune it, at any moment.
"""

import json
import os
import secrets
import shutil
import sqlite3
import threading
import time
import weakref
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from footnoted_tools.notes.bulk import Outcome
from footnoted_tools.notes.folders import PASSED_OVER_FOR_GOOD, NoteFile
from footnoted_tools.notes.ranker import Counts, Ranker, Tally, TermsRow
from footnoted_tools.notes.reader import BackgroundReader
from footnoted_tools.notes.rows import KEY_BYTES, Rows, in_context, rows_of
from footnoted_tools.reading import ocr
from footnoted_tools.store import migrate, open_database
from footnoted_tools.text.places import Place, place_at

# Raise this with any change to reading, passages or terms.
FORMAT_VERSION = 9
_SCHEMA = (
    # A note that changes gets a new id. Every search reads this table, so what is large lies in the others.
    """CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE, stamp TEXT, title TEXT,
        chars INTEGER)""",
    "CREATE TABLE texts (id INTEGER PRIMARY KEY, sha256 TEXT, about TEXT, text BLOB, passages TEXT)",
    "CREATE TABLE terms (id INTEGER PRIMARY KEY, name TEXT, passages TEXT, keys BLOB)",
    """CREATE TRIGGER forget AFTER DELETE ON notes
        BEGIN DELETE FROM texts WHERE id = old.id; DELETE FROM terms WHERE id = old.id; END""",
    "CREATE TABLE lacking_ocr (id INTEGER PRIMARY KEY)",
    "CREATE TABLE failures (path BLOB PRIMARY KEY, stamp TEXT, reason TEXT, seconds REAL, tried_at REAL)",
    # A database that is made again hands out the same ids, so it needs a name of its own.
    "CREATE TABLE identity AS SELECT hex(randomblob(8)) AS name",
)
# Committed in batches, so that a run that is cut short keeps its progress and other processes get their turn.
_BATCH_SECONDS = 1.0
# A search spends about this long on files that failed before. One that was slow to fail is not waited for.
_RETRY_SECONDS = 2.0
_SLOW_SECONDS = 5.0
# Within one process, a failure is left alone for this many times as long as it took.
_REST = 20
_INSTANT_SECONDS = 0.1
_State = tuple[str, int, int]
"""The database's name, how many notes it has, and their highest id. Ids are never reused, so any change shows."""


class Abandoned(Exception):
    """The server closed while the index was being brought up to date."""


class Replaced(Abandoned):
    """Another process removed the index, so it no longer holds what the last update put in it."""


@dataclass(frozen=True)
class StoredNote:
    path: str
    stamp: str
    sha256: str
    title: str
    about: dict[str, Any]
    """The other fields of its `Document` that are not text."""
    text: str


@dataclass(frozen=True)
class StoredPassage:
    note: StoredNote
    start: int
    end: int
    line: int
    section: str
    context: str
    """Its title, headings and table header, a line each."""

    @property
    def place(self) -> Place | None:
        return place_at(self.note.about["origin"], self.note.text, self.start, self.end)

    @property
    def header(self) -> str:
        """Of the table that it starts in."""
        last = self.context.rpartition("\n")[2]
        return last if last.startswith("|") else ""

    @property
    def in_context(self) -> str:
        return in_context(self.context, self.note.text, self.start, self.end)


class NotesIndex:
    def __init__(self, folder: Path | None) -> None:
        """Without a folder, it is kept in memory."""
        self.folder = folder
        self._memory = None if folder else sqlite3.connect(":memory:", check_same_thread=False)
        self._memory_lock = threading.Lock()
        self._identity: str | None = None
        if self._memory:
            migrate(self._memory, [_SCHEMA])
            weakref.finalize(self, self._memory.close)
        self._ranker: Ranker | None = None
        self._ranked: _State | None = None
        self._tally: Tally | None = None
        """A first reading counts the terms while other cores read on."""
        self._stamps: dict[str, str] = {}
        """Of the indexed notes, by path."""
        self._stamped: _State = ("", 0, 0)
        self._compared: tuple[Sequence[NoteFile], _State | None, list[NoteFile]] = ((), None, [])
        """The last files, the state that they were compared with, and those that it lacked."""
        self._reader = BackgroundReader(rows_of)
        self._may_lack_ocr = ocr.is_installed()
        """Some notes may have been read before the extra was installed."""
        self._rests_until: dict[NoteFile, float] = {}

    def update(self, files: Sequence[NoteFile], closed: threading.Event) -> dict[str, str | None]:
        """Follow changed files. Returns the names that are missing: why each failed, or None if it is being read."""
        self._identity = None
        changed, failed = self._compare(files)
        if self.folder:
            # Pruning goes by this time.
            with suppress(OSError):
                os.utime(self.folder)
        if not self._stamps:
            self._tally = Tally(self._stamped[0])
        # Small files first, so that a run that is cut short has the most to show.
        changed.sort(key=lambda file: file.size)
        wanted = set(changed)
        self._store(self._reader.outcomes(file for file in changed if file not in failed), wanted, closed)
        due = [
            file
            for file, (reason, _) in failed.items()
            if reason not in PASSED_OVER_FOR_GOOD and self._rests_until.get(file, 0) <= time.monotonic()
        ]
        quick = [file for file in due if failed[file][1] < _SLOW_SECONDS]
        self._store(self._reader.outcomes(quick, until=time.monotonic() + _RETRY_SECONDS), wanted, closed)
        if changed:
            changed, failed_now = self._compare(files)
            slow = [file for file in due if failed[file][1] >= _SLOW_SECONDS and file in failed_now]
            if slow and self._reader.is_idle and self._rests_until.get(slow[0], 0) <= time.monotonic():
                self._reader.start(slow[0])
            failed = failed_now
        return {file.name: failed[file][0] if file in failed else None for file in changed if file in wanted}

    def _compare(self, files: Sequence[NoteFile]) -> tuple[list[NoteFile], dict[NoteFile, tuple[str, float]]]:
        """Forgets what has changed or gone. Returns what is not indexed, and the failures, the oldest first."""
        with self._open() as database:
            if self._may_lack_ocr:
                for (id,) in database.execute("SELECT id FROM lacking_ocr").fetchall():
                    database.execute("DELETE FROM notes WHERE id = ?", (id,))
                    database.execute("DELETE FROM lacking_ocr WHERE id = ?", (id,))
                database.commit()
                self._may_lack_ocr = False
            stamps = self._current_stamps(database)
            # A watched folder gives the very same list while nothing changes.
            if files is not self._compared[0] or self._stamped != self._compared[1]:
                self._compared = files, self._stamped, [one for one in files if stamps.get(one.path) != one.stamp]
            changed = list(self._compared[2])
            gone = set[str]()
            if len(stamps) != len(files) - len(changed):
                gone = (stamps.keys() - {file.path for file in files}) | (stamps.keys() & {one.path for one in changed})
                keys = [_key(path, stamps[path]) for path in gone]
                database.executemany("DELETE FROM notes WHERE path = ? AND stamp = ?", keys)
            by_key, failed = {_key(file.path, file.stamp): file for file in changed}, {}
            query = "SELECT path, stamp, reason, seconds FROM failures ORDER BY tried_at"
            for path, stamp, reason, seconds in database.execute(query).fetchall():
                if file := by_key.get((path, stamp)):
                    failed[file] = (reason, seconds)
                else:
                    database.execute("DELETE FROM failures WHERE path = ?", (path,))
        for path in gone:
            del stamps[path]
        return changed, failed

    def _current_stamps(self, database: sqlite3.Connection) -> dict[str, str]:
        """Only the notes that came since the last call are read, unless another process has removed some."""
        with _snapshot(database) as state:
            for after in (self._stamped[2] if self._stamped[0] == state[0] else 0, 0):
                rows = database.execute("SELECT path, stamp FROM notes WHERE id > ?", (after,))
                self._stamps = self._stamps if after else {}
                self._stamps.update((os.fsdecode(path), stamp) for path, stamp in rows)
                if len(self._stamps) == state[1]:
                    break
            self._stamped = state
        return self._stamps

    def _store(self, outcomes: Generator[Outcome[Rows]], wanted: set[NoteFile], closed: threading.Event) -> None:
        batch: list[Outcome[Rows]] = []
        committed_at = time.monotonic()
        with closing(outcomes):
            for outcome in outcomes:
                if closed.is_set():
                    raise Abandoned
                if outcome.file in wanted:
                    batch.append(outcome)
                if outcome.result is None and outcome.seconds > _INSTANT_SECONDS:
                    self._rests_until[outcome.file] = time.monotonic() + _REST * outcome.seconds
                if time.monotonic() > committed_at + _BATCH_SECONDS:
                    self._commit(batch)
                    batch, committed_at = [], time.monotonic()
        if batch:
            self._commit(batch)

    def _commit(self, batch: Sequence[Outcome[Rows]]) -> None:
        added: list[TermsRow] = []
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            for file, rows, reason, seconds in batch:
                path, stamp = _key(file.path, file.stamp)
                # Another run may have indexed it meanwhile, and be searching by the id that it gave out.
                if stored := database.execute("SELECT stamp FROM notes WHERE path = ?", (path,)).fetchone():
                    if stored[0] == stamp:
                        continue
                    database.execute("DELETE FROM notes WHERE path = ?", (path,))
                if rows is None:
                    failure = (path, stamp, reason, seconds, time.time())
                    database.execute("INSERT OR REPLACE INTO failures VALUES (?, ?, ?, ?, ?)", failure)
                    continue
                id = database.execute(
                    "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?)", (path, stamp, *rows.notes)
                ).lastrowid
                database.execute("INSERT INTO texts VALUES (?, ?, ?, ?, ?)", (id, *rows.texts))
                database.execute("INSERT INTO terms VALUES (?, ?, ?, ?)", (id, *rows.terms))
                added.append((id or 0, *rows.terms))
                if ocr.HOW_TO_GET in rows.texts[1]:
                    database.execute("INSERT INTO lacking_ocr VALUES (?)", (id,))
        if self._tally and self._tally.database == self._identity:
            self._tally.add(added)

    def ranker(self) -> Ranker:
        with self._open() as database, _snapshot(database) as state:
            if self._ranker is not None and self._ranked == state:
                return self._ranker
            # In the order of the files, so that ties do not depend on which was edited last.
            notes = np.fromiter(chain.from_iterable(database.execute("SELECT id FROM notes ORDER BY path")), np.int64)
            saved = self._ranker.saved if self._ranker is not None else None
            if self.folder and (saved is None or saved.is_outdated(state[0], notes)):
                saved = Counts.load(self.folder)
            if saved and saved.is_outdated(state[0], notes):
                saved = None
            tally, self._tally = self._tally, None
            if saved or tally is None or tally.database != state[0]:
                tally = Tally(state[0])
            rows = _terms(database, notes[~np.isin(notes, saved.notes if saved else tally.notes)].tolist())
        tally.add(rows)
        newer = tally.counts()
        if saved is None:
            saved, newer = newer, Tally(state[0]).counts()
            if self.folder:
                saved.save(self.folder)
        self._ranker, self._ranked = Ranker(saved, newer, notes), state
        return self._ranker

    def passages(self, ranker: Ranker, positions: Sequence[int]) -> list[StoredPassage | None]:
        """None for one that another process has replaced since."""
        ids = [ranker.passage_id(position) for position in positions]
        with self._open() as database:
            notes = {id: _note(database, "id", id) for id in {id for id, _ in ids}}
        return [StoredPassage(found[0], *found[1][number]) if (found := notes[id]) else None for id, number in ids]

    def note(self, path: str) -> StoredNote | None:
        with self._open() as database:
            found = _note(database, "path", os.fsencode(path))
        return found[0] if found else None

    def titles(self) -> list[str]:
        with self._open() as database:
            return list(chain.from_iterable(database.execute("SELECT title FROM notes")))

    def titles_and_sizes(self) -> dict[str, tuple[str, int]]:
        with self._open() as database:
            rows = database.execute("SELECT path, title, chars FROM notes").fetchall()
        return {os.fsdecode(path): (title, chars) for path, title, chars in rows}

    def published_by(self, publisher: str) -> set[str]:
        """The paths of its notes."""
        query = "SELECT path FROM texts JOIN notes USING (id) WHERE json_extract(about, '$.publisher') = ?"
        with self._open() as database:
            return {os.fsdecode(path) for (path,) in database.execute(query, (publisher,))}

    def require_known(self) -> None:
        """Raises `NewerFormat` for one that must be left alone."""
        with self._open():
            pass

    def keys(self) -> set[bytes]:
        """Those of its passages' embeddings."""
        with self._open() as database:
            keys = b"".join(row[0] for row in database.execute("SELECT keys FROM terms"))
        return {keys[start : start + KEY_BYTES] for start in range(0, len(keys), KEY_BYTES)}

    def discard(self) -> None:
        self._ranker = None
        if self.folder:
            try:
                remove_index(self.folder)
            except OSError:
                # Windows moves no folder in which a file is open, as the lock of a server that is embedding.
                with suppress(OSError):
                    (self.folder / "notes.db").unlink()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        if self.folder is None:
            assert self._memory is not None
            with self._memory_lock, self._memory:
                yield self._memory
            return
        with open_database(self.folder / "notes.db", [_SCHEMA]) as database:
            identity = database.execute("SELECT max(name) FROM identity").fetchone()[0]
            if self._identity not in (None, identity):
                raise Replaced
            self._identity = identity
            yield database


def remove_index(folder: Path) -> None:
    """Moved aside first, so that no other process finds half of it."""
    aside = folder.with_name(f".removed-{secrets.token_hex(4)}")
    with suppress(FileNotFoundError):
        folder.rename(aside)
    shutil.rmtree(aside, ignore_errors=True)


@contextmanager
def _snapshot(database: sqlite3.Connection) -> Iterator[_State]:
    query = "SELECT name, (SELECT count(*) FROM notes), (SELECT coalesce(max(id), 0) FROM notes) FROM identity"
    with database:
        database.execute("BEGIN")
        yield database.execute(query).fetchone()


def _key(path: str, stamp: str) -> tuple[bytes, str]:
    return os.fsencode(path), stamp


def _terms(database: sqlite3.Connection, ids: list[int]) -> list[TermsRow]:
    query = "SELECT id, name, passages, keys FROM terms WHERE id IN (SELECT value FROM json_each(?))"
    return database.execute(query, (json.dumps(ids),)).fetchall()


def _note(database: sqlite3.Connection, column: str, value: object) -> tuple[StoredNote, list[Any]] | None:
    """With what is stored of each of its passages."""
    query = (
        f"SELECT path, stamp, sha256, title, about, text, passages FROM notes JOIN texts USING (id) WHERE {column} = ?"
    )
    if (row := database.execute(query, (value,)).fetchone()) is None:
        return None
    path, stamp, sha256, title, about, packed, passages = row
    text = zlib.decompress(packed).decode()
    return StoredNote(os.fsdecode(path), stamp, sha256, title, json.loads(about), text), json.loads(passages)
