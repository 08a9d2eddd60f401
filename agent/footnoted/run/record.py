"""The record of one run. The command renders it and the evals score it."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from footnoted.brief import Brief, Citation
from footnoted.run.calls import Outcomes

PIPELINE_VERSION = 8
"""Raise it with any change that would make the same recorded calls give another brief, or ask for other calls."""
State = Literal["running", "finished", "interrupted", "failed"]


class Read(BaseModel):
    """A text that a tool returned in this run. Logged apart from the brief, so that it can vouch for its sources."""

    url: str
    sha256: str


class DraftedSentence(BaseModel):
    """A sentence as the model first wrote it, before the check."""

    text: str
    evidence: list[str]
    citations: list[Citation]
    """The whole passages that its labels name; an unknown label has none."""
    kept: bool


class Gathering(BaseModel):
    """One search for an assistant's evidence."""

    run_id: str
    topic: str
    plan: bool | tuple[str, ...]
    most: int
    """How many passages its depth allowed."""
    labels: list[str]
    """Of the passages that it found, best first."""
    status: Literal["answered", "partial", "no_evidence"]
    limitations: list[str]


class Handout(BaseModel):
    """The evidence that an assistant writes from."""

    dossier: Brief
    """The run's brief until a draft passes. It lists every source that was read."""
    passages: dict[str, Citation]
    gatherings: list[Gathering]


class Subject(BaseModel):
    """What a follow-up question was taken to be about."""

    text: str
    is_private: bool
    """It is from the topic of a run that did not search the web."""


class Origin(BaseModel):
    """The run whose evidence another model wrote from."""

    run_id: str
    options: dict[str, Any]
    brief: Brief | None = None
    subject: Subject | None = None
    page_starts: dict[str, list[int]] = {}
    is_rebuilt: bool = True
    """False if its calls do not fit this pipeline. The evidence is then selected from its brief's sources."""


class RunRecord(BaseModel):
    format_version: Literal[1] = 1
    pipeline_version: int | None = None
    """Of the pipeline that last ran it. The first releases did not name one."""
    run_id: str
    topic: str
    started_at: datetime
    state: State = "running"
    options: dict[str, Any] = {}
    rankers: list[str] = ["bm25"]
    checker: str | None = None
    subject: Subject | None = None
    reads: list[Read] = []
    page_starts: dict[str, list[int]] = {}
    """Of each PDF that was read, by hash, so that a follow-up can cite its pages."""
    draft: list[DraftedSentence] = []
    handout: Handout | None = None
    brief: Brief | None = None
    error: str | None = None
    origin: Origin | None = None
    time_limit_met: float | None = None
    """The limit in seconds, if a step ran out of its share of it."""
    calls: Outcomes = Field(default={}, exclude=True, repr=False)
    """Stored beside the record, and loaded only to run it again."""
    is_saved: bool = Field(default=False, exclude=True)
    texts: dict[str, str] = Field(default={}, exclude=True, repr=False)
    """Source texts by hash. They are stored once, beside the records."""

    @property
    def stored_origin(self) -> Brief | None:
        """For a run that takes its origin's plan and sources from that brief, and searches nothing itself."""
        return self.origin.brief if self.origin and not self.origin.is_rebuilt else None

    def as_origin(self) -> Origin:
        """All that a run which writes again needs of this one, apart from its texts and calls."""
        return Origin(
            run_id=self.run_id,
            options=self.options,
            brief=self.brief,
            subject=self.subject,
            page_starts=self.page_starts,
        )

    def reopened(self) -> "RunRecord":
        """As it was before it ran, but for the texts, which its stored calls refer to."""
        kept = self.model_dump(include={"run_id", "topic", "started_at", "options", "origin", "time_limit_met"})
        return RunRecord(**kept, texts=self.texts)
