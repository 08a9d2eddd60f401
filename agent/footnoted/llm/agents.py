"""The planner, the writer and the judge."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import date
from importlib.resources import files
from itertools import groupby

import logfire
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.models.instrumented import InstrumentationSettings

from footnoted.author import Author, Draft, Plan, Repairs, Ruling, Sentence, ShownPassage
from footnoted.brief import Usage
from footnoted.deadline import Deadline
from footnoted.errors import ModelFailure
from footnoted.journal import Journal
from footnoted.llm.caller import Caller, Output, Request
from footnoted.llm.meter import Meter
from footnoted.llm.models import build_model, key_variable
from footnoted.llm.recovery import recover_draft, recover_plan, recover_repairs, recover_ruling, without_thinking
from footnoted.options import Limits
from footnoted.settings import ModelSettings
from footnoted_tools.claims.evidence import Excerpt


@asynccontextmanager
async def open_author(
    settings: ModelSettings, limits: Limits, today: date, deadline: Deadline, journal: Journal, spans: logfire.Logfire
) -> AsyncIterator[Author]:
    """A model that cannot be set up still gives an author, whose every call fails with the reason."""
    meter = Meter(settings.max_tokens or limits.tokens, settings.max_requests or limits.requests)
    tracing = Instrumentation(
        settings=InstrumentationSettings(
            tracer_provider=spans.config.get_tracer_provider(), include_model_request_parameters=False
        )
    )
    async with AsyncExitStack() as opened:
        caller: Caller | ModelFailure
        try:
            model = await opened.enter_async_context(build_model(settings))
            caller = Caller(model, key_variable(settings), meter, tracing, deadline, journal)
        except ModelFailure as failure:
            caller = failure
        yield _ModelAuthor(caller, settings.name, meter, today, journal)


class _ModelAuthor:
    def __init__(self, caller: Caller | ModelFailure, name: str, meter: Meter, today: date, journal: Journal) -> None:
        self._caller = caller
        self._name = name
        self._meter = meter
        self._today = today
        self._journal = journal
        self._shown: set[str] = set()

    @property
    def usage(self) -> Usage:
        return self._meter.usage

    def was_shown(self, passage_id: str) -> bool:
        return passage_id in self._shown

    async def plan(self, topic: str, most: int) -> Plan:
        request = Request("planner", self._instructions("plan", most=most), f"Topic: {topic}", [], Plan, recover_plan)
        plan = await self._call(request, [])
        for planned in plan.questions:
            planned.question = without_thinking(planned.question)
            planned.queries = [without_thinking(query) for query in planned.queries]
        return plan

    async def write(self, topic: str, questions: Sequence[str], passages: Sequence[ShownPassage], words: int) -> Draft:
        task = "\n".join(
            [f"Topic: {topic}", *(f"Sub-question: {question}" for question in questions if question != topic)]
        )
        instructions = self._instructions("write", words=words)
        draft = await self._call(
            Request("writer", instructions, task, [*map(_tagged, passages)], Draft, recover_draft), passages
        )
        for section in draft.sections:
            section.heading = without_thinking(section.heading)
            _drop_thinking(section.sentences)
        return draft

    async def repair(
        self, topic: str, failures: Sequence[tuple[Sentence, str]], passages: Sequence[ShownPassage]
    ) -> Repairs:
        lines = [
            f"{number}. {sentence.text} (It cited {', '.join(sentence.evidence) or 'nothing'}, and failed: {reason}.)"
            for number, (sentence, reason) in enumerate(failures, 1)
        ]
        task = "\n".join([f"Topic: {topic}", "Sentences to correct:", *lines])
        request = Request(
            "repair", self._instructions("repair"), task, [*map(_tagged, passages)], Repairs, recover_repairs
        )
        repairs = await self._call(request, passages)
        _drop_thinking(repairs.sentences)
        return repairs

    async def judge(self, claim: str, evidence: Sequence[Excerpt]) -> Ruling:
        lines = [
            "\n".join(filter(None, (context and f"({context})", " ".join(excerpt.text for excerpt in excerpts))))
            for context, excerpts in groupby(evidence, key=lambda excerpt: excerpt.context)
        ]
        # One passage, so that none is left off to fit: a ruling on a part of the evidence would mislead.
        passage = _tagged(ShownPassage("E1", "\n".join(lines), "", "", None, from_notes=False))
        request = Request("judge", self._instructions("judge"), f"Claim: {claim}", [passage], Ruling, recover_ruling)
        return await self._call(request, [])

    async def _call(self, request: Request[Output], passages: Sequence[ShownPassage]) -> Output:
        if isinstance(self._caller, ModelFailure):
            raise self._caller
        self._caller.require_working()
        requests_before = self.usage.requests
        try:
            output, count = await self._caller.call(request)
        finally:
            # A request that failed was still seen.
            if self.usage.requests > requests_before:
                kinds = [
                    "passages from your notes" if passage.from_notes else "passages from the web"
                    for passage in passages
                ]
                for seen in ["the topic", *kinds]:
                    self._journal.disclose(f"{self._name} at {self._caller.host}", seen)
        self._shown.update(passage.id for passage in passages[:count])
        return output

    def _instructions(self, name: str, **values: int) -> str:
        template = (files("footnoted.llm") / "prompts" / f"{name}.md").read_text(encoding="utf-8")
        return template.format(today=self._today.isoformat(), **values)


def _drop_thinking(sentences: list[Sentence]) -> None:
    for sentence in sentences:
        sentence.text = without_thinking(sentence.text)


def _tagged(passage: ShownPassage) -> str:
    described = {"source": passage.source, "section": passage.section, "published": passage.published}
    attributes = "".join(f' {name}="{_attribute(value)}"' for name, value in described.items() if value)
    # A page must not be able to close its own passage and forge another.
    text = re.sub(r"<(?=\s*/?\s*passage)", "&lt;", passage.text, flags=re.I)
    return f'<passage id="{passage.id}"{attributes}>{text}</passage>'


def _attribute(value: str) -> str:
    return " ".join(value.translate(str.maketrans({'"': "'", "<": " ", ">": "/"})).split())[-160:]
