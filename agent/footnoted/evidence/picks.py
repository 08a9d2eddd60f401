"""Orders the statements that were read, so that the likeliest evidence comes first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from footnoted.evidence.forms import still_bears, unticked_asked_about
from footnoted.evidence.gathered import Gathered
from footnoted.evidence.relevance import Candidate, Query
from footnoted.evidence.shortlist import Shortlist, shortlists
from footnoted.evidence.signals import Match, likelihoods, matches, read_again
from footnoted.evidence.sufficiency import Sufficiency, sufficiencies
from footnoted.evidence.weighing import Conflict, Weighed, weigh
from footnoted.plan.questions import SubQuestion
from footnoted.plan.searches import Search
from footnoted_tools.ranking.reranker import Reranker
from footnoted_tools.text.figures import figures
from footnoted_tools.text.names import is_mentioned, names
from footnoted_tools.text.passages import SECTION_SEPARATOR
from footnoted_tools.text.words import key_terms

_MOST_PICKS = 120
# A second quote from a section adds less than one from another.
_SAME_SECTION = 0.5
_OTHER_HALF = 0.4
_VARIANT, _MOST_VARIANTS = 0.7, 2
_SAME_QUESTION = 0.9


@dataclass(frozen=True)
class Pick:
    question: int
    candidate: Candidate
    strength: float
    """How likely it is to be evidence, as a share of the likeliest for its question."""
    is_unticked: bool = False
    """It is the option that was asked about. It is shown, and is no answer."""


@dataclass(frozen=True)
class Evidence:
    questions: list[SubQuestion]
    gathered: Gathered
    picks: list[Pick]
    """The best for each sub-question, then the rest by what they add. Empty when nothing is on topic."""
    answered: list[bool]
    """For each of the `questions`."""
    unmentioned: list[str]
    """Names and identifiers of the topic that no source holds."""
    conflicts: list[Conflict] = field(default_factory=list)
    voices: dict[int, set[str]] = field(default_factory=dict)
    """For each sub-question, the independent sources of its strong statements."""
    witnesses: dict[int, set[str]] = field(default_factory=dict)
    asked_for: dict[str, list[Pick]] = field(default_factory=dict)
    """By the id of a correction, the picks that it preferred or had missed."""


def evidence_in(
    topic: str,
    questions: Sequence[SubQuestion],
    searches: Sequence[Search],
    gathered: Gathered,
    reranker: Reranker | None,
    scale: int = 1,
) -> Evidence:
    lists = shortlists(searches, gathered, reranker, scale)
    found = matches(lists)
    evidence = _ranked(topic, questions, gathered, lists, found, reranker, scale)
    for number, question in enumerate(questions if lists else ()):
        query = Query(question.text, lists[0].query.rarity)
        if option := unticked_asked_about(query, lists, (match.candidate for match in found)):
            evidence = _led_by(Pick(number, option, 1.0, is_unticked=True), query, evidence)
    return evidence


def _led_by(option: Pick, query: Query, evidence: Evidence) -> Evidence:
    """What only shares the option's subject must not pass for the answer."""
    number = option.question
    kept = [pick for pick in evidence.picks if pick.question != number or still_bears(query, pick.candidate)]
    at = next((at for at, pick in enumerate(kept) if pick.question >= number), len(kept))
    return replace(
        evidence,
        picks=[*kept[:at], option, *kept[at:]],
        answered=[is_answered and other != number for other, is_answered in enumerate(evidence.answered)],
        conflicts=[conflict for conflict in evidence.conflicts if conflict.question != number],
    )


def _ranked(
    topic: str,
    questions: Sequence[SubQuestion],
    gathered: Gathered,
    lists: Sequence[Shortlist],
    found: Sequence[Match],
    reranker: Reranker | None,
    scale: int,
) -> Evidence:
    judged, unmentioned = sufficiencies(topic, questions, gathered, lists if found else [])
    answered = [reached == Sufficiency.ANSWERED for reached in judged[1:]]
    if not any(judged):
        return Evidence([*questions], gathered, [], answered, unmentioned)
    if reranker and reranker.second:
        read_again(found, reranker.second, scale)
    chances: dict[Candidate, float] = {}
    for match, chance in zip(found, likelihoods(found), strict=True):
        chances[match.candidate] = max(chance, chances.get(match.candidate, 0))
    _complete(chances, topic, found)
    chances = {one: chances[one] for one in sorted(chances, key=lambda one: -chances[one])[:_MOST_PICKS]}
    # What was closest to a sub-question that nothing bears on is no evidence for it.
    open_to = [number for number, reached in enumerate(judged[1:]) if reached] or [0]
    serves = _questions_served(chances, open_to, lists, found)
    weighed = weigh(topic, [topic if one.is_item else one.text for one in questions], chances, serves)
    return Evidence(
        [*questions],
        gathered,
        list(_in_order(weighed, best_leads=all(one.is_item for one in questions))),
        answered,
        unmentioned,
        weighed.conflicts,
        weighed.voices,
        weighed.witnesses,
    )


def _complete(chances: dict[Candidate, float], topic: str, found: Sequence[Match]) -> None:
    """The best statement may be half of the answer. The other half must not fall far behind it."""
    ranked = sorted(chances, key=lambda one: -chances[one])
    best, wanted = ranked[0], [name for name in names(topic) if not ranked[0].passage.mentions(name)]
    # The question asks of two things, and it speaks of one.
    halves = [next((one for one in ranked if one.passage.mentions(name)), None) for name in wanted]
    # It was reached through a name, and a reader needs the statement that gave that name.
    for lead in {match.found.search.lead for match in found if match.candidate is best} - {None}:
        halves += [one for one in ranked if lead and one.passage is lead.found_in and lead.name in one.text][:1]
    for share, others in ((_OTHER_HALF, halves), (_VARIANT, _variants(best, ranked, topic))):
        for one in filter(None, others):
            chances[one] = max(chances[one], share * chances[best])


def _variants(best: Candidate, ranked: Sequence[Candidate], topic: str) -> list[Candidate]:
    """A manual gives the ways to do one task under like headings, and a few words cannot tell which is meant."""
    parent, _, heading = best.passage.section.rpartition(SECTION_SEPARATOR)
    task = set(key_terms(heading)) & set(key_terms(topic))
    firsts: dict[str, Candidate] = {}
    for one in ranked if len(task) > 1 else ():
        above, _, own = one.passage.section.rpartition(SECTION_SEPARATOR)
        if one.source is best.source and above == parent and own != heading and task <= set(key_terms(own)):
            firsts.setdefault(own, one)
    return [*firsts.values()][:_MOST_VARIANTS]


def _questions_served(
    chances: dict[Candidate, float], open_to: list[int], lists: Sequence[Shortlist], found: Sequence[Match]
) -> dict[Candidate, int]:
    fits: Counter[tuple[Candidate, int | None]] = Counter()
    for match in found:
        key = (match.candidate, match.found.search.question)
        fits[key] = max(fits[key], round(100 * match.rough))

    def fit(one: Candidate, number: int) -> float:
        own = [shortlist.query.match(one) for shortlist in lists if shortlist.search.question == number]
        return fits[one, number] / 100 + max(own, default=0)

    return {one: max(open_to, key=lambda number: fit(one, number)) if open_to[1:] else open_to[0] for one in chances}


def _in_order(weighed: Weighed, *, best_leads: bool) -> Iterator[Pick]:
    chances, serves = weighed.chances, weighed.serves
    sides = {side for conflict in weighed.conflicts for side in conflict.sides}
    best: dict[int, Candidate] = {}
    for one in chances:
        best.setdefault(serves[one], one)
    worth = dict(chances)
    firsts, chosen = [*best.values()] if best_leads else [best[number] for number in sorted(best)], list[Candidate]()
    while worth:
        pick = firsts.pop(0) if firsts else max(worth, key=worth.__getitem__)
        del worth[pick]
        if pick not in sides and any(_repeats(pick, earlier) for earlier in chosen):
            continue
        chosen.append(pick)
        yield Pick(serves[pick], pick, chances[pick] / chances[best[serves[pick]]])
        for other in worth:
            worth[other] *= _SAME_QUESTION if serves[other] == serves[pick] else 1
            if other.source is pick.source and other.passage.section == pick.passage.section:
                worth[other] *= _SAME_SECTION


def _repeats(candidate: Candidate, earlier: Candidate) -> bool:
    """Nearly the same words. Another figure or a "not" makes it a different statement."""
    shared = len(candidate.terms & earlier.terms)
    if shared < 0.8 * len(candidate.terms) or shared < 0.5 * len(earlier.terms):
        return False
    texts = [candidate.text, earlier.text]
    new_figures = {figure.value for figure in figures(texts[0])} - {figure.value for figure in figures(texts[1])}
    new_names = any(not is_mentioned(name, earlier.terms) for name in names(texts[0]))
    new_words = set(key_terms(texts[0])) - earlier.terms
    same_sense = ("not" in candidate.terms) == ("not" in earlier.terms)
    return same_sense and not new_figures and not new_names and len(new_words) <= len(candidate.terms) // 10
