"""Where sources disagree: each side as a quotation among the claims, and the same as data."""

from collections.abc import Sequence

from footnoted.brief import DISAGREEMENTS, Citation, Claim, Disagreement, Side
from footnoted.steps.relevance import Candidate
from footnoted.steps.select import Evidence
from footnoted.steps.weighing import Conflict
from footnoted_tools.ranking.tokens import words_spent

_MOST_SHOWN = 4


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
        Claim(text=cited.quote, section=DISAGREEMENTS, support=1.0, verdict="quoted", citations=[cited])
        for conflict in conflicts
        for cited in map(_cite, conflict.sides)
    ]


def with_sides(claims: Sequence[Claim], conflicts: Sequence[Conflict]) -> list[Claim]:
    """A written brief ends with the sides, after whatever the model put under the same heading."""
    sides = side_claims(conflicts)
    quotes = {side.text for side in sides}
    kept = [claim for claim in claims if not (claim.section and claim.verdict == "quoted" and claim.text in quotes)]
    return sorted(kept, key=lambda claim: claim.section == DISAGREEMENTS) + sides


def disagreements(evidence: Evidence, headings: Sequence[str], claims: Sequence[Claim]) -> list[Disagreement]:
    """Those that the claims show."""
    shown = [claim.citations[0] for claim in claims if claim.section == DISAGREEMENTS and claim.verdict == "quoted"]
    found = [
        Disagreement(
            question=headings[conflict.question], sides=[_side(one) for one in conflict.sides if _cite(one) in shown]
        )
        for conflict in evidence.conflicts
    ]
    return [disagreement for disagreement in found if len(disagreement.sides) > 1]


def _cite(one: Candidate) -> Citation:
    return one.passage.cite(one.statement.start, one.statement.end)


def _side(one: Candidate) -> Side:
    source = one.passage.read.source
    return Side(
        **_cite(one).model_dump(include={"source", "quote", "start", "end"}),
        publisher=source.publisher,
        date=source.published or source.modified,
    )
