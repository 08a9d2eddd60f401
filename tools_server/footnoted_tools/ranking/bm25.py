"""Lucene's BM25 over lists of terms.

Counts are kept, and scored when they are asked for. bm25s keeps scores, so that one new document would change them all.
"""

import math
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]
GONE = -1
"""The position of a row that no longer counts."""
_LENGTH_WEIGHT = 0.7
_CHUNK_ROWS = 4000
_ARRAYS = ("offsets", "rows", "counts", "lengths")


def idf(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def best(scores: NDArray[Any], count: int) -> list[int]:
    """The positions of the highest scores above zero. Ties keep their order."""
    kept = np.flatnonzero(scores > 0)
    if len(kept) > count > 0:
        kept = kept[scores[kept] >= np.partition(scores[kept], -count)[-count]]
    return [int(position) for position in kept[np.argsort(-scores[kept], kind="stable")[:count]]]


@dataclass(frozen=True)
class Postings:
    """For each term, the rows that hold it and how often. A row is one list of terms."""

    terms: list[str]
    """Sorted."""
    offsets: Integers
    """Where each term's part of `rows` and `counts` starts."""
    rows: Integers
    counts: Integers
    lengths: Integers
    """Of each row."""

    @classmethod
    def of(cls, rows: Iterable[Sequence[str]]) -> "Postings":
        counter = TermCounter()
        counter.add(rows)
        return counter.postings()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> "Postings":
        terms = arrays[f"{prefix}terms"].tobytes().decode().split()
        return cls(terms, *(arrays[prefix + name] for name in _ARRAYS))

    def as_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        terms = np.frombuffer(" ".join(self.terms).encode(), np.uint8)
        return {f"{prefix}terms": terms} | {prefix + name: getattr(self, name) for name in _ARRAYS}

    def holding(self, term: str) -> slice:
        at = bisect_left(self.terms, term)
        return slice(*self.offsets[at : at + 2]) if term and self.terms[at : at + 1] == [term] else slice(0)

    def starting_with(self, prefix: str) -> Iterator[str]:
        return takewhile(
            lambda term: term.startswith(prefix), islice(self.terms, bisect_left(self.terms, prefix), None)
        )


class TermCounter:
    """Counts rows as they come, a few thousand at a time. All at once would take several times the memory."""

    def __init__(self) -> None:
        self._numbers = defaultdict[str, int](count().__next__)
        self._lengths = array("i")
        self._chunks: list[tuple[Integers, Integers, Integers, Integers]] = []
        """The numbers of its terms, how many of its rows hold each, those rows, and how often."""

    def add(self, rows: Iterable[Sequence[str]]) -> None:
        def measured(row: Sequence[str]) -> Sequence[str]:
            self._lengths.append(len(row))
            return row

        remaining = map(measured, rows)
        while True:
            first, terms = len(self._lengths), chain.from_iterable(islice(remaining, _CHUNK_ROWS))
            # The term in the upper half and the row in the lower, so that one sort orders both.
            pairs = np.fromiter(map(self._numbers.__getitem__, terms), np.int64) << 32
            if first == len(self._lengths):
                return
            pairs |= np.repeat(np.arange(first, len(self._lengths)), self._lengths[first:])
            pairs.sort()
            distinct, counts = _runs(pairs)
            small = np.min_scalar_type(counts.max(initial=0))
            self._chunks.append((*_runs(distinct >> 32), distinct.astype(np.int32), counts.astype(small)))

    def postings(self) -> Postings:
        terms, holding = sorted(self._numbers), np.zeros(len(self._numbers), np.int64)
        for numbers, sizes, _, _ in self._chunks:
            holding[numbers] += sizes
        order = np.array([self._numbers[term] for term in terms], np.int64)
        offsets, free = np.concatenate([[0], np.cumsum(holding[order])]), np.empty_like(holding)
        free[order] = offsets[:-1]
        all_rows = np.empty(offsets[-1], np.int32)
        all_counts = np.empty(offsets[-1], np.result_type(np.uint8, *{chunk[3].dtype for chunk in self._chunks}))
        for numbers, sizes, rows, counts in self._chunks:
            places = np.arange(len(rows)) + np.repeat(free[numbers] - (np.cumsum(sizes) - sizes), sizes)
            all_rows[places], all_counts[places] = rows, counts
            free[numbers] += sizes
        return Postings(terms, offsets, all_rows, all_counts, np.array(self._lengths))


class Bm25:
    def __init__(self, parts: Sequence[tuple[Postings, Integers]], size: int, saturation: float = 1.2) -> None:
        """Each part has the position of each of its rows' documents. Neighbouring rows may make up one document."""
        self._parts, self._size = parts, size
        self._holding: dict[str, int] = {}
        lengths = np.zeros(size)
        for postings, positions in parts:
            lengths += np.bincount(positions[kept := positions != GONE], postings.lengths[kept], size)
        lengths = np.maximum(lengths, 1)
        self._damping = saturation * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / (lengths.mean() if size else 1))

    @classmethod
    def build(cls, documents: Iterable[Sequence[str]]) -> "Bm25":
        postings = Postings.of(documents)
        return cls([(postings, np.arange(len(postings.lengths)))], len(postings.lengths))

    def __len__(self) -> int:
        return self._size

    def starting_with(self, prefix: str) -> set[str]:
        """Terms. Some may be held only by rows that are gone."""
        return {term for postings, _ in self._parts for term in postings.starting_with(prefix)}

    def top(self, query: Sequence[str], count: int) -> list[tuple[int, float]]:
        """The positions and scores of the best documents that share a term with the query. Ties keep their order."""
        scores = self.scores(query)
        return [] if scores is None else [(position, float(scores[position])) for position in best(scores, count)]

    def scores(self, query: Sequence[str]) -> NDArray[np.float32] | None:
        """For each document. None if none shares a term with the query."""
        total = np.zeros(self._size, np.float32)
        for term in query:
            positions, scores = self._scores_for(term)
            total[positions] += scores
        return total if total.any() else None

    def scores_by(self, query: Sequence[str], rarity: Callable[[str], float]) -> NDArray[np.float32] | None:
        """With each term's weight taken from a larger collection than this one."""
        total, is_known = np.zeros(self._size, np.float32), False
        for term in dict.fromkeys(query):
            positions, scores = self._scores_for(term)
            if len(positions):
                total[positions] += rarity(term) / idf(len(positions), self._size) * scores
                is_known = True
        return total if is_known else None

    def holding(self, term: str) -> int:
        """How many documents hold a term."""
        if (known := self._holding.get(term)) is not None:
            return known
        # Only terms that some row holds are remembered, so that queries cannot fill the memory.
        if any(postings.holding(term).stop for postings, _ in self._parts):
            return self._holding.setdefault(term, len(self._counts(term)[0]))
        return 0

    def _scores_for(self, term: str) -> tuple[Integers, NDArray[np.float32]]:
        positions, counts = self._counts(term)
        weight = np.float32(idf(len(positions), self._size))
        return positions, (weight * (counts / (self._damping[positions] + counts))).astype(np.float32)

    def _counts(self, term: str) -> tuple[Integers, Integers]:
        """The documents that hold it, and how often."""
        spans = [(postings, positions, postings.holding(term)) for postings, positions in self._parts]
        found = np.concatenate([positions.take(postings.rows[span]) for postings, positions, span in spans])
        counts = np.concatenate([postings.counts[span] for postings, _, span in spans])
        starts = _run_starts(found)
        if len(starts) < len(found):
            found, counts = found[starts], np.add.reduceat(counts, starts, dtype=np.int64)
        return found[kept := found != GONE], counts[kept]


def _runs(values: Integers) -> tuple[Integers, Integers]:
    """The value of each run of equal ones, and its length."""
    starts = _run_starts(values)
    return values[starts], np.diff(starts, append=len(values))


def _run_starts(values: Integers) -> Integers:
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[1:] != values[:-1]
    return np.flatnonzero(is_new)
