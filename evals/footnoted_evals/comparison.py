"""Paired differences between two reports."""

from typing import Literal

from pydantic import BaseModel

from footnoted.errors import FootnotedError
from footnoted_evals.report import SCORES, CaseResult, Report
from footnoted_evals.stats import interval, summarise

_COSTS = ("seconds", "tokens", "cost_usd")
_SHOWN_CASES = 10


class Difference(BaseModel):
    pairs: int
    a: float
    b: float
    difference: float
    """B minus A."""
    interval: tuple[float, float] | None


class ChangedCase(BaseModel):
    id: str
    question: str
    runs: tuple[str | None, str | None]
    changes: dict[str, tuple[float, float]]


class Comparison(BaseModel):
    format_version: Literal[1] = 1
    differences: dict[str, Difference]
    changed_most: list[ChangedCase]
    warnings: list[str]


def compare(a: Report, b: Report) -> Comparison:
    others = {(case.id, case.question): case for case in b.cases}
    pairs = [(case, others[case.id, case.question]) for case in a.cases if (case.id, case.question) in others]
    if not pairs:
        raise FootnotedError("The reports have no question in common. Run both on one suite, with one limit and seed.")

    differences = {}
    for name in SCORES:
        both = [
            (one.scores[name], other.scores[name]) for one, other in pairs if name in one.scores.keys() & other.scores
        ]
        if both:
            before, after = (sum(column) / len(both) for column in zip(*both, strict=True))
            spread = interval(summarise([second - first for first, second in both]))
            differences[name] = Difference(
                pairs=len(both), a=before, b=after, difference=after - before, interval=spread
            )

    changed = [case for one, other in pairs if (case := _changed(one, other)).changes]
    changed.sort(key=lambda case: -sum(abs(after - before) for before, after in case.changes.values()))
    warnings = []
    if unpaired := len(a.cases) + len(b.cases) - 2 * len(pairs):
        warnings.append(f"Left out, because they are in only one report: {unpaired} of the cases.")
    if failed := [one.id for one, other in pairs if one.error or other.error]:
        warnings.append(f"Left out, because they were not scored in both: {', '.join(failed)}.")
    if a.judge != b.judge:
        warnings.append(f"The judges differ ({a.judge}, {b.judge}), so the citation scores do not compare.")
    return Comparison(differences=differences, changed_most=changed[:_SHOWN_CASES], warnings=warnings)


def _changed(one: CaseResult, other: CaseResult) -> ChangedCase:
    changes = {
        name: (value, other.scores[name])
        for name, value in one.scores.items()
        if name not in _COSTS and other.scores.get(name, value) != value
    }
    return ChangedCase(id=one.id, question=one.question, runs=(one.run_id, other.run_id), changes=changes)
