"""The store of runs and their source texts."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel, ValidationError

from footnoted import call_log
from footnoted.calls import Outcome, Outcomes
from footnoted.record import RunRecord
from footnoted_tools.config import Config
from footnoted_tools.errors import FootnotedError, StoreError
from footnoted_tools.settings import data_home
from footnoted_tools.store import open_database, store_errors

_MIGRATIONS = [
    (
        "CREATE TABLE runs (run_id TEXT PRIMARY KEY, started_at TEXT, topic TEXT, status TEXT, mode TEXT, record TEXT)",
        "CREATE TABLE texts (sha256 TEXT PRIMARY KEY, text TEXT NOT NULL)",
        "CREATE TABLE run_texts (run_id TEXT, sha256 TEXT, PRIMARY KEY (run_id, sha256))",
    ),
    ("CREATE TABLE calls (run_id TEXT PRIMARY KEY, calls BLOB NOT NULL)",),
]


def trace_path(home: Path, run_id: str) -> Path:
    return home / "traces" / f"{run_id}.jsonl"


class RunNotFound(FootnotedError):
    """No one stored run has that id."""


class RunInProgress(FootnotedError):
    def __init__(self, run_id: str) -> None:
        super().__init__(f"Run {run_id} is still in progress in another process. Wait for it, or stop that first.")


class RunSummary(BaseModel):
    run_id: str
    started_at: str
    topic: str
    status: str
    """The brief's status, or for a run that has not finished, its state."""
    mode: str | None


class RunStore:
    def __init__(self, home: Path) -> None:
        self.path = home / "runs.db"
        self._claims = home / "running"

    @contextmanager
    def claim(self, run_id: str) -> Iterator[None]:
        """Held while a run is in progress. The system lets go of it however the process ends."""
        lock = self._lock(run_id)
        # A folder that cannot be written is reported when the run is saved.
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            try:
                lock.acquire(timeout=1)
            except Timeout as error:
                raise RunInProgress(run_id) from error
        try:
            yield
        finally:
            lock.release()
            with suppress(OSError):
                Path(lock.lock_file).unlink()

    def _lock(self, run_id: str) -> BaseFileLock:
        return FileLock(self._claims / f"{run_id}.lock", thread_local=False)

    def _is_abandoned(self, run_id: str) -> bool:
        """Stored as running, with no process at work on it."""
        lock = self._lock(run_id)
        try:
            with lock.acquire(timeout=0) if Path(lock.lock_file).exists() else nullcontext():
                # Asked again, since the run may have ended in between.
                return self._query("SELECT status FROM runs WHERE run_id = ?", run_id) == [("running",)]
        except OSError:
            return False

    def save(self, record: RunRecord) -> None:
        brief = record.brief
        status = brief.status if brief and record.state == "finished" else record.state
        mode = brief.mode if brief else None
        with self._open() as database:
            database.execute(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (run_id) DO UPDATE "
                "SET status = excluded.status, mode = excluded.mode, record = excluded.record",
                (record.run_id, record.started_at.isoformat(), record.topic, status, mode, record.model_dump_json()),
            )
            for sha256, text in record.texts.items():
                database.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", (sha256, text))
                database.execute("INSERT OR IGNORE INTO run_texts VALUES (?, ?)", (record.run_id, sha256))
            if record.calls:
                calls = call_log.packed(record.calls, record.texts)
                database.execute("INSERT OR REPLACE INTO calls VALUES (?, ?)", (record.run_id, calls))
        if record.calls:
            with suppress(OSError):
                self._call_log(record.run_id).unlink()

    def log_call(self, run_id: str, key: str, outcome: Outcome) -> None:
        call_log.append(self._call_log(run_id), key, outcome)

    def calls_of(self, record: RunRecord) -> Outcomes:
        """Those that were stored with a loaded record, and those that have finished since."""
        with store_errors(self._call_log(record.run_id), "Check its permissions."):
            since = call_log.read(self._call_log(record.run_id))
        rows = self._query("SELECT calls FROM calls WHERE run_id = ?", record.run_id)
        return (call_log.unpacked(rows[0][0], record.texts) if rows else {}) | since

    def _call_log(self, run_id: str) -> Path:
        return self._claims / f"{run_id}.calls"

    def summaries(self) -> list[RunSummary]:
        """Newest first."""
        rows = self._query("SELECT run_id, started_at, topic, status, mode FROM runs ORDER BY rowid DESC")
        runs = [RunSummary.model_validate(dict(zip(RunSummary.model_fields, row, strict=True))) for row in rows]
        for run in runs:
            if run.status == "running" and self._is_abandoned(run.run_id):
                run.status = "interrupted"
        return runs

    def load(self, run_id: str) -> RunRecord:
        """A run with its texts, by its id or an unambiguous start of it."""
        rows = self._query("SELECT record FROM runs WHERE substr(run_id, 1, ?) = ? LIMIT 2", len(run_id), run_id)
        if len(rows) != 1 or not run_id:
            problem = "More than one run starts with" if rows and run_id else "There is no run"
            raise RunNotFound(f"{problem} '{run_id}' in {self.path.parent}. List them with: research runs")
        try:
            record = RunRecord.model_validate_json(rows[0][0])
        except ValidationError as error:
            raise StoreError(f"Run {run_id} is damaged, or from a newer release. Upgrade Footnoted.") from error
        if record.state == "running" and self._is_abandoned(record.run_id):
            record.state = "interrupted"
        texts = self._query(
            "SELECT sha256, text FROM texts JOIN run_texts USING (sha256) WHERE run_id = ?", record.run_id
        )
        record.is_saved = True
        record.texts = {row[0]: row[1] for row in texts}
        return record

    def _query(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        if not self.path.exists():
            return []
        with self._open() as database:
            return database.execute(sql, parameters).fetchall()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        advice = "Set RESEARCH_HOME to a writable folder with free space."
        with store_errors(self.path, advice), open_database(self.path, _MIGRATIONS) as database:
            yield database


def open_store() -> RunStore:
    return RunStore(data_home(Config.load()))
