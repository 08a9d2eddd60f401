"""Makes the embeddings of an index's passages, and lines them up with it in one matrix."""

import logging
import os
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from footnoted_tools.errors import StoreError
from footnoted_tools.local_models.loading import Loader
from footnoted_tools.local_models.minilm import MiniLm
from footnoted_tools.local_models.runtime import Array, give_way, models_are_wanted
from footnoted_tools.notes.index import Abandoned, NotesIndex
from footnoted_tools.notes.ranker import Ranker
from footnoted_tools.notes.vector_store import RECORD, VERSION, VectorStore, packed
from footnoted_tools.ranking.bm25 import GONE

Embed = Callable[[list[str]], list[Array]]
_Work = tuple[NotesIndex, Ranker, Array]
# With more missing, search is by words alone: the passages that have a vector would crowd out the others.
_MOST_MISSING = 0.1
_LOOKUP = 900
_SAMPLE = 200
# Records are copied many times as fast without their fields.
_ROW = np.dtype(f"V{RECORD.itemsize}")
# About half a second of work, which is all that an interruption loses.
_BATCH = 16
logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.1
_RETRY_SECONDS = 60
_NICENESS = 10


def unembedded(ranker: Ranker, store: VectorStore, among: Array | None = None) -> list[int]:
    """The positions of the passages that have no vector."""
    among = np.arange(len(ranker)) if among is None else among
    return [position for found in _lookups(ranker, among, store) for position, record in found if not record]


def embed_passages(
    index: NotesIndex, ranker: Ranker, positions: list[int], store: VectorStore, embed: Embed
) -> Iterator[int]:
    """Yields how many of them are done, each time that some are stored."""
    for start in range(0, len(positions), _BATCH):
        batch = positions[start : start + _BATCH]
        # Another process, or a copy of the passage, may have come first.
        wanted = {bytes(ranker.keys[position]): position for position in batch}
        for key in store.get(list(wanted)):
            del wanted[key]
        found = index.passages(ranker, list(wanted.values()))
        texts = {key: passage.in_context for key, passage in zip(wanted, found, strict=True) if passage}
        store.put(dict(zip(texts, map(packed, embed(list(texts.values()))), strict=True)))
        yield start + len(batch)


class VectorMatrix:
    """The vector of each passage of one ranker. It is saved beside the index, so a later process only reads it.

    The file is in the order of the ranker's saved counts, and so outlasts an edit as they do.
    """

    def __init__(self, folder: Path | None, ranker: Ranker, store: VectorStore) -> None:
        self.ranker = ranker
        self._folder, self._store = folder, store
        self._name = f"vectors-{VERSION}-{ranker.saved.name}"
        self._seen: tuple[int, int] | None = None
        self.records = self._load()
        """None until nearly every passage has a vector."""
        self.missing = np.arange(len(ranker)) if self.records is None else _gaps(self.records)
        self._file_has_gaps = bool(np.isin(self.missing, ranker.saved_positions).any())

    @property
    def is_complete(self) -> bool:
        return not len(self.missing)

    def catch_up(self) -> None:
        """Take in the vectors that were stored since the last call."""
        if self.is_complete or (stamp := self._store.stamp()) == self._seen:
            return
        is_new = self.records is None
        # A sample soon shows that far too few are there, as is so for hours after the first search of a large folder.
        sample = self.missing[:: len(self.missing) // _SAMPLE + 1]
        if is_new and len(unembedded(self.ranker, self._store, sample)) > 3 * _MOST_MISSING * len(sample):
            self._seen = stamp
            return
        # Memory is taken only as rows are written.
        records = np.zeros(len(self.ranker.keys), RECORD) if self.records is None else self.records
        rows, absent = records.view(np.uint8).reshape(len(records), -1), 0
        # Vectors are made from the front, so a look from the back soon knows that too few are there.
        for found in _lookups(self.ranker, self.missing[::-1], self._store):
            present = {position: record for position, record in found if record}
            rows[list(present)] = np.frombuffer(b"".join(present.values()), np.uint8).reshape(-1, RECORD.itemsize)
            absent += len(found) - len(present)
            if absent > _MOST_MISSING * len(records):
                self.records, self.missing = None, np.arange(len(records))
                break
        else:
            self.records, self.missing = records, _gaps(records)
            if is_new or (self.is_complete and self._file_has_gaps):
                self._save(records)
        self._seen = stamp

    def _load(self) -> Array | None:
        """Read and not mapped, since Windows could then neither replace nor remove it."""
        positions = self.ranker.saved_positions
        for path in self._folder.glob(f"{self._name}-*") if self._folder else ():
            with suppress(OSError):
                saved = np.fromfile(path, _ROW)
                if len(saved) == len(positions) and path.name == self._file_name(saved):
                    # What is gone lands in a spare last row.
                    records = np.zeros(len(self.ranker) + 1, _ROW)
                    records[positions] = saved
                    return records[:-1].view(RECORD)
            logger.info("%s is damaged, and is made again", path)
        return None

    def _save(self, records: Array) -> None:
        """Only spares the next process the work."""
        if self._folder is None:
            return
        saved = records.view(_ROW)[positions := self.ranker.saved_positions]
        saved.view(RECORD)["scale"][positions == GONE] = 0
        target = self._folder / self._file_name(saved)
        with suppress(OSError), tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            saved.tofile(Path(scratch, "vectors"))
            Path(scratch, "vectors").replace(target)
            for outdated in set(self._folder.glob("vectors-*")) - {target}:
                outdated.unlink()

    def _file_name(self, records: Array) -> str:
        return f"{self._name}-{zlib.crc32(records.view(np.uint8).data):08x}"


def _gaps(records: Array) -> Array:
    return np.flatnonzero(records["scale"] == 0)


def _lookups(ranker: Ranker, positions: Array, store: VectorStore) -> Iterator[list[tuple[int, bytes | None]]]:
    for start in range(0, len(positions), _LOOKUP):
        some = positions[start : start + _LOOKUP]
        keys = ranker.keys[some].tolist()
        found = store.get(keys)
        yield [(position, found.get(key)) for position, key in zip(some.tolist(), keys, strict=True)]


class BackgroundEmbedder:
    """Makes embeddings while a server has nothing better to do."""

    def __init__(self, embedder: Loader[MiniLm], store: VectorStore, closing: threading.Event) -> None:
        self.problem: str | None = None
        """Why the last attempt stopped short."""
        self._embedder, self._store, self._closing = embedder, store, closing
        self._lock = threading.Lock()
        self._wanted: _Work | None = None
        self._rests_until = 0.0

    def follow(self, index: NotesIndex, matrix: VectorMatrix) -> bool:
        """Embed what this matrix lacks, in place of any earlier one. Returns whether that is under way."""
        with self._lock:
            if self._wanted is None:
                if time.monotonic() < self._rests_until or self._embedder.is_unavailable:
                    return False
                # A daemon, since the process must be free to end.
                threading.Thread(target=self._run, name="embedding", daemon=True).start()
            if self._wanted is None or self._wanted[1] is not matrix.ranker:
                self._wanted = (index, matrix.ranker, matrix.missing)
            return True

    def _run(self) -> None:
        if sys.platform == "linux":
            # Only there is it a property of the thread, and not of the process.
            with suppress(OSError):
                os.nice(_NICENESS)
        give_way()
        done, problem = None, None
        while True:
            with self._lock:
                if self._wanted is None or self._wanted is done:
                    self._wanted, self.problem = None, problem
                    self._rests_until = time.monotonic() + _RETRY_SECONDS if problem else 0
                    return
                done = self._wanted
            problem = self._attempt(done)

    def _attempt(self, wanted: _Work) -> str | None:
        try:
            self._embed(wanted)
        except Abandoned:
            pass
        except StoreError as error:
            return str(error)
        except OSError as error:
            return f"The index cannot be written ({error.strerror}). Set RESEARCH_HOME to a writable folder with room."
        except Exception:
            logger.info("Embedding failed", exc_info=True)
            return "Making the embeddings failed. To see why, run: research index DIR"
        return None

    def _embed(self, wanted: _Work) -> None:
        if (model := self._embedder.wait(logger.info)) is None:
            return
        index, ranker, missing = wanted

        def pause(seconds: float) -> None:
            if self._closing.wait(seconds) or self._wanted is not wanted:
                raise Abandoned

        def embed(text: str) -> Array:
            pause(0)
            while models_are_wanted():
                pause(_PAUSE_SECONDS)
            return model.embed(text)

        def embed_all() -> None:
            positions = unembedded(ranker, self._store, missing)
            for _ in embed_passages(index, ranker, positions, self._store, lambda texts: list(map(embed, texts))):
                pause(0)

        if index.folder is None:
            embed_all()
            return
        # Each window of an editor starts a server. One of them does the work, and another takes over if it ends.
        turn = FileLock(index.folder / "embedding.lock")
        while not turn.is_locked:
            with suppress(Timeout):
                turn.acquire(timeout=_PAUSE_SECONDS)
            if not turn.is_locked:
                pause(5 * _PAUSE_SECONDS)
        try:
            embed_all()
        finally:
            turn.release()
