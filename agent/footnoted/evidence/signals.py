"""How likely each statement is to be evidence: a weighted sum of eight signals.

evals/scripts/ablate.py measures what each earns.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from footnoted.evidence.relevance import Candidate, candidates
from footnoted.evidence.shortlist import UNSCORED, Shortlist
from footnoted.plan.searches import Kind, Lead
from footnoted.sources import Passage
from footnoted_tools.ranking.reranker import Reranker

WEIGHTS = {
    # From 0 to 1: its passage's score in the ranking that search_docs uses.
    "passage by words": 2.0,
    # The two rerankers' log-odds for its passage.
    "reranker": 0.15,
    "second reranker": 0.5,
    # How much of the search it meets, with its headings and its lead-in. Mostly this chooses within a passage.
    "statement by words": 2.5,
    # The rarities of the whole question's words that it or its headings hold, added up.
    "rare words": 0.1,
    # From 0 to 1: how well the question's names and numbers fit what its source is called.
    "named source": 0.5,
    # A source opens by saying what it is about, which counts when it is what was asked about.
    "opens its source": 1.0,
    # From -1 to about 1, for what was found by a name that the question does not hold. See _worth_of_lead.
    "lead": 2.0,
}
_LOWEST_RERANKED, _LOWEST_READ_AGAIN = -10, -4
_MOST_RARITY = 60
# For a topic that stands alone, and for each of many. Twice as many would cost a second, and gain nothing.
_READ_AGAIN, _FEWEST_READ_AGAIN = 8, 4
# Of the best match in a passage, this much is taken off each of its statements: the passage has had its due.
_COUNTED_FOR_PASSAGE = 0.8


@dataclass(eq=False)
class Match:
    """One statement, for one search."""

    found: Shortlist
    topic: Shortlist
    """Of the question that the search serves. It is `found` itself, unless that is for a part or a lead."""
    candidate: Candidate
    by_words: float
    """As a share of the best for the search."""
    best_in_passage: float
    """The highest `by_words` among the statements of its passage."""
    rough: float
    """From 0 to about 1, to compare across searches."""

    @property
    def read(self) -> Passage:
        """A neighbour was not read by the rerankers, and is as good as the passage that it stands near."""
        return self.found.nearby.get(self.candidate.passage, self.candidate.passage)

    @property
    def signals(self) -> dict[str, float]:
        found, one, lead = self.found, self.candidate, self.found.search.lead
        by_words = found.lexical[one.passage]
        is_asked_about = one.source.is_about(lead.name) if lead else one.source.is_named_in(self.topic.search.text)
        rarity = sum(weight for term, weight in self.topic.query.rarities.items() if one.holds(term))
        return {
            # A part of a question has its own best passage, but the whole question leads.
            "passage by words": by_words if lead else (by_words + self.topic.lexical[one.passage]) / 2,
            "reranker": max(found.reranked.get(self.read, UNSCORED), _LOWEST_RERANKED),
            "second reranker": max(found.read_again.get(self.read, UNSCORED), _LOWEST_READ_AGAIN),
            "statement by words": self.by_words - _COUNTED_FOR_PASSAGE * self.best_in_passage,
            "rare words": min(rarity, _MOST_RARITY),
            "named source": self.topic.named[one.source],
            "opens its source": is_asked_about and one.start == one.source.opening,
            "lead": self._worth_of_lead(lead) if lead else 0,
        }

    def _worth_of_lead(self, lead: Lead) -> float:
        """Most leads go nowhere. The next link of a chain is on the name's own page, or holds what is still open."""
        shares = {term: self.topic.query.shares.get(term, 0) for term in lead.still_open}
        held = sum(share for term, share in shares.items() if term in self.candidate.terms) / (
            sum(shares.values()) or 1
        )
        is_its_page = bool(lead.still_open) and self.candidate.source.is_about(lead.name)
        return 0.65 * lead.strength * (1 + is_its_page + held) - 1


def likelihoods(found: Sequence[Match]) -> list[float]:
    """Only their ratios mean anything. Without a reranker, its signal is the same for all."""
    sums = [sum(WEIGHTS[name] * value for name, value in match.signals.items()) for match in found]
    return [math.exp(total) * match.candidate.quality for total, match in zip(sums, found, strict=True)]


def read_again(found: Sequence[Match], second: Reranker, scale: int = 1) -> None:
    """Has the second reranker, which is slow, score the passages that all the other signals put first."""
    by_topic: dict[Shortlist, dict[tuple[Shortlist, Passage], None]] = {}
    for match, _ in sorted(zip(found, likelihoods(found), strict=True), key=lambda pair: -pair[1]):
        if match.read in match.found.reranked:
            by_topic.setdefault(match.topic, {})[match.found, match.read] = None
    most = scale * max(_FEWEST_READ_AGAIN, 2 * _READ_AGAIN // (len(by_topic) + 1))
    chosen = [pair for own in by_topic.values() for pair in [*own][:most]]
    scores = second.scores([(shortlist.search.text, passage.in_context) for shortlist, passage in chosen])
    for (shortlist, passage), score in zip(chosen, scores, strict=True):
        shortlist.read_again[passage] = score
    # The rest are taken to be as good as the worst that was read. Any lower, and merely being read would put one ahead.
    for own in by_topic.values():
        worst = min(shortlist.read_again[passage] for shortlist, passage in [*own][:most])
        for shortlist, passage in own:
            shortlist.read_again.setdefault(passage, worst)


def matches(lists: Sequence[Shortlist]) -> list[Match]:
    topics = [found for found in lists if found.search.kind == Kind.TOPIC]
    groups = {topic: [topic] for topic in topics}
    for found in (found for found in lists if found not in groups):
        served = (topic for topic in topics if topic.search.question == found.search.question)
        groups[next(served, topics[0])].append(found)
    every = []
    for topic, group in groups.items():
        considered = dict.fromkeys(passage for found in group for passage in found.considered)
        statements = {passage: candidates(passage) for passage in considered}
        every += [match for found in group for match in _matches(found, topic, statements)]
    return every


def _matches(found: Shortlist, topic: Shortlist, statements: dict[Passage, list[Candidate]]) -> list[Match]:
    scores = {one: found.query.match(one) for passage in found.considered for one in statements[passage]}
    best = max(scores.values(), default=0) or 1
    weight = 0.5 + 0.4 * found.search.lead.strength if found.search.lead else 1
    merits = {passage: found.merit(passage) for passage in found.considered}
    bests = {passage: max(map(scores.__getitem__, statements[passage]), default=0) for passage in found.considered}
    close = {*found.passages, *found.nearby}
    return [
        Match(
            found,
            topic,
            one,
            score / best,
            bests[one.passage] / best,
            weight * (merits[one.passage] + score / best) / 2,
        )
        for one, score in scores.items()
        if one.passage in close or score > 0.6 * best
    ]
