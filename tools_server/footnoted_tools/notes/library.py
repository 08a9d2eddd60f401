"""Search, list and read over the user's notes folders."""

import json
import os
import sqlite3
import threading
import time
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from footnoted_tools.errors import StoreError, ToolFailure
from footnoted_tools.local_models.loading import Progress
from footnoted_tools.local_models.runtime import someone_waiting
from footnoted_tools.notes.collected import Collected, Original, list_with_collections
from footnoted_tools.notes.folders import Lister, Listing, stamp_of
from footnoted_tools.notes.index import FORMAT_VERSION, NotesIndex, Replaced, StoredNote, StoredPassage
from footnoted_tools.notes.ranker import Ranker
from footnoted_tools.notes.reader import reporting_to
from footnoted_tools.notes.saving import save_note
from footnoted_tools.notes.search import Searcher, SearchModels
from footnoted_tools.notes.watching import Watcher
from footnoted_tools.ranking.by_words import search_terms
from footnoted_tools.reading.assistant_notes import BY_ASSISTANT
from footnoted_tools.reading.own_output import OWN_AUTHOR
from footnoted_tools.results import DocEntry, DocHit, DocList, DocResults, Indexed, SavedNote, SkippedFile
from footnoted_tools.store import is_busy, is_damage, text_hash
from footnoted_tools.threads import in_thread

T = TypeVar("T")
_LONGEST_HIT = 4000
_EVER = -1.0
# A process that discards or prunes the index can spoil two attempts of another.
_ATTEMPTS_ON_DISK = 3
_INDEX_FAILURES = (sqlite3.Error, zlib.error, json.JSONDecodeError, UnicodeDecodeError, StoreError, OSError, Replaced)
_STILL_READING = "It takes long, and is still being read. Ask again later, or raise --timeout."


def index_folder(folders: Sequence[Path], home: Path) -> Path:
    """One index for the whole set, so that scores compare across folders."""
    return home / "indexes" / f"v{FORMAT_VERSION}-{text_hash(repr(sorted(map(str, folders))))[:16]}"


class Library:
    def __init__(self, folders: Sequence[Path], home: Path, models: SearchModels, *, long_lived: bool = False) -> None:
        """A `long_lived` library watches its folders, and makes embeddings in the background."""
        self.files_read: tuple[int, int] | None = None
        """While the folders are being read: how many files are done, and how many there are."""
        self._folders = folders
        self._models = models
        self._index = NotesIndex(index_folder(folders, home))
        self._why_in_memory: Exception | None = None
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._listing, self._collected = Listing(), Collected()
        self._listed_at = _EVER
        self._is_long_lived = long_lived
        self._lister: Lister | None = None
        self._title_uses: Counter[str] | None = None
        self._searcher = Searcher(models, home, self._closing, in_background=long_lived)

    async def search(
        self, query: str, count: int, rerank: bool = True, refresh: bool = True, briefs: bool = True
    ) -> DocResults:
        """Without `refresh`, any earlier look at the folders will do. `briefs` are those that Footnoted wrote."""
        return await self._run(
            lambda asked_at: self._search(query, count, rerank, briefs, asked_at if refresh else _EVER)
        )

    def prepare(self, progress: Progress, embedded: Callable[[int, int], None]) -> Indexed:
        """Reads every note, however slow, and embeds every passage. It blocks, and keeps its work if interrupted."""
        progress("Reading the notes")
        ranker = self._locked(self._ranker, time.monotonic())
        while self._is_reading():
            progress("Waiting for a file that takes long to read")
            ranker = self._locked(self._ranker, time.monotonic())
        if isinstance(self._why_in_memory, StoreError):
            raise self._why_in_memory
        if self._why_in_memory:
            raise StoreError("The index cannot be kept. Make room in RESEARCH_HOME, or set it to a writable folder.")
        enabled = self._models.embedder.enabled
        try:
            made = self._searcher.embed_all(self._index, ranker, progress, embedded) if enabled else None
            notes = len(self._index.titles())
        except Replaced as error:
            raise StoreError("The index was pruned meanwhile. Run the same command again, to go on.") from error
        return Indexed(notes=notes, passages=len(ranker), embedded=made, **self._report())

    async def list(self, start: int, count: int) -> DocList:
        return await self._run(lambda asked_at: self._list(start, count, asked_at))

    async def read(self, name: str) -> StoredNote:
        return await self._run(lambda asked_at: self._read(name, asked_at))

    def original_of(self, name: str) -> Original | None:
        """For a collection's document that has been found or read."""
        return self._collected.originals.get(name)

    async def save(self, name: str, text: str, *, overwrite: bool) -> SavedNote:
        """Every search looks for changed files first, so the next one finds it."""
        path, replaced = await in_thread(lambda: save_note(self._required_folders(), name, text, overwrite=overwrite))
        files = await in_thread(lambda: list_with_collections(self._folders)[0].files)
        listed = next((file.name for file in files if file.path == str(path)), name)
        return SavedNote(name=listed, url=path.as_uri(), replaced=replaced)

    def close(self) -> None:
        self._closing.set()
        self._lister = None

    def _required_folders(self) -> Sequence[Path]:
        if not self._folders:
            raise ToolFailure("NOTES_NOT_CONFIGURED", "No notes folder is set. Pass --notes DIR or set RESEARCH_NOTES.")
        return self._folders

    async def _run(self, work: Callable[[float], T]) -> T:
        self._required_folders()
        asked_at = time.monotonic()
        return await in_thread(lambda: self._locked(work, asked_at))

    def _locked(self, work: Callable[[float], T], asked_at: float) -> T:
        with someone_waiting(), self._lock:
            for attempts_left in reversed(range(_ATTEMPTS_ON_DISK)):
                try:
                    return work(asked_at)
                except _INDEX_FAILURES as error:
                    self._recover(error, may_retry=bool(attempts_left))
            return work(asked_at)

    def _recover(self, error: Exception, *, may_retry: bool) -> None:
        self._listed_at = _EVER
        if not may_retry or is_busy(error) or isinstance(error, StoreError):
            # The folder is full, read-only, locked or a newer release's. The notes can still be searched.
            self._index, self._why_in_memory = NotesIndex(None), error
        elif is_damage(error) and not isinstance(error, Replaced):
            self._index.discard()

    def _refresh(self, asked_at: float) -> None:
        # Calls that arrive together share one look at the folders.
        if self._listed_at <= asked_at:
            started = time.monotonic()
            if self._is_long_lived and self._lister is None:
                self._lister = Lister(Watcher())
            listing, collected = list_with_collections(self._folders, self._lister)
            for name, reason in self._update_index(listing).items():
                listing.leave_out(name, reason or _STILL_READING)
            # Calls that queued behind a slow file have waited for it already.
            has_waited = _STILL_READING in listing.skipped.values()
            self._listing, self._listed_at = listing, time.monotonic() if has_waited else started
            self._collected, self._title_uses = collected, None

    def _update_index(self, listing: Listing) -> dict[str, str | None]:
        def on_progress(left: int) -> None:
            self.files_read = (len(listing.files) - left, len(listing.files))

        try:
            with reporting_to(on_progress):
                return self._index.update(listing.files, self._closing)
        finally:
            self.files_read = None

    def _is_reading(self) -> bool:
        return _STILL_READING in self._listing.skipped.values()

    def _ranker(self, asked_at: float) -> Ranker:
        self._refresh(asked_at)
        return self._index.ranker()

    def _search(self, query: str, count: int, rerank: bool, briefs: bool, asked_at: float) -> DocResults:
        ranker = self._ranker(asked_at)
        names, depth = self._listing.names, count
        while True:
            ranking = self._searcher.search(self._index, ranker, query, depth, rerank=rerank)
            unwanted = {
                found.note.path for found, _ in ranking.hits if not briefs and found.note.about["author"] == OWN_AUTHOR
            }
            hits = [(found, score) for found, score in ranking.hits if found.note.path not in unwanted]
            # Briefs repeat the question, so a batch of them can fill every place.
            if len(hits) >= count or len(ranking.hits) < depth:
                break
            depth *= 4
        return DocResults(
            # Another process may have indexed a file that was not there when the folders were listed.
            results=[
                self._hit(names[found.note.path], found, score)
                for found, score in hits[:count]
                if found.note.path in names
            ],
            briefs_left_out=sorted(names[path] for path in unwanted if path in names),
            rankers=ranking.rankers,
            limitations=ranking.limitations,
            indexing=ranking.is_embedding or self._is_reading(),
            still_reading=self._is_reading(),
            passage_count=len(ranker),
            term_counts={term: ranker.words.passages.holding(term) for term in search_terms(query)},
            **self._report(),
        )

    def _list(self, start: int, count: int, asked_at: float) -> DocList:
        self._refresh(asked_at)
        stored, assistants = self._index.titles_and_sizes(), self._index.published_by(BY_ASSISTANT)
        files = [file for file in self._listing.files if file.path in stored]
        docs = [
            DocEntry(
                name=file.name,
                title=self._title(stored[file.path][0], file.name),
                chars=stored[file.path][1],
                by_assistant=file.path in assistants,
            )
            for file in files[start : start + count]
        ]
        next_index = start + count if start + count < len(files) else None
        return DocList(docs=docs, total=len(files), next_index=next_index, **self._report())

    def _read(self, name: str, asked_at: float) -> StoredNote:
        note = self._stored(name)
        if note is None or not _is_current(note):
            self._refresh(asked_at)
            note = self._stored(name)
        if self._lister and note is not None and not _is_current(note):
            self._lister.forget()
            self._refresh(time.monotonic())
            note = self._stored(name)
        if note is not None:
            return replace(note, title=self._title(note.title, name))
        if reason := self._listing.skipped.get(name):
            raise ToolFailure("DOC_UNREADABLE", f"Cannot read {name}. {reason}")
        similar = [file.name for file in self._listing.files if file.name.endswith(f"/{name}")][:5]
        advice = f"Use one of: {', '.join(similar)}." if similar else "Use a name that a search or a listing gave."
        raise ToolFailure("DOC_NOT_FOUND", f"There is no note named '{name}'. {advice}")

    def _title(self, title: str, name: str) -> str:
        """A title that several notes share, as filled-in copies of one form do, gains the file's name."""
        if self._title_uses is None:
            self._title_uses = Counter(map(str.casefold, self._index.titles()))
        if self._title_uses[title.casefold()] < 2:
            return title
        return name if title == Path(name).stem else f"{title} ({name})"

    def _stored(self, name: str) -> StoredNote | None:
        # A name is only ever looked up in the listing, never joined to a path.
        return self._index.note(path) if (path := self._listing.path_of(name)) else None

    def _report(self) -> dict[str, Any]:
        skipped = sorted(self._listing.skipped.items())
        return {
            "skipped": [SkippedFile(name=name, reason=reason) for name, reason in skipped[:50]],
            "skipped_count": len(skipped),
            "unsupported": dict(sorted(self._listing.unsupported.items())),
            "unread": self._listing.unread,
            "passed_over": dict(sorted(self._listing.passed_over.items())),
            "withheld": sorted(self._listing.withheld)[:50],
            "incomplete": self._collected.shortfalls,
        }

    def _hit(self, name: str, passage: StoredPassage, score: float) -> DocHit:
        note, end = passage.note, min(passage.end, passage.start + _LONGEST_HIT)
        place = passage.place
        return DocHit(
            name=name,
            url=original.url if (original := self.original_of(name)) else None,
            by_assistant=note.about["publisher"] == BY_ASSISTANT,
            section=passage.section,
            text=note.text[passage.start : end],
            score=round(score, 4),
            sha256=note.sha256,
            start=passage.start,
            end=end,
            line=place.line if place and place.line else passage.line,
            place=place.name if place else None,
            header=passage.header,
            page=bisect_right(note.about["page_starts"], passage.start) or None,
        )


def _is_current(note: StoredNote) -> bool:
    try:
        return stamp_of(os.lstat(note.path)) == note.stamp
    except OSError:
        return False
