"""Ranks passages by their words, for `search_docs` and for what a run has read.

A passage scores for three things: its own words and headings, how much its whole document is about the query, and
whether the query names that document, as "Brack's 2019 accounts" names BRACK_2019.pdf.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from footnoted_tools.ranking.bm25 import GONE, Bm25, Integers, Postings
from footnoted_tools.text import properties
from footnoted_tools.text.dates import MONTHS, years
from footnoted_tools.text.names import identifiers, names
from footnoted_tools.text.words import camel_case_terms, key_terms, short_thai_words, terms, words

_DOCUMENT_WEIGHT = 0.4
_NAME_WEIGHT = 0.3
# A name that scores less is shared by many documents, and says little about which is meant.
_TELLING_NAME = 1.5
# A word goes on counting in a document long after it has in a passage.
_DOCUMENT_SATURATION = 4.0
_SHORTEST_RESPELT = 5
_ALIKE = 0.82
_MOST_ALIKE = 20
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d]{2})(?=\d)|(?<=\d{4})(?=[^\W\d])|[/_.]")


def name_terms(title: str, file_name: str | None = None, publisher: str | None = None, text: str = "") -> list[str]:
    """What a document is called, with the aliases and tags in its `text`.

    People run words together in a file's name, as in SalesReport2019Q4.
    """
    others, stem = properties.other_names(text), re.sub(r"\.\w*$", "", file_name or "")
    apart = _WORD_BREAK.sub(" ", f"{title} {stem} {others}")
    return list(dict.fromkeys(terms(f"{title} {publisher or ''} {others} {apart}")))


def shared_terms(name: Sequence[str], text: str) -> list[str]:
    """What every passage of a document is found by: the terms of its name, and of its short properties."""
    return list(dict.fromkeys([*name, *terms(properties.labels(text))]))


def date_terms(published: str | None) -> list[str]:
    """As a question would write it."""
    year, month, day = [*map(int, re.findall(r"\d+", (published or "")[:10])), 0, 0, 0][:3]
    return terms(" ".join(str(part) for part in (year, 0 < month <= 12 and MONTHS[month - 1], day) if part))


def passage_terms(name: Sequence[str], section: str, text: str, header: str = "", origin: str = "") -> list[str]:
    """What a passage is found by. Its document and its headings name what its sentences leave out."""
    headings, own = list(dict.fromkeys(terms_in(origin, section))), terms_in(origin, text)
    return [*name, *headings, *headings, *dict.fromkeys(terms(header)), *own, *short_thai_words(text)]


def terms_in(origin: str, text: str) -> list[str]:
    """In code, "retry delay" finds `retryDelay`. In prose, "phone" should not find iPhone."""
    return terms(text) + camel_case_terms(text) if origin in ("code", "notebook") else terms(text)


def search_terms(query: str) -> list[str]:
    """With the year of "FY2019" as well, which the sources may write alone."""
    return list(dict.fromkeys([*key_terms(query), *years(query)]))


@dataclass(frozen=True)
class WordCounts:
    """The terms of some documents."""

    names: Postings
    passages: Postings
    sizes: Integers
    """How many passages each document has."""


class WordRanker:
    def __init__(self, parts: Sequence[tuple[WordCounts, Integers]]) -> None:
        """Each part has the position of each of its documents, or `GONE`."""
        sizes = np.zeros(sum(int((positions != GONE).sum()) for _, positions in parts), np.int64)
        for counts, positions in parts:
            sizes[positions[positions != GONE]] = counts.sizes[positions != GONE]
        self.first_passages = np.cumsum(sizes) - sizes
        """For each document, the position of its first passage."""
        self.document_of = np.repeat(np.arange(len(sizes)), sizes)
        """For each passage, the position of its document."""
        self.positions: list[Integers] = []
        """For each part, the position of each of its passages."""
        by_passage, by_document = [], []
        for counts, positions in parts:
            documents = np.repeat(positions, counts.sizes)
            numbers = np.arange(len(documents)) - np.repeat(np.cumsum(counts.sizes) - counts.sizes, counts.sizes)
            own, kept = np.full(len(documents), GONE), documents != GONE
            own[kept] = self.first_passages[documents[kept]] + numbers[kept]
            self.positions.append(own)
            by_passage.append((counts.passages, own))
            by_document.append((counts.passages, documents))
        self.passages = Bm25(by_passage, len(self.document_of))
        self.documents = Bm25(by_document, len(sizes), _DOCUMENT_SATURATION)
        self.names = Bm25([(counts.names, positions) for counts, positions in parts], len(sizes))

    @classmethod
    def build(cls, names: Sequence[Sequence[str]], passages: Sequence[Sequence[str]]) -> "WordRanker":
        """For each document, the terms of its name, and for each of its passages, the terms joined by spaces."""
        sizes = np.array([len(own) for own in passages], np.int64)
        counts = WordCounts(Postings.of(names), Postings.of(map(str.split, chain.from_iterable(passages))), sizes)
        return cls([(counts, np.arange(len(passages)))])

    def scores(self, query: str, rarity: Callable[[str], float] | None = None) -> NDArray[np.float32]:
        """For each passage, from 0 to 1. It is 0 for one that shares no word with the query.

        Among a few search results the topic's own words look common, so their `rarity` can be given.
        """
        asked = self.terms_of(query)
        own = self.passages.scores_by(asked, rarity) if rarity else self.passages.scores(asked)
        if own is None:
            return np.zeros(len(self.document_of), np.float32)
        of_document = _DOCUMENT_WEIGHT * _shares(self.documents, asked) + _NAME_WEIGHT * self.named(query)
        total = np.where(own > 0, own / own.max() + of_document[self.document_of], 0)
        return np.asarray(total / total.max(), np.float32)

    def named(self, query: str) -> NDArray[np.float32]:
        """For each document, from 0 to 1: how well the query's names and numbers fit its name."""
        named = [*names(query), *re.findall(r"\b\d\w*", query), *years(query)]
        return _shares(self.names, [*dict.fromkeys(terms(" ".join(named))), *self._in_file_names(query)], _TELLING_NAME)

    def terms_of(self, query: str) -> list[str]:
        exact = identifiers(query)
        asked = [term if term in exact else self.respelt(term) for term in search_terms(query)]
        return list(dict.fromkeys([*asked, *self._in_file_names(query)]))

    def _in_file_names(self, query: str) -> list[str]:
        """ "Best Buy" may be BESTBUY there, and "JPM" JPMORGAN."""
        pairs = [(one, other.removesuffix("'s")) for one, other in pairwise(words(query))]
        # Where names hold both words apart, as with "file system", the joined word is another thing's name.
        unknown = ["".join(pair) for pair in pairs if not all(map(self.names.holding, terms(" ".join(pair))))]
        joined = terms(" ".join(filter(str.isalpha, unknown)))
        short = [word.lower() for word in re.findall(r"\b[A-Z]{3,}\b", query) if not self.names.holding(word.lower())]
        longer = [*filter(self.names.holding, {term for word in short for term in self.names.starting_with(word)})]
        return [term for term in joined if self.names.holding(term)] + longer[:1] * (len(longer) == 1)

    def respelt(self, term: str) -> str:
        """A word that no passage holds is taken for a slip, if one that they do hold is nearly the same."""
        if len(term) < _SHORTEST_RESPELT or not (term.isascii() and term.isalpha()) or self.passages.holding(term):
            return term
        alike = [one for one in self.passages.starting_with(term[0]) if abs(len(one) - len(term)) < 2]
        held = filter(self.passages.holding, get_close_matches(term, alike, n=len(alike) + 1, cutoff=_ALIKE))
        return max(islice(held, _MOST_ALIKE), key=self.passages.holding, default=term)


def _shares(index: Bm25, asked: Iterable[str], least: float = 0) -> NDArray[np.float32]:
    scores = index.scores([*asked])
    return np.zeros(len(index), np.float32) if scores is None else scores / max(float(scores.max()), least)
