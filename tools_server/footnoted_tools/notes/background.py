"""Makes embeddings while a server has nothing better to do."""

import logging
import os
import sys
import threading
import time
from contextlib import suppress

from filelock import FileLock, Timeout

from footnoted_tools.errors import StoreError
from footnoted_tools.local_models.loading import Loader
from footnoted_tools.local_models.minilm import MiniLm
from footnoted_tools.local_models.runtime import Array, give_way, models_are_wanted
from footnoted_tools.notes.embeddings import embed_passages, unembedded
from footnoted_tools.notes.index import Abandoned, NotesIndex, Ranker
from footnoted_tools.notes.vector_store import VectorStore

_PAUSE_SECONDS = 0.1
_RETRY_SECONDS = 60
_NICENESS = 10
logger = logging.getLogger(__name__)


class BackgroundEmbedder:
    def __init__(self, embedder: Loader[MiniLm], store: VectorStore, closing: threading.Event) -> None:
        self.problem: str | None = None
        """Why the last attempt stopped short."""
        self._embedder, self._store, self._closing = embedder, store, closing
        self._lock = threading.Lock()
        self._wanted: tuple[NotesIndex, Ranker] | None = None
        self._rests_until = 0.0

    def follow(self, index: NotesIndex, ranker: Ranker) -> bool:
        """Embed what this ranker lacks, in place of any earlier one. Returns whether that is under way."""
        with self._lock:
            if self._wanted is None:
                if time.monotonic() < self._rests_until or self._embedder.is_unavailable:
                    return False
                # A daemon, since the process must be free to end.
                threading.Thread(target=self._run, name="embedding", daemon=True).start()
            if self._wanted is None or self._wanted[1] is not ranker:
                self._wanted = (index, ranker)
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

    def _attempt(self, wanted: tuple[NotesIndex, Ranker]) -> str | None:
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

    def _embed(self, wanted: tuple[NotesIndex, Ranker]) -> None:
        if (model := self._embedder.wait(logger.info)) is None:
            return
        index, ranker = wanted

        def pause(seconds: float) -> None:
            if self._closing.wait(seconds) or self._wanted is not wanted:
                raise Abandoned

        def embed(text: str) -> Array:
            pause(0)
            while models_are_wanted():
                pause(_PAUSE_SECONDS)
            return model.embed(text)

        def embed_all() -> None:
            positions = unembedded(ranker, self._store)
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
