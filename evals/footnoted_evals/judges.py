"""Judges decide whether evidence supports a claim: the product's checker, or a language model.

A judge is itself measured, by how well it agrees with labelled claims.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel

from footnoted.errors import ModelFailure, UsageError
from footnoted.options import LIMITS, Options
from footnoted.run.deadline import Deadline
from footnoted.run.log import Progress, RunLog
from footnoted.run.model import Case, ShownPassage
from footnoted.run.record import RunRecord
from footnoted.settings import ModelSettings, Settings
from footnoted.store.tracing import Tracer
from footnoted_evals.jsonl import Id, Words, read_rows
from footnoted_evals.stats import Summary, kappa, summarise
from footnoted_tools.claims.checker import Checker, Finding
from footnoted_tools.claims.evidence import Excerpt, excerpts_of
from footnoted_tools.claims.loading import CheckerLoader
from footnoted_tools.errors import FootnotedError
from footnoted_tools.local_models.runtime import THREADS
from footnoted_tools.services import now
from footnoted_tools.threads import in_thread

CHECKER = "checker"
_SECONDS_A_CLAIM = 120
# One reply holds the rulings on all the points.
_SECONDS_A_RUBRIC = 300
# With more groups than this, a group is a document and not a kind of claim.
MOST_GROUPS = 25


@dataclass(frozen=True)
class Judgement:
    supported: bool | None
    """None when the judge cannot tell."""
    reason: str


class JudgeUnusable(FootnotedError):
    """No later claim would fare better, as with a wrong key."""


class Judge(Protocol):
    concurrency: int

    @property
    def name(self) -> str: ...

    async def supports(self, claim: str, evidence: Sequence[Excerpt], working: str | None = None) -> Judgement: ...

    async def makes(self, points: Sequence[str], report: str) -> list[Judgement]:
        """For each point, whether the report makes it."""


def as_judgement(finding: Finding) -> Judgement:
    return Judgement(None if finding.verdict == "unchecked" else finding.supported, finding.reason)


class CheckerJudge:
    concurrency = THREADS

    def __init__(self, loader: CheckerLoader, progress: Progress) -> None:
        self._loader = loader
        self._progress = progress
        self._checker: Checker | None = None

    @property
    def name(self) -> str:
        """A dossier needs no ruling, and so no model."""
        return f"{CHECKER} ({self._checker.name})" if self._checker else CHECKER

    async def supports(self, claim: str, evidence: Sequence[Excerpt], working: str | None = None) -> Judgement:
        if self._checker is None:
            checker = await self._loader.get(self._progress)
            if checker.limitation and self._checker is None:
                self._progress(f"warning: {checker.limitation}")
            self._checker = checker
        return as_judgement(await in_thread(partial(self._checker.check, claim, evidence, working)))

    async def makes(self, points: Sequence[str], report: str) -> list[Judgement]:
        reason = "the checker cannot judge a whole report. Name a model with --judge MODEL"
        return [Judgement(None, reason)] * len(points)


class ModelJudge:
    concurrency = 4

    def __init__(self, model: ModelSettings, log: RunLog, tracer: Tracer) -> None:
        self.name = model.name
        self._model = model
        self._log = log
        self._tracer = tracer
        self._unusable: JudgeUnusable | None = None

    async def supports(self, claim: str, evidence: Sequence[Excerpt], working: str | None = None) -> Judgement:
        (judgement,) = await self._ask([Case(claim, ["E1"], working=working)], _as_passage(evidence), _SECONDS_A_CLAIM)
        return judgement

    async def makes(self, points: Sequence[str], report: str) -> list[Judgement]:
        if not report:
            return [Judgement(False, "the brief says nothing")] * len(points)
        passage = ShownPassage("E1", report, "", "", None, from_notes=False)
        try:
            return await self._ask([Case(point, ["E1"]) for point in points], passage, _SECONDS_A_RUBRIC)
        except JudgeUnusable as error:
            # A dossier's other scores need no judge, and still stand.
            return [Judgement(None, str(error))] * len(points)

    async def _ask(self, cases: Sequence[Case], passage: ShownPassage, seconds: int) -> list[Judgement]:
        from footnoted.llm.agents import open_model

        if self._unusable:
            raise self._unusable
        deadline = Deadline(seconds)
        opening = open_model(self._model, LIMITS["deep"], now().date(), deadline, self._log, self._tracer.logfire)
        try:
            async with opening as author, deadline.share():
                rulings = await author.judge(cases, [passage])
        except TimeoutError:
            return [Judgement(None, f"the judge did not answer in {seconds} s")] * len(cases)
        except ModelFailure as failure:
            if failure.lasting:
                self._unusable = JudgeUnusable(f"The judge cannot be used. {failure}")
                raise self._unusable from failure
            return [Judgement(None, f"the judge failed. {failure}")] * len(cases)
        return [
            Judgement(ruling.supported, ruling.reason) if ruling else Judgement(None, "the judge gave no ruling")
            for ruling in rulings
        ]


def _as_passage(evidence: Sequence[Excerpt]) -> ShownPassage:
    lines = [
        "\n".join(filter(None, (context and f"({context})", *(excerpt.text for excerpt in excerpts))))
        for context, excerpts in groupby(evidence, key=lambda excerpt: excerpt.context)
    ]
    return ShownPassage("E1", "\n".join(lines), "", "", None, from_notes=False)


def filtered_the_brief(judge: Judge, record: RunRecord) -> bool:
    """Whether the judge had a say in what the brief shows."""
    return bool(record.draft) and (
        isinstance(judge, CheckerJudge) or (record.checker or "").endswith(f" + {judge.name}")
    )


def require_judge(name: str) -> Settings:
    """`name` is "checker", "llm" for the configured model, or a model's name."""
    settings = Settings.load(Options(model={CHECKER: "none", "llm": None}.get(name, name)))
    if settings.model is None and name != CHECKER:
        raise UsageError("No model is set for the judge. Name one with --judge NAME, or set RESEARCH_MODEL.")
    return settings


@asynccontextmanager
async def open_judge(name: str, progress: Progress) -> AsyncIterator[Judge]:
    settings = require_judge(name)
    if settings.model is None:
        yield CheckerJudge(CheckerLoader(local_models=settings.tools.local_models), progress)
        return
    tracer = Tracer(settings)
    try:
        yield ModelJudge(settings.model, RunLog(tracer.logfire, progress, settings.redact), tracer)
    finally:
        tracer.close()


class Label(BaseModel):
    format_version: Literal[1] = 1
    id: Id
    group: Id | None = None
    claim: Words
    evidence: str
    supported: bool
    comment: str = ""


class Disagreement(BaseModel):
    id: str
    claim: str
    label: bool
    reason: str


class Agreement(BaseModel):
    file: str
    rows: int
    balanced_accuracy: float | None
    """None unless both labels occur."""
    standard_error: float | None
    true_positive_rate: Summary
    true_negative_rate: Summary
    kappa: float | None
    milliseconds_a_claim: float
    accuracy_by_group: dict[str, Summary]
    unscored: dict[str, str]
    disagreements: list[Disagreement]


class JudgeReport(BaseModel):
    format_version: Literal[1] = 1
    judge: str
    mean_balanced_accuracy: float | None
    sets: list[Agreement]


def read_labels(path: Path) -> list[Label]:
    return list(read_rows(path, Label).values())


async def measure_judge(judge: Judge, path: Path, labels: Sequence[Label], progress: Progress) -> Agreement:
    judgements: list[Judgement] = []
    if judge.name == CHECKER:
        # So that loading the model is not counted in the time a claim.
        await judge.supports("It is warm.", [])
    started, step = time.monotonic(), max(judge.concurrency, 1)
    for first in range(0, len(labels), step):
        if first % 100 < step:
            progress(f"[{first + 1}/{len(labels)}] {path.name}")
        asked = (judge.supports(label.claim, excerpts_of(label.evidence)) for label in labels[first : first + step])
        # Every request ends before a failure is raised, or those still connecting would leave their sockets open.
        for outcome in await asyncio.gather(*asked, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
            judgements.append(outcome)
    return agreement(path.name, labels, judgements, time.monotonic() - started)


def agreement(name: str, labels: Sequence[Label], judgements: Sequence[Judgement], seconds: float) -> Agreement:
    pairs = list(zip(labels, judgements, strict=True))

    def accuracy(rows: Sequence[tuple[Label, Judgement]]) -> Summary:
        ruled = [float(label.supported == judged.supported) for label, judged in rows if judged.supported is not None]
        return summarise(ruled, unscored=len(rows) - len(ruled))

    positive, negative = (accuracy([pair for pair in pairs if pair[0].supported == side]) for side in (True, False))
    means = [rate.mean for rate in (positive, negative) if rate.mean is not None]
    errors = [rate.standard_error for rate in (positive, negative) if rate.standard_error is not None]
    groups = sorted({label.group for label in labels if label.group})
    return Agreement(
        file=name,
        rows=len(labels),
        balanced_accuracy=sum(means) / 2 if len(means) == 2 else None,
        standard_error=math.hypot(*errors) / 2 if len(errors) == 2 else None,
        true_positive_rate=positive,
        true_negative_rate=negative,
        kappa=kappa([(label.supported, judged.supported) for label, judged in pairs if judged.supported is not None]),
        milliseconds_a_claim=1000 * seconds / len(labels),
        accuracy_by_group={
            group: accuracy([pair for pair in pairs if pair[0].group == group])
            for group in (groups if 1 < len(groups) <= MOST_GROUPS else [])
        },
        unscored={label.id: judged.reason for label, judged in pairs if judged.supported is None},
        disagreements=[
            Disagreement(id=label.id, claim=label.claim, label=label.supported, reason=judged.reason)
            for label, judged in pairs
            if judged.supported is not None and judged.supported != label.supported
        ],
    )
