"""The queries that are searched, and that evidence is ranked against."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from footnoted.plan.parts import clauses
from footnoted.plan.questions import SubQuestion, as_query
from footnoted.sources import Passage


class Kind(IntEnum):
    TOPIC = 0
    """The topic, or a sub-question of the user's, which stands on its own as the topic does."""
    QUESTION = 1
    PART = 2
    """One of the things compared, or one clause of a long question."""
    LEAD = 3


@dataclass(frozen=True)
class Lead:
    """A name that the evidence introduced."""

    name: str
    found_in: Passage
    strength: float
    """From 0 to 1."""
    still_open: tuple[str, ...]
    """The terms of the question that its passage does not hold."""


@dataclass(frozen=True)
class Search:
    text: str
    kind: Kind
    question: int | None = None
    """The sub-question that it serves, if it serves only one."""
    lead: Lead | None = None
    is_clause: bool = False
    made_from: str = field(default="", compare=False)
    """The topic as it was asked. A long one is cut down to keywords, which do not show its language."""


def searches_for(topic: str, questions: Sequence[SubQuestion]) -> list[Search]:
    searches = [Search(as_query(topic), Kind.TOPIC, made_from=topic)]
    for number, question in enumerate(questions):
        kind = Kind.TOPIC if question.by_user else Kind.PART if question.is_item else Kind.QUESTION
        searches += [Search(query, kind, number) for query in question.queries]
        searches += [Search(as_query(clause), Kind.PART, number, is_clause=True) for clause in clauses(question.text)]
    distinct: dict[str, Search] = {}
    for search in searches:
        distinct.setdefault(search.text, search)
    return list(distinct.values())
