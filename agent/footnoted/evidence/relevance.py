"""How well a passage, and a statement in it, match a query."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from weakref import WeakKeyDictionary

from footnoted.evidence.gathered import Gathered
from footnoted.evidence.quality import quality_of
from footnoted.sources import Passage, Quote
from footnoted_tools.ranking.bm25 import idf
from footnoted_tools.ranking.by_words import search_terms, terms_in
from footnoted_tools.text.languages import language_of
from footnoted_tools.text.passages import Statement
from footnoted_tools.text.places import is_quoted
from footnoted_tools.text.ticks import UNTICKED, is_unticked, unticked_options
from footnoted_tools.text.words import terms

_LISTING = re.compile(
    r"\b(?:release (?:notes|history)|release \d|relnotes|releaselog|change ?log|what.s new in|table of contents|"
    r"(?:keyword|general|permuted|site) index|genindex|site ?map)",
    re.I,
)
_ABOUT_RELEASES = re.compile(
    r"\b(?:releas|version|chang|new\b|add|introduc|deprecat|remov|fixe[ds]|since|upgrad|v?\d+\.\d)", re.I
)
# In a long question these speak of the sources, and are not the words to find in them.
_OF_SOURCES = frozenset(
    terms("article report suggest indicate imply discuss mention describe claim publish source consistent compare")
)
_LONG_QUERY = 8
_GREETING = re.compile(r"(?:\S+\s){0,3}\S+[,，]")
# The original is the better source, and the reply is the later word.
_QUOTED_IN_REPLY = 0.4


@dataclass(frozen=True, eq=False)
class Candidate(Quote):
    """A quote that is worth ranking, with the words that it is ranked by."""

    terms: frozenset[str]
    pairs: frozenset[tuple[str, str]]
    context_terms: frozenset[str]
    """From the title, the headings, the lead-in and the sentence that it leans on."""
    quality: float

    # Each topic ranks its own, so two of one quote are not the same.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def holds(self, term: str) -> bool:
        return term in self.terms or term in self.context_terms

    def presence(self, term: str) -> float:
        if term in self.terms:
            return 1.0
        return 0.7 if term in self.context_terms else 0.5 if term in self.passage.terms else 0.0


_Described = tuple[Statement, frozenset[str], frozenset[tuple[str, str]], frozenset[str], float]
_described: WeakKeyDictionary[Passage, list[_Described]] = WeakKeyDictionary()


def candidates(passage: Passage) -> list[Candidate]:
    if passage not in _described:
        _described[passage] = list(_describe(passage))
    return [Candidate.of(passage, *described) for described in _described[passage]]


def unticked_candidates(passage: Passage) -> list[Candidate]:
    """What a form prints and does not say. These are never ranked as evidence."""
    if passage.source.text.find(UNTICKED, passage.blocks[0].start, passage.blocks[-1].end) < 0:
        return []
    return [Candidate.of(passage, *described) for described in _describe(passage, of_unticked=True)]


def _describe(passage: Passage, *, of_unticked: bool = False) -> Iterator[_Described]:
    if passage.source.is_question(passage.section):
        return
    text, origin = passage.source.text, passage.source.origin
    headings = frozenset(terms_in(origin, f"{passage.source.label}\n{passage.section}"))
    weight = _QUOTED_IN_REPLY if is_quoted(origin, passage.section) else 1.0
    unticked = [option for block in passage.blocks for option in unticked_options(text, block)]
    for statement in passage.source.statements(passage):
        if is_unticked(text, (statement.start, statement.end), unticked) != of_unticked:
            continue
        if origin == "mail" and _GREETING.fullmatch(text, statement.start, statement.end):
            continue
        if quality := quality_of(text[statement.start : statement.end], statement):
            own = terms_in(origin, text[statement.start : statement.end])
            context = headings.union(terms(f"{statement.lead_in}\n{text[statement.context_start : statement.start]}"))
            yield statement, frozenset(own), frozenset(pairwise(own)), context, weight * quality


@lru_cache(maxsize=4096)
def _is_listing(names: str) -> bool:
    return bool(_LISTING.search(names))


class Rarity:
    """How rare terms are, over all the notes and the pages that were read."""

    def __init__(self, gathered: Gathered) -> None:
        pages = [passage for source in gathered.sources if source.name is None for passage in source.passages]
        self._counts = Counter(gathered.notes_term_counts)
        for passage in pages:
            self._counts.update(passage.terms.keys())
        # Search results and small folders are all about the topic, which would make its own words look common.
        self._total = gathered.notes_passages + 3 * len(pages) + 30
        self._seen = {term for source in gathered.sources for passage in source.passages for term in passage.terms}

    def __contains__(self, term: object) -> bool:
        return term in self._seen or (isinstance(term, str) and self._counts[term] > 0)

    def weight(self, term: str) -> float:
        return idf(max(self._counts[term], 1), self._total)


class Query:
    def __init__(self, text: str, rarity: Rarity, made_from: str = "", respelt: Callable[[str], str] = str) -> None:
        """A query that was `made_from` a question has its language, which a few keywords do not show."""
        self.text, self.rarity, self._made_from = text, rarity, made_from
        spelt = [term if term in rarity else respelt(term) for term in search_terms(text)]
        self._weights = {term: rarity.weight(term) for term in spelt}
        for term in _OF_SOURCES.intersection(self._weights) if len(self._weights) > _LONG_QUERY else ():
            self._weights[term] /= 4
        known = {term: weight for term, weight in self._weights.items() if term in rarity}
        # Shares of what can be found, so that a word no source has does not flatten every score.
        self.shares = {term: weight / sum(known.values()) for term, weight in known.items()}
        self._pairs = [pair for pair in dict.fromkeys(pairwise(terms(text))) if set(pair) <= self.shares.keys()]

    @cached_property
    def rarities(self) -> dict[str, float]:
        """Only when asked for: to tell the language of a researcher's keywords would load a model of 90 MB."""
        if " " not in self.text or language_of(self._made_from or self.text) == "en":
            return self._weights
        # The stemmer misses other languages' endings and compounds, so there an unknown word proves less.
        return {term: weight if term in self.shares else weight / 3 for term, weight in self._weights.items()}

    def page_weight(self, passage: Passage) -> float:
        """Indexes and release notes match nearly any query, and answer only one about releases."""
        source = passage.source
        is_listing = _is_listing(f"{source.title} ; {source.name or ''} ; {passage.section}")
        return 0.4 if is_listing and not _ABOUT_RELEASES.search(self.text) else 1.0

    def share_in(self, held: Collection[str]) -> float:
        """By rarity, and of all the query's terms, whether or not any source has them."""
        return sum(weight for term, weight in self.rarities.items() if term in held) / (
            sum(self.rarities.values()) or 1
        )

    def phrases(self, candidate: Candidate) -> float:
        return sum(
            self.shares[one] + self.shares[other] for one, other in self._pairs if (one, other) in candidate.pairs
        )

    def match(self, candidate: Candidate) -> float:
        return sum(share * candidate.presence(term) for term, share in self.shares.items()) + 0.1 * self.phrases(
            candidate
        )

    def coverage(self, passages: Sequence[Passage]) -> float:
        """The share of the query, by rarity, that the passages hold between them."""
        return self.share_in({term for term in self.rarities if any(term in passage.terms for passage in passages)})
