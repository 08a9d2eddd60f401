"""How far each sub-question was answered, and where the sources disagree on one."""

from collections.abc import Collection, Sequence

from footnoted import brief
from footnoted.brief import DISAGREEMENTS, Citation, Claim, Disagreement, Question, QuestionStatus, Side
from footnoted.evidence.context import Context
from footnoted.evidence.findings import Findings
from footnoted.evidence.picks import Evidence
from footnoted.evidence.provenance import count_voices
from footnoted.evidence.relevance import Candidate
from footnoted.evidence.weighing import STRONG, Conflict
from footnoted.sources import Source
from footnoted_tools.claims.details import invented_detail
from footnoted_tools.claims.evidence import Excerpt
from footnoted_tools.text.dates import years
from footnoted_tools.text.languages import language_of
from footnoted_tools.text.words import words_spent

_MOST_SHOWN = 4


def statuses(evidence: Evidence, *, with_conflicts: bool = True) -> list[Question]:
    """Of the rules' sub-questions, as the rules judge them."""
    return [
        Question(
            text=question.text,
            status=_status(number, evidence, with_conflicts),
            sources=sorted(_supporting(number, evidence)),
        )
        for number, question in enumerate(evidence.questions)
    ]


def researched(
    findings: Findings, known: Sequence[Excerpt], given: Collection[str], cited: Collection[str]
) -> list[Question]:
    """Of the questions that researchers were sent after, in either half.

    The model's wording is its text too. Unless it was `given` by the user, it may bring no detail that is not `known`.
    A source that is not `cited` is no second voice.
    """
    questions = []
    for number, text in enumerate(dict.fromkeys(finding.question for finding in findings.each), 1):
        own = [finding for finding in findings.each if finding.question == text]
        sources = [*dict.fromkeys(passage.source for finding in own for passage in finding.passages)]
        sources = [source for source in sources if source.id in cited] or sources[:1]
        status = voiced(sources) if sources else "not_found" if all(one.is_finished for one in own) else "blocked"
        excerpts = [*known, *map(Excerpt, years(text))]
        if text not in given and _invents(text, excerpts):
            text = f"Sub-question {number} of the plan, whose wording did not pass the check"
        questions.append(Question(text=text, status=status, sources=sorted(source.id for source in sources)))
    return questions


def _invents(text: str, known: Sequence[Excerpt]) -> bool:
    """Its language is looked at only if that decides it, since a few words need a large model for that."""
    in_english, translated = (bool(invented_detail(text, known, translated=either)) for either in (False, True))
    return in_english if in_english == translated or language_of(text) == "en" else translated


def voiced(sources: Sequence[Source]) -> QuestionStatus:
    return "answered" if count_voices(sources) > 1 else "single_source"


def _supporting(number: int, evidence: Evidence) -> set[str]:
    if not evidence.answered[number]:
        return set()
    strong = [pick.candidate for pick in evidence.picks if pick.question == number and pick.strength >= STRONG]
    sides = [side for conflict in evidence.conflicts if conflict.question == number for side in conflict.sides]
    return {one.source.id for one in strong + sides} | evidence.witnesses.get(number, set())


def _status(number: int, evidence: Evidence, with_conflicts: bool) -> QuestionStatus:
    if not evidence.answered[number]:
        return "blocked" if evidence.gathered.blocked else "not_found"
    if with_conflicts and any(conflict.question == number for conflict in evidence.conflicts):
        return "contested"
    return "answered" if len(evidence.voices.get(number, ())) > 1 else "single_source"


def fitting(evidence: Evidence, room: float) -> list[Conflict]:
    """Those that fit in `room` words. One side is never shown there without another."""
    shown = []
    for conflict in evidence.conflicts[:_MOST_SHOWN]:
        for sides in (conflict.sides, conflict.sides[:2]):
            if (words := words_of([Conflict(conflict.question, sides)])) <= room:
                shown.append(Conflict(conflict.question, sides))
                room -= words
                break
    return shown


def words_of(conflicts: Sequence[Conflict]) -> float:
    return sum(words_spent(claim.text) for claim in side_claims(conflicts))


def side_claims(conflicts: Sequence[Conflict]) -> list[Claim]:
    return [
        Claim(text=cited.quote, section=DISAGREEMENTS, support=1.0, verdict="quoted", citations=[cited], working=None)
        for conflict in conflicts
        for cited in map(_cite, conflict.sides)
    ]


def disagreements(evidence: Evidence, claims: Sequence[Claim]) -> list[Disagreement]:
    """Those that a dossier's claims show."""
    shown = [claim.citations[0] for claim in claims if claim.section == DISAGREEMENTS and claim.verdict == "quoted"]
    found = [
        Disagreement(
            question=evidence.questions[conflict.question].text,
            sides=[side_of(_cite(one), one.source) for one in conflict.sides if _cite(one) in shown],
        )
        for conflict in evidence.conflicts
    ]
    return [disagreement for disagreement in found if len(disagreement.sides) > 1]


def _cite(one: Candidate) -> Citation:
    return one.passage.cite(*Context(one).with_replies((one.start, one.end)))


def side_of(cited: Citation, source: brief.Source) -> Side:
    return Side(
        **cited.model_dump(include={"source", "quote", "start", "end"}),
        publisher=source.publisher,
        date=source.published or source.modified,
    )
