"""Puts BM25, the embeddings and the reranker together in one order. docs/figures.md measures it."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from footnoted_tools.local_models.runtime import Array
from footnoted_tools.text.languages import FUNCTION_WORD_SHARE, language_of, looks_foreign
from footnoted_tools.text.names import identifiers
from footnoted_tools.text.stopwords import english_share
from footnoted_tools.text.words import words

# The reranker takes nine tenths of a search's time, and on SciFact it gained no more from reading 10 or 20.
SHORT_LIST = 6
# Tuned on half of SciFact's training queries, where the reranker's own order was no better than this blend. The
# weighted sum beat rank fusion on the other half too.
_EMBEDDING_WEIGHT = 0.6
_RERANKER_WEIGHT = 0.5
_LOG_ODDS_RANGE = 11
# There is always a nearest passage. One that shares no word with the query must be at least this near.
# 92% of SciFact's tuning queries are this near to a relevant passage, and 6 of 100 unrelated questions to any.
_LEAST_SIMILARITY = 0.35


def weighted_sum(lexical: Array, similarity: Array | None) -> Array:
    """From 0 to 1 for each passage; 0 is no match. A cosine is not stretched, so that a weak best match stays weak."""
    share = lexical / max(float(lexical.max()), 1e-9)
    if similarity is None:
        return share
    blended = (1 - _EMBEDDING_WEIGHT) * share + _EMBEDDING_WEIGHT * np.maximum(similarity, 0)
    return np.where((lexical > 0) | (similarity >= _LEAST_SIMILARITY), blended, 0)


def reranked(scores: Mapping[int, float], log_odds: Mapping[int, float]) -> dict[int, float]:
    """Best first. A passage that the reranker did not read gets its lowest mark, and so stays below those it did."""

    def blended(position: int) -> float:
        mark = (log_odds.get(position, -_LOG_ODDS_RANGE) / _LOG_ODDS_RANGE + 1) / 2
        return (1 - _RERANKER_WEIGHT) * scores[position] + _RERANKER_WEIGHT * min(max(mark, 0), 1)

    return {position: blended(position) for position in sorted(scores, key=blended, reverse=True)}


def holding_places(scores: Mapping[int, float], lexical: Sequence[int], held: Collection[int]) -> dict[int, float]:
    """Lifts each held passage that fell to its place in the lexical order. Scores stay with the places."""
    waiting, order = list(scores), []
    for place in range(len(scores)):
        is_due = place < len(lexical) and lexical[place] in held and lexical[place] in waiting
        order.append(waiting.pop(waiting.index(lexical[place]) if is_due else 0))
    return dict(zip(order, scores.values(), strict=True))


def is_for_the_models(query: str) -> bool:
    """It is in English, and is more than identifiers, which the embedder and the reranker cut into pieces."""
    found = words(query)
    if all(map(identifiers, query.split())) or looks_foreign(query):
        return False
    return english_share(found) >= FUNCTION_WORD_SHARE or language_of(query) == "en"
