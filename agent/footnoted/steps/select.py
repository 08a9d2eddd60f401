"""Select: rank the statements that were read, and judge whether they bear on each sub-question."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from footnoted.steps.gather import Gathered
from footnoted.steps.plan import SubQuestion, as_query
from footnoted.steps.relevance import Candidate, Query, Rarity, candidates
from footnoted.steps.sources import SourcePassage
from footnoted_tools.claims.figures import figures
from footnoted_tools.claims.names import is_mentioned, names
from footnoted_tools.ranking.tokens import key_terms
from footnoted_tools.reading.language import language_of

_PASSAGES_PER_QUERY = 40
_PICKS_PER_QUESTION = 70
_ON_TOPIC = 0.4
_ANSWERED = 0.6
_OPENING_CHARS = 3000
# So that the best passage does not fill the dossier on its own.
_SAME_PASSAGE = 0.85


@dataclass(frozen=True)
class Pick:
    question: int
    candidate: Candidate
    strength: float
    """Its score, as a share of the best for its question."""


@dataclass(frozen=True)
class Evidence:
    picks: list[Pick]
    """The best for each sub-question, then the second best, and so on. Empty when nothing is on topic."""
    answered: list[bool]
    unmentioned: list[str]
    """Names and identifiers of the topic that no source holds."""


def select(topic: str, questions: Sequence[SubQuestion], gathered: Gathered) -> Evidence:
    rarity = Rarity(gathered)
    pool = _Pool([passage for read in gathered.sources for passage in read.passages])
    # German capitalises every noun, and a name is spelt differently in another script.
    named = names(topic) if language_of(topic) == "en" else []
    unmentioned = [name for name in named if not is_mentioned(name, rarity)]
    if named and unmentioned == named:
        return Evidence([], [False] * len(questions), unmentioned)

    whole = Query(as_query(topic), rarity)
    rankings, answered = [], []
    for index, question in enumerate(questions):
        queries = [Query(query, rarity) for query in question.queries]
        ranked = list(islice(_diverse(pool.scores(queries, whole), queries), _PICKS_PER_QUESTION))
        coverage = max(_coverage(query, [candidate for candidate, _ in ranked]) for query in queries)
        answered.append(coverage >= _ANSWERED and not any(name in question.text for name in unmentioned))
        if coverage >= _ON_TOPIC:
            rankings.append([Pick(index, candidate, score / ranked[0][1]) for candidate, score in ranked])
    if not rankings and any(question.by_model for question in questions):
        # The model's sub-questions may have missed what the topic's own words find.
        by_rule = select(topic, [SubQuestion(topic, (whole.text,))], gathered)
        return Evidence(by_rule.picks, answered, unmentioned)

    picks: list[Pick] = []
    for pick in (pick for rank in zip_longest(*rankings) for pick in rank if pick is not None):
        if not any(_repeats(pick.candidate, earlier.candidate) for earlier in picks):
            picks.append(pick)
    return Evidence(picks, answered, unmentioned)


class _Pool:
    def __init__(self, passages: list[SourcePassage]) -> None:
        self._passages = passages
        self._mean_length = sum(passage.terms.total() for passage in passages) / max(len(passages), 1) or 1
        self._candidates: dict[SourcePassage, list[Candidate]] = {}

    def scores(self, queries: Sequence[Query], whole: Query) -> dict[Candidate, float]:
        scores: dict[Candidate, float] = {}
        for query in queries:
            scored = [
                (query.passage_score(passage, self._mean_length) * query.page_weight(passage), passage)
                for passage in self._passages
            ]
            best = sorted((entry for entry in scored if entry[0] > 0), key=lambda entry: -entry[0])[
                :_PASSAGES_PER_QUERY
            ]
            for score, passage in best:
                if passage not in self._candidates:
                    self._candidates[passage] = candidates(passage)
                # A page gives its main points first, and its special cases later.
                place = 0.8 + 0.2 / (1 + passage.passage.start / _OPENING_CHARS)
                for candidate in self._candidates[passage]:
                    match = (0.7 * query.match(candidate) + 0.3 * whole.match(candidate)) * whole.news(candidate)
                    total = candidate.quality * match * place * (0.6 + 0.4 * score / best[0][0])
                    scores[candidate] = max(total, scores.get(candidate, 0.0))
        return scores


def _diverse(scores: dict[Candidate, float], queries: Sequence[Query]) -> Iterator[tuple[Candidate, float]]:
    """Best first, where a statement gains by covering a part of the question that those before it left open."""
    waiting = dict(sorted(scores.items(), key=lambda entry: -entry[1])[: 3 * _PICKS_PER_QUESTION])
    still_open = dict(queries[0].shares)
    taken: Counter[SourcePassage] = Counter()

    def worth(candidate: Candidate) -> float:
        novelty = sum(share for term, share in still_open.items() if candidate.holds(term))
        return (waiting[candidate] + 0.5 * candidate.quality * novelty) * _SAME_PASSAGE ** taken[candidate.passage]

    while waiting:
        best = max(waiting, key=worth)
        if score := waiting.pop(best):
            yield best, score
        taken[best.passage] += 1
        still_open = {term: share * (0.4 if best.holds(term) else 1) for term, share in still_open.items()}


def _coverage(query: Query, ranked: Sequence[Candidate]) -> float:
    """A long question draws on several passages; a short one must be met by one."""
    best = list(dict.fromkeys(candidate.passage for candidate in ranked))[:8]
    chosen: list[SourcePassage] = []
    for _ in range(min(len(best), 1 + len(query.rarities) // 7)):
        chosen.append(max(best, key=lambda passage: query.coverage([*chosen, passage])))
    return query.coverage(chosen)


def _repeats(candidate: Candidate, earlier: Candidate) -> bool:
    """Nearly the same words. Another figure or a "not" makes it a different statement."""
    shared = len(candidate.terms & earlier.terms)
    if shared < 0.8 * len(candidate.terms) or shared < 0.5 * len(earlier.terms):
        return False
    texts = [entry.passage.read.text[entry.statement.start : entry.statement.end] for entry in (candidate, earlier)]
    new_figures = {figure.value for figure in figures(texts[0])} - {figure.value for figure in figures(texts[1])}
    new_names = any(not is_mentioned(name, earlier.terms) for name in names(texts[0]))
    new_words = set(key_terms(texts[0])) - earlier.terms
    same_sense = ("not" in candidate.terms) == ("not" in earlier.terms)
    return same_sense and not new_figures and not new_names and len(new_words) <= len(candidate.terms) // 10
