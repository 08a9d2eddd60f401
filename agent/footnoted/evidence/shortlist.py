"""For each search, the few passages that are worth a closer look, as words and the reranker judge them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from footnoted.evidence.gathered import Gathered
from footnoted.evidence.relevance import Query, Rarity
from footnoted.plan.searches import Kind, Search
from footnoted.sources import Passage, Source
from footnoted_tools.ranking.by_words import WordRanker, date_terms
from footnoted_tools.ranking.reranker import Reranker

UNSCORED = -15.0
"""Below anything that the reranker gives."""
_FOR_THE_TOPIC = 32
_FOR_THE_TOPIC_BESIDE_PARTS = 16
_FOR_ALL_PARTS = 15
_FOR_A_PART = 4
_FOR_A_LEAD = 2
_EXPANDED = 5
_NEAR = 2
# Of its own score, for a passage that was read only because it stands near a hit.
_NOT_A_HIT = 0.5


@dataclass(eq=False)
class Shortlist:
    search: Search
    query: Query
    lexical: dict[Passage, float]
    """Every passage that was read, as a share of the best."""
    passages: list[Passage]
    named: dict[Source, float]
    """From 0 to 1: how well the search's names and numbers fit what the source is called."""
    reranked: dict[Passage, float] = field(default_factory=dict)
    read_again: dict[Passage, float] = field(default_factory=dict)
    """The second reranker's scores."""
    nearby: dict[Passage, Passage] = field(default_factory=dict)
    """Passages that are not on the list, each with the one of the best that it stands near."""
    runners_up: list[Passage] = field(default_factory=list)
    """The next best by their words. The reranker is spared them, but one of their sentences may stand out."""

    @property
    def considered(self) -> list[Passage]:
        return list(dict.fromkeys([*self.passages, *self.nearby, *self.runners_up]))

    @property
    def best(self) -> float:
        return max(self.reranked.values(), default=UNSCORED)

    def merit(self, passage: Passage) -> float:
        """From 0 to 1, before any sentence has been looked at."""
        if near := self.nearby.get(passage):
            return 0.8 * self.merit(near) * 0.9 ** abs(near.number - passage.number) + 0.1 * self.lexical[passage]
        if not self.reranked:
            return self.lexical[passage]
        if passage not in self.reranked:
            return 0.4 * self.lexical[passage] + 0.15
        return 0.4 * self.lexical[passage] + 0.6 / (1 + (self.best - self.reranked[passage]) / 3)


class ByWords:
    """The ranking of `search_docs`, over what was read."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._passages = [passage for source in sources for passage in source.passages]
        self.ranker = WordRanker.build(
            [[*source.name_terms, *date_terms(source.published)] for source in sources],
            [[" ".join(passage.terms.elements()) for passage in source.passages] for source in sources],
        )

    def named(self, query: Query) -> dict[Source, float]:
        shares = self.ranker.named(query.text)
        return {source: float(shares[number]) for number, source in enumerate(self._sources)}

    def scores(self, query: Query) -> dict[Passage, float]:
        """As shares of the best."""
        scores = dict(zip(self._passages, self.ranker.scores(query.text, query.rarity.weight).tolist(), strict=True))
        # The notes' own search has seen all of the notes, and their embeddings. Its order stands among them.
        searched = [passage for passage in scores if query.text in passage.source.hits]
        best = max(map(scores.__getitem__, searched), default=0) or 1
        for passage in searched:
            hits = passage.source.hits[query.text]
            scores[passage] = best * hits[passage.start] if passage.start in hits else _NOT_A_HIT * scores[passage]
        scores = {passage: score * query.page_weight(passage) for passage, score in scores.items()}
        best = max(scores.values(), default=0) or 1
        return {passage: score / best for passage, score in scores.items()}


def shortlists(
    searches: Sequence[Search], gathered: Gathered, reranker: Reranker | None, scale: int = 1
) -> list[Shortlist]:
    """`scale` multiplies their lengths, for a run that has more words to fill."""
    by_words, rarity, lists = ByWords(gathered.sources), Rarity(gathered), []
    kinds = Counter(search.kind for search in searches)
    parts = kinds[Kind.PART] + kinds[Kind.QUESTION]
    for search in searches:
        whole = search if search.kind == Kind.TOPIC else searches[0]
        query = Query(search.text, rarity, whole.made_from or whole.text, by_words.ranker.respelt)
        lexical = by_words.scores(query)
        if search.kind == Kind.TOPIC:
            count = max(
                _FOR_A_PART, (_FOR_THE_TOPIC_BESIDE_PARTS if parts else _FOR_THE_TOPIC) * 2 // (kinds[Kind.TOPIC] + 1)
            )
        else:
            count = _FOR_A_LEAD if search.lead else max(_FOR_A_PART, _FOR_ALL_PARTS // parts)
        promising = _most_promising(search, lexical)
        lists.append(Shortlist(search, query, lexical, promising[: count * scale], by_words.named(query)))
        lists[-1].runners_up = [] if search.lead else promising[count * scale : 2 * count * scale]
    if reranker:
        listed = [(found, passage) for found in lists for passage in found.passages]
        pairs = [(found.search.text, passage.in_context) for found, passage in listed]
        for (found, passage), score in zip(listed, reranker.scores(pairs), strict=True):
            found.reranked[passage] = score
    listed_anywhere = {passage for found in lists for passage in found.passages}
    for found in lists:
        count = 0 if found.search.lead else _EXPANDED if found.search.kind == Kind.TOPIC else 2
        for best_passage in sorted(found.passages, key=found.merit, reverse=True)[:count]:
            for passage in best_passage.source.passages:
                if _is_near(passage, best_passage) and passage not in listed_anywhere:
                    found.nearby.setdefault(passage, best_passage)
    return lists


def _is_near(passage: Passage, other: Passage) -> bool:
    """A manual names its subject once, and the next paragraphs of the section go on without the question's words."""
    return abs(passage.number - other.number) <= _NEAR and passage.section == other.section


def _most_promising(search: Search, lexical: dict[Passage, float]) -> list[Passage]:
    promise, lead = {}, search.lead
    for passage, score in lexical.items():
        if score > 0 and not (lead and (passage is lead.found_in or not passage.mentions(lead.name))):
            is_its_page = lead is not None and passage.source.is_about(lead.name)
            promise[passage] = score + 0.3 * is_its_page + 0.05 * (passage is passage.source.passages[0])
    # One long page must not fill the list.
    taken: Counter[object] = Counter()
    for passage in sorted(promise, key=lambda passage: -promise[passage]):
        promise[passage] *= 0.97 ** taken[passage.source]
        taken[passage.source] += 1
    return sorted(promise, key=lambda passage: -promise[passage])
