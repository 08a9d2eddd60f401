"""The store of packs and their source texts."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from footnoted_tools.errors import StoreError, ToolFailure
from footnoted_tools.packs.models import ExportedPack, PackList, PackRecord, PackSummary
from footnoted_tools.store import open_database, read_database, require_sound, store_errors, text_hash

_MIGRATIONS = [
    (
        "CREATE TABLE packs (pack_id TEXT PRIMARY KEY, query TEXT, created_at TEXT, source_count INTEGER, "
        "revision INTEGER, record TEXT)",
        "CREATE TABLE texts (sha256 TEXT PRIMARY KEY, text TEXT NOT NULL)",
        "CREATE TABLE pack_texts (sha256 TEXT, pack_id TEXT, PRIMARY KEY (sha256, pack_id))",
        "CREATE TABLE pack_terms (term TEXT, pack_id TEXT, count INTEGER, PRIMARY KEY (term, pack_id))",
        "CREATE INDEX terms_of_pack ON pack_terms (pack_id)",
    )
]


class PackStore:
    def __init__(self, home: Path) -> None:
        self.path = home / "packs.db"

    def check_writable(self) -> None:
        with self._open() as database:
            require_sound(database)
            # A lock alone is granted on a full disk. This is rolled back.
            database.execute("INSERT OR REPLACE INTO texts VALUES ('', '')")
            database.rollback()

    def save(self, record: PackRecord, texts: Mapping[str, str], terms: Counter[str]) -> bool:
        """All or nothing. False if the stored pack is no longer the revision before this one."""
        pack_id = record.pack_id
        with self._open() as database:
            written = database.execute(
                "INSERT INTO packs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (pack_id) DO UPDATE "
                "SET source_count = excluded.source_count, revision = excluded.revision, record = excluded.record "
                "WHERE revision = excluded.revision - 1",
                (
                    pack_id,
                    record.query,
                    record.created_at.isoformat(),
                    len(record.entries),
                    record.revision,
                    record.model_dump_json(),
                ),
            )
            if not written.rowcount:
                return False
            earlier = database.execute("SELECT sha256 FROM pack_texts WHERE pack_id = ?", (pack_id,)).fetchall()
            database.execute("DELETE FROM pack_texts WHERE pack_id = ?", (pack_id,))
            for sha256 in {entry.source.sha256 for entry in record.entries}:
                # One that differs is damaged, and would spoil this pack too.
                database.execute(
                    "INSERT INTO texts VALUES (?, ?) ON CONFLICT (sha256) DO UPDATE SET text = excluded.text "
                    "WHERE text IS NOT excluded.text",
                    (sha256, texts[sha256]),
                )
                database.execute("INSERT INTO pack_texts VALUES (?, ?)", (sha256, pack_id))
            database.executemany(
                "DELETE FROM texts WHERE sha256 = ? AND sha256 NOT IN (SELECT sha256 FROM pack_texts)", earlier
            )
            database.execute("DELETE FROM pack_terms WHERE pack_id = ?", (pack_id,))
            database.executemany(
                "INSERT INTO pack_terms VALUES (?, ?, ?)", [(term, pack_id, count) for term, count in terms.items()]
            )
        return True

    def load(self, pack_id: str) -> PackRecord:
        return self._record(pack_id, self._query("SELECT record FROM packs WHERE pack_id = ?", pack_id))

    def load_with_texts(self, pack_id: str) -> tuple[PackRecord, dict[str, str]]:
        # One statement, so that a replacement cannot come between the pack and its texts.
        rows = self._query(
            "SELECT record, NULL FROM packs WHERE pack_id = ? UNION ALL "
            "SELECT text, sha256 FROM texts JOIN pack_texts USING (sha256) WHERE pack_id = ?",
            pack_id,
            pack_id,
        )
        record = self._record(pack_id, [row for row in rows if row[1] is None])
        return record, {sha256: text for text, sha256 in rows if sha256}

    def export(self, pack_id: str) -> ExportedPack:
        record, texts = self.load_with_texts(pack_id)
        for source in (entry.source for entry in record.entries):
            if text_hash(str(texts.get(source.sha256))) != source.sha256:
                raise StoreError(f"The text of {source.url} in the pack {pack_id} is damaged. Build it again.")
        return ExportedPack(**dict(record.as_pack()), texts=texts)

    def summaries(self, limit: int = -1) -> PackList:
        """Newest first."""
        fields = list(PackSummary.model_fields)
        rows = self._query(f"SELECT {', '.join(fields)} FROM packs ORDER BY rowid DESC LIMIT ?", limit)
        packs = [PackSummary.model_validate(dict(zip(fields, row, strict=True))) for row in rows]
        return PackList(packs=packs, total=self.count())

    def count(self) -> int:
        return sum(row[0] for row in self._query("SELECT count(*) FROM packs"))

    def holding(self, term: str) -> dict[str, int]:
        """How often each pack has a term, newest first."""
        sql = (
            "SELECT pack_id, count FROM pack_terms JOIN packs USING (pack_id) WHERE term = ? ORDER BY packs.rowid DESC"
        )
        return {row[0]: row[1] for row in self._query(sql, term)}

    def problems(self) -> list[str]:
        """Reads everything: each page of the file, and each pack with its texts."""
        try:
            with self._errors(), read_database(self.path, _MIGRATIONS) as database:
                require_sound(database, thorough=True)
            ids = [row[0] for row in self._query("SELECT pack_id FROM packs")]
        except StoreError as error:
            return [str(error)]
        found = []
        for pack_id in ids:
            try:
                self.export(pack_id)
            except StoreError as error:
                found.append(str(error))
        return found

    def _record(self, pack_id: str, rows: list[tuple[Any, ...]]) -> PackRecord:
        if not rows:
            message = f"There is no pack '{pack_id}'. List them with pack_list, or with: research packs"
            raise ToolFailure("PACK_NOT_FOUND", message)
        try:
            return PackRecord.model_validate_json(rows[0][0])
        except ValidationError as error:
            raise StoreError(f"The pack {pack_id} is damaged. Build it again.") from error

    def _query(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self._errors(), read_database(self.path, _MIGRATIONS) as database:
            return database.execute(sql, parameters).fetchall()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._errors(), open_database(self.path, _MIGRATIONS) as database:
            yield database

    def _errors(self) -> AbstractContextManager[None]:
        return store_errors(self.path, "Try again, or set RESEARCH_HOME to a writable folder with space.")
