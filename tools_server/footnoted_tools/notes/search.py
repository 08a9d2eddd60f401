"""Ranks an index's passages with whichever rankers can serve without a wait."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from footnoted_tools.errors import StoreError
from footnoted_tools.local_models.cache import ModelUnavailable
from footnoted_tools.local_models.loading import Loader, Progress
from footnoted_tools.local_models.minilm import MiniLm
from footnoted_tools.local_models.runtime import THREADS, Array
from footnoted_tools.notes.embeddings import BackgroundEmbedder, VectorMatrix, embed_passages, unembedded
from footnoted_tools.notes.index import NotesIndex, StoredPassage
from footnoted_tools.notes.ranker import Ranker
from footnoted_tools.notes.vector_store import VectorStore, similarities
from footnoted_tools.ranking import hybrid
from footnoted_tools.ranking.bm25 import best
from footnoted_tools.ranking.hybrid import is_for_the_models
from footnoted_tools.ranking.reranker import Reranker
from footnoted_tools.text.languages import looks_foreign
from footnoted_tools.text.names import identifiers
from footnoted_tools.text.places import is_quoted
from footnoted_tools.text.words import words

_EMBEDDED_ON_THE_SPOT = 12
_SAMPLE_CHARS = 400


@dataclass(frozen=True)
class SearchModels:
    embedder: Loader[MiniLm]
    reranker: Loader[Reranker]


@dataclass
class Ranking:
    hits: list[tuple[StoredPassage, float]] = field(default_factory=list)
    rankers: list[str] = field(default_factory=lambda: ["bm25"])
    limitations: list[str] = field(default_factory=list)
    is_embedding: bool = False


class Searcher:
    def __init__(self, models: SearchModels, home: Path, closing: threading.Event, *, in_background: bool) -> None:
        self._models = models
        self._store = VectorStore(home)
        self._background = BackgroundEmbedder(models.embedder, self._store, closing) if in_background else None
        self._matrix: VectorMatrix | None = None
        self._vector = lru_cache(maxsize=256)(lambda model, text: model.embed(text))

    def search(self, index: NotesIndex, ranker: Ranker, query: str, count: int, *, rerank: bool) -> Ranking:
        ranking, depth = Ranking(), max(count, hybrid.SHORT_LIST)
        if not len(ranker):
            return ranking
        passages: dict[int, StoredPassage | None] = {}

        def read(positions: Sequence[int]) -> dict[int, StoredPassage]:
            new = [position for position in positions if position not in passages]
            passages.update(zip(new, index.passages(ranker, new) if new else [], strict=True))
            return {position: passage for position in positions if (passage := passages[position])}

        lexical = ranker.words.scores(query)
        by_words = read(best(lexical, depth))
        scores = {position: float(lexical[position]) for position in by_words}
        records = self._records(index, ranker, ranking) if self._models.embedder.enabled else None
        rerank = rerank and self._models.reranker.enabled
        if (records is not None or rerank) and is_for_the_models(query):
            held = _unreadable(ranker, query, by_words)
            # If they fill every place that is asked for, the models have nothing to decide.
            if len(by_words) < count or not held.issuperset(list(by_words)[:count]):
                similarity = None if records is None else self._similarity(records, query, lexical, read, ranking)
                fused = hybrid.weighted_sum(lexical, similarity)
                listed = read([*best(fused, depth), *by_words])
                blended = {position: float(fused[position]) for position in listed}
                blended = dict(sorted(blended.items(), key=lambda item: -item[1]))
                if rerank and blended:
                    blended = self._reranked(query, blended, listed, ranking)
                if ranking.rankers != ["bm25"]:
                    scores = hybrid.holding_places(blended, list(by_words), held)
        ranking.hits = [(passage, scores[position]) for position, passage in read(list(scores)[:count]).items()]
        if any(_is_quoted(passage) for passage, _ in ranking.hits):
            listed = read(list(scores))
            kept = [at for at, passage in listed.items() if not _is_repeated(passage, listed.values())]
            ranking.hits = [(listed[position], scores[position]) for position in kept[:count]]
        return ranking

    def embed_all(self, index: NotesIndex, ranker: Ranker, progress: Progress, done: Callable[[int, int], None]) -> int:
        """Returns how many passages had no vector."""
        if positions := unembedded(ranker, self._store):
            if (model := self._models.embedder.wait(progress)) is None:
                raise ModelUnavailable(
                    f"The notes can be searched by their words only. {self._models.embedder.problem}"
                )
            with ThreadPoolExecutor(THREADS) as threads:
                for count in embed_passages(
                    index, ranker, positions, self._store, lambda texts: list(threads.map(model.embed, texts))
                ):
                    done(count, len(positions))
        self._current_matrix(index, ranker)
        return len(positions)

    def _current_matrix(self, index: NotesIndex, ranker: Ranker) -> VectorMatrix:
        if self._matrix is None or self._matrix.ranker is not ranker:
            self._matrix = VectorMatrix(index.folder, ranker, self._store)
        self._matrix.catch_up()
        return self._matrix

    def _records(self, index: NotesIndex, ranker: Ranker, ranking: Ranking) -> Array | None:
        try:
            matrix = self._current_matrix(index, ranker)
        except StoreError as error:
            ranking.limitations.append(_without("embeddings", str(error)))
            return None
        if self._background and not matrix.is_complete:
            ranking.is_embedding = self._background.follow(index, matrix)
            problem = self._background.problem or self._models.embedder.problem
            if problem and not ranking.is_embedding:
                ranking.limitations.append(f"No embeddings are being made. {problem}")
                # So that a machine that is online again, or has been given the model, recovers.
                self._models.embedder.at_hand()
        return matrix.records

    def _similarity(
        self,
        records: Array,
        query: str,
        lexical: Array,
        read: Callable[[Sequence[int]], dict[int, StoredPassage]],
        ranking: Ranking,
    ) -> Array | None:
        if (model := self._models.embedder.at_hand()) is None:
            ranking.limitations.append(_without("embeddings", self._models.embedder.problem))
            return None
        ranking.rankers.append("embeddings")
        asked = self._vector(model, query)
        similarity = similarities(records, asked)
        # A note that was edited a moment ago is the likeliest to be looked for, and must not lose for want of a vector.
        matching = best(lexical, 200)
        lacking = [position for position in matching if np.isnan(similarity[position])]
        for position, passage in read(lacking[:_EMBEDDED_ON_THE_SPOT]).items():
            similarity[position] = self._vector(model, passage.in_context) @ asked
        if len(lacking) > _EMBEDDED_ON_THE_SPOT:
            similarity[lacking[_EMBEDDED_ON_THE_SPOT:]] = np.nanmean(similarity[matching])
        return np.nan_to_num(similarity)

    def _reranked(
        self, query: str, scores: dict[int, float], passages: dict[int, StoredPassage], ranking: Ranking
    ) -> dict[int, float]:
        if (reranker := self._models.reranker.at_hand()) is None:
            ranking.limitations.append(_without("the reranker", self._models.reranker.problem))
            return scores
        ranking.rankers.append("reranker")
        short = list(scores)[: hybrid.SHORT_LIST]
        log_odds = reranker.scores([(query, passages[position].in_context) for position in short])
        return hybrid.reranked(scores, dict(zip(short, log_odds, strict=True)))


def _is_quoted(passage: StoredPassage) -> bool:
    return is_quoted(passage.note.about["origin"], passage.section)


def _is_repeated(passage: StoredPassage, others: Iterable[StoredPassage]) -> bool:
    """Whether a reply quotes it from a message that was found too, in a file of its own."""
    if not _is_quoted(passage):
        return False

    def said(one: StoredPassage, margin: int) -> str:
        return " ".join(words(one.note.text[max(0, one.start - margin) : one.end + margin]))

    own, originals = said(passage, 0), (one for one in others if not _is_quoted(one))
    return any(one.note.about["origin"] == "mail" and own in said(one, len(own)) for one in originals)


def _unreadable(ranker: Ranker, query: str, passages: dict[int, StoredPassage]) -> set[int]:
    """The passages that hold an identifier of the query, or are in another language."""
    exact = ranker.words.passages.scores(identifiers(query))
    return {
        position
        for position, passage in passages.items()
        if (exact is not None and exact[position] > 0)
        or looks_foreign(passage.note.text[passage.start : min(passage.end, passage.start + _SAMPLE_CHARS)])
    }


def _without(ranker: str, problem: str | None) -> str:
    return f"The notes were ranked without {ranker}. {problem or 'The model is being fetched, once; ask again soon.'}"
