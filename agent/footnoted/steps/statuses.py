"""How far each sub-question was answered."""

from collections.abc import Sequence

from footnoted.brief import Question, QuestionStatus
from footnoted.steps.plan import SubQuestion
from footnoted.steps.select import Evidence
from footnoted.steps.weighing import STRONG

# Where several sub-questions are shown under one heading, the first of these that applies is its status.
_CAUTION: tuple[QuestionStatus, ...] = ("contested", "single_source", "answered", "blocked", "not_found")


def statuses(
    planned: Sequence[SubQuestion], headings: Sequence[str], evidence: Evidence, *, blocked: bool
) -> list[Question]:
    """`headings` has the text that may be shown for each sub-question."""
    each = [_status(number, evidence, blocked=blocked) for number in range(len(planned))]
    by_text: dict[str, list[QuestionStatus]] = {}
    sources: dict[str, set[str]] = {}
    for number, (question, text, status) in enumerate(zip(planned, headings, each, strict=True)):
        # Its wording cannot be shown, but the reader must still learn that something was not found.
        if text != question.text and not evidence.answered[number] and any(evidence.answered):
            text = f"Sub-question {number + 1} of the plan, whose wording did not pass the check"
        by_text.setdefault(text, []).append(status)
        sources.setdefault(text, set()).update(_supporting(number, evidence))
    return [
        Question(text=text, status=min(own, key=_CAUTION.index), sources=sorted(sources[text]))
        for text, own in by_text.items()
    ]


def _supporting(number: int, evidence: Evidence) -> set[str]:
    if not evidence.answered[number]:
        return set()
    strong = [pick.candidate for pick in evidence.picks if pick.question == number and pick.strength >= STRONG]
    sides = [side for conflict in evidence.conflicts if conflict.question == number for side in conflict.sides]
    return {one.passage.read.source.id for one in strong + sides} | evidence.witnesses.get(number, set())


def _status(number: int, evidence: Evidence, *, blocked: bool) -> QuestionStatus:
    if not evidence.answered[number]:
        return "blocked" if blocked else "not_found"
    if any(conflict.question == number for conflict in evidence.conflicts):
        return "contested"
    return "answered" if len(evidence.voices.get(number, ())) > 1 else "single_source"
