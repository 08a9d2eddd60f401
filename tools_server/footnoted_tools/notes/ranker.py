"""Ranks an index's passages by the counts of their terms.

The counts of all the notes are saved now and then. Only those of the notes that came since are made anew.
"""

import logging
import secrets
import sqlite3
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from footnoted_tools.local_models.runtime import Array
from footnoted_tools.notes.rows import KEY_BYTES
from footnoted_tools.ranking.bm25 import GONE, Postings, TermCounter
from footnoted_tools.ranking.by_words import WordCounts, WordRanker

TermsRow = tuple[int, str, str, bytes]
"""A note's id, the terms of its name, those of each passage on a line, and the passages' keys."""
# Each new process counts the changed notes again, and that must stay a small part of its start.
_MOST_CHANGED = 0.02
_FILE = "counts.npz"
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Counts:
    name: str
    """Its database's, and then one of its own."""
    notes: Array
    """Their ids."""
    keys: Array
    words: WordCounts

    @classmethod
    def load(cls, folder: Path) -> "Counts | None":
        """Read and not mapped, since Windows could then neither replace nor remove it. The zip has checksums."""
        try:
            with (folder / _FILE).open("rb") as file, np.load(file) as arrays:
                names, passages = Postings.from_arrays(arrays, "name_"), Postings.from_arrays(arrays, "passage_")
                words = WordCounts(names, passages, arrays["sizes"])
                return cls(str(arrays["name"]), arrays["notes"], arrays["keys"], words)
        except FileNotFoundError:
            return None
        except Exception:
            logger.info("%s is damaged, and is made again", folder / _FILE, exc_info=True)
            return None

    def save(self, folder: Path) -> None:
        """It only spares the next process the work."""
        arrays = {"name": np.array(self.name), "notes": self.notes, "keys": self.keys, "sizes": self.words.sizes}
        arrays |= self.words.names.as_arrays("name_") | self.words.passages.as_arrays("passage_")
        with suppress(OSError), tempfile.TemporaryDirectory(dir=folder) as scratch:
            np.savez(Path(scratch, _FILE), allow_pickle=False, **arrays)
            Path(scratch, _FILE).replace(folder / _FILE)

    def is_outdated(self, database: str, notes: Array) -> bool:
        """Whether too many notes have come or gone since."""
        kept = int(np.isin(self.notes, notes).sum())
        return not self.name.startswith(database) or len(notes) + len(self.notes) - 2 * kept > _MOST_CHANGED * kept


class Tally:
    """Counts in the making."""

    def __init__(self, database: str) -> None:
        self.database = database
        self.notes: list[int] = []
        self._keys: list[bytes] = []
        self._names, self._passages = TermCounter(), TermCounter()

    def add(self, rows: Sequence[TermsRow]) -> None:
        self.notes += [id for id, _, _, _ in rows]
        self._keys += [keys for _, _, _, keys in rows]
        self._names.add(name.split() for _, name, _, _ in rows)
        self._passages.add(line.split() for _, _, terms, keys in rows if keys for line in terms.split("\n"))

    def counts(self) -> Counts:
        sizes = np.array([len(keys) // KEY_BYTES for keys in self._keys], np.int64)
        words = WordCounts(self._names.postings(), self._passages.postings(), sizes)
        if sizes.sum() != len(words.passages.lengths):
            raise sqlite3.DatabaseError("the stored terms are damaged")
        keys = np.frombuffer(b"".join(self._keys), f"V{KEY_BYTES}")
        return Counts(f"{self.database}-{secrets.token_hex(4)}", np.array(self.notes, np.int64), keys, words)


class Ranker:
    def __init__(self, saved: Counts, newer: Counts, notes: Array) -> None:
        """`notes` has the ids of all that there are, in the order that breaks ties."""
        parts = (saved, newer)
        with_passages = np.concatenate([part.notes[part.words.sizes > 0] for part in parts])
        self._notes = notes[np.isin(notes, with_passages)]
        position_of = np.full(max(notes.max(initial=0), saved.notes.max(initial=0)) + 1, GONE)
        position_of[self._notes] = np.arange(len(self._notes))
        self.words = WordRanker([(part.words, position_of[part.notes]) for part in parts])
        self.saved = saved
        self.saved_positions = self.words.positions[0]
        """The position of each of the passages of `saved`, or `GONE`."""
        self.keys = np.empty(len(self.words.document_of), saved.keys.dtype)
        """For each position, the hash of what the embedder reads."""
        for part, positions in zip(parts, self.words.positions, strict=True):
            self.keys[positions[positions != GONE]] = part.keys[positions != GONE]

    def __len__(self) -> int:
        return len(self.keys)

    def passage_id(self, position: int) -> tuple[int, int]:
        """Its note's id, and its number in that note."""
        document = self.words.document_of[position]
        return int(self._notes[document]), int(position - self.words.first_passages[document])
