"""What the pipeline asks of a model, and the typed output that it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pydantic import BaseModel, Field

from footnoted.brief import Usage
from footnoted_tools.claims.evidence import Excerpt


class PlannedQuestion(BaseModel):
    question: str = Field(description="A self-contained question that names its subject.")
    queries: list[str] = Field(default=[], description="One or two short search queries.")


class Plan(BaseModel):
    """The sub-questions to research."""

    questions: list[PlannedQuestion]


class Sentence(BaseModel):
    text: str = Field(description="One sentence, with no URL and no citation marks.")
    evidence: list[str] = Field(description="The ids of the passages that state it.")
    inference: bool = Field(default=False, description="True for a conclusion drawn from your other sentences.")


class Section(BaseModel):
    heading: str = Field(default="", description="A question or a few plain words. Empty for the opening answer.")
    sentences: list[Sentence]


class Draft(BaseModel):
    """The brief. The first section is the direct answer."""

    sections: list[Section]


class Repairs(BaseModel):
    """The corrected sentences, in the order given."""

    sentences: list[Sentence]


class Ruling(BaseModel):
    """Whether the passage supports the claim."""

    reason: str = ""
    supported: bool


@dataclass(frozen=True)
class ShownPassage:
    """A passage as the model sees it: a label and text, and no URL."""

    id: str
    text: str
    source: str
    section: str
    published: str | None
    from_notes: bool


class Author(Protocol):
    """Each method raises `ModelFailure`, and leaves the deadline to its caller."""

    @property
    def usage(self) -> Usage: ...

    async def plan(self, topic: str, most: int) -> Plan:
        """It sees the topic alone: whatever forms a web query must never see the notes."""

    async def write(self, topic: str, questions: Sequence[str], passages: Sequence[ShownPassage], words: int) -> Draft:
        """Passages come best first; those that do not fit are left off the end."""

    async def repair(
        self, topic: str, failures: Sequence[tuple[Sentence, str]], passages: Sequence[ShownPassage]
    ) -> Repairs: ...

    async def judge(self, claim: str, evidence: Sequence[Excerpt]) -> Ruling: ...

    def was_shown(self, passage_id: str) -> bool: ...
