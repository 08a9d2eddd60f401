"""The lead plans from the first look, sends a researcher after each question, reviews, and sends them again.

The web and the notes are two halves, each with a lead and researchers of its own. Nothing passes between them until the
last outline, whose author has no tools and sets no questions.
"""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap

from footnoted.errors import ModelFailure
from footnoted.evidence.findings import Finding, Findings, SectionPlan, by_turns
from footnoted.evidence.gathered import Gathered
from footnoted.evidence.labels import shown_to_researcher
from footnoted.evidence.select import selecting_ahead
from footnoted.investigate.library import Library
from footnoted.investigate.tools import LEAST_REPLY_TOKENS, NotesTools, ResearchTools, WebTools, described
from footnoted.plan.plan import PLANNING_TIME, Plan
from footnoted.plan.questions import as_query
from footnoted.run import Run
from footnoted.run.calls import key_of
from footnoted.run.model import Budget, Direction, LanguageModel, PlannedQuestion, ShownPassage, as_data
from footnoted.sources import Passage, Source
from footnoted_tools.text.wording import one_line

# Kept for writing, judging and repairing.
_WRITING = Budget(tokens=12_000, requests=4)
_WRITING_SHARE, _WRITING_TIME, _WRITING_REPLIES = 0.3, 0.3, 6
_RESEARCH_TIME = 0.75
_LEAD_SHARE, _ROUND_SHARE = 0.25, 0.7
_LEAST_FOR_A_RESEARCHER = Budget(tokens=4000, requests=1)
_USUAL_TURNS = 4
_MOST_REPLY_TOKENS = 3500
_PAGES_WITHOUT_TOOLS = 3
_LONGEST_REMARK = 1000
_FELL_SHORT = "The model's own research fell short, so the rules' search made up for it."
_FOLLOWS_UP = "It follows up earlier research. The first passages show its subject."
_NO_BUDGET = "What is left of the limits is kept for the writer. Raise --max-requests and --max-tokens."
_NO_TIME = "What is left of the time is kept for the writer. Allow more with --timeout."


@dataclass
class _Half:
    tools: type[ResearchTools]
    place: str
    sources: list[Source]
    to_ask: list[PlannedQuestion] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    outline: list[SectionPlan] = field(default_factory=list)
    is_reviewed: bool = False
    """Since its last findings."""

    @property
    def passages(self) -> list[Passage]:
        return by_turns(finding.passages for finding in self.findings)


async def investigate(run: Run, plan: Plan, gathered: Gathered) -> Findings:
    """Adds what the researchers read to `gathered`."""
    if run.models.planner is None:
        return Findings()
    with selecting_ahead(run, plan, gathered):
        return await _Lead(run, run.models.planner, plan, gathered).findings()


class _Lead:
    def __init__(self, run: Run, model: LanguageModel, plan: Plan, gathered: Gathered) -> None:
        self._run, self._model, self._plan, self._gathered = run, model, plan, gathered
        self._asked, self._limits, self._log = run.assignment(plan.topic), run.options.limits, run.log
        self._library, self._halves = Library(run), list[_Half]()
        self._pages_left, self._sent, self._is_whole = self._limits.more_pages, 0, True

    async def findings(self) -> Findings:
        outline: list[SectionPlan] = []
        try:
            async with self._run.deadline.share(PLANNING_TIME):
                await self._begin()
            async with self._run.deadline.share(_RESEARCH_TIME):
                await self._go_round()
                outline = await self._last_outline()
        except TimeoutError:
            self._fell_short("It did not finish in its share of the time. Allow more with --timeout.")
        halves = self._halves
        read = [source for half in halves for source in half.sources]
        await self._library.hand_over(read, [one for half in halves for one in half.passages], self._gathered)
        self._gathered.blocked |= self._library.web.met_outage
        for limitation in self._library.web.limitations():
            self._log.limit(limitation)
        self._log.report_read(len(self._gathered.sources))
        each = [finding for half in halves for finding in half.findings]
        outline = outline or [*{one.heading: one for half in halves for one in half.outline}.values()]
        return Findings(each, outline, self._is_whole and any(finding.passages for finding in each))

    async def _begin(self) -> None:
        gathered, tools, subject = self._gathered, self._run.tools, self._run.record.subject
        if gathered.on_the_web is not None and not (subject and subject.is_private):
            indexes = f", and search these if a hint names one: {described(tools.specialists)}"
            place = "the web" + indexes * bool(tools.specialists)
            self._halves.append(_Half(WebTools, place, await self._whole(gathered.on_the_web)))
        if gathered.notes_passages or gathered.held:
            place = "the user's own documents" + " (others search the web)" * bool(self._halves and tools.notes)
            self._halves.append(_Half(NotesTools, place, await self._whole(gathered.held)))
        if not self._halves:
            return
        if self._plan.is_settled:
            texts = [f"{one.text}: {self._plan.topic}" if one.is_item else one.text for one in self._plan.questions]
            hint = _FOLLOWS_UP if subject and subject.is_private else ""
            for half in self._halves:
                half.to_ask = [PlannedQuestion(question=text, hint=hint) for text in texts]
            return
        # The plan costs about as much as one researcher.
        spare = self._spare().share(1 / len(self._halves))
        if (most := min(_researchers_for(spare) - 1, self._limits.questions)) < 1:
            self._fell_short(_NO_BUDGET)
            return
        self._log.report(f"Planning with {self._model.name}")
        with self._log.step("plan") as span:
            await self._plan_halves(most, spare.share(_LEAD_SHARE).tokens)
            span.set_attribute("queries", questions := [one.question for half in self._halves for one in half.to_ask])
        if questions:
            self._log.report_plan(questions)

    async def _whole(self, sources: Sequence[Source]) -> list[Source]:
        return [await self._library.whole(source) for source in sources if source in self._gathered.sources]

    async def _plan_halves(self, most: int, tokens: int) -> None:
        async def plan(half: _Half, first_look: Sequence[ShownPassage]) -> None:
            direction = await self._model.plan(self._asked, half.place, first_look, most, tokens)
            half.to_ask, half.outline = direction.questions, _outline(direction, {})

        query, size = as_query(self._plan.topic), self._reply_tokens(Budget(tokens * _USUAL_TURNS, 1))
        looks = await _openings(one.tools(self._run, self._library, one.sources, query, size) for one in self._halves)
        await self._together(map(plan, self._halves, looks))

    async def _go_round(self) -> None:
        for left in range(self._limits.rounds, -1, -1):
            before = [len(half.passages) for half in self._halves]
            if not any(half.to_ask for half in self._halves):
                return
            with self._log.step("investigate"):
                await self._send_researchers(_ROUND_SHARE if left else 1)
            # After a first round that found nothing, other questions may. After a later one, the gain has run out.
            halves = [
                half
                for half, count in zip(self._halves, before, strict=True)
                if (len(half.passages) > count or left == self._limits.rounds)
                and any(finding.is_finished for finding in half.findings)
            ]
            spare = self._spare().share(1 / max(len(halves), 1))
            most = min(_researchers_for(spare) - 2, self._limits.questions)
            if not (left and halves and most > 0 and self._has_time("review", left)):
                return
            with self._log.step("review") as span:
                await self._together(self._review(half, most, spare.share(2 * _LEAD_SHARE).tokens) for half in halves)
                span.set_attribute("queries", [one.question for half in halves for one in half.to_ask])

    async def _send_researchers(self, share: float) -> None:
        jobs = [
            (self._halves[side], self._halves[side].to_ask[at])
            for side, at in by_turns(
                [(side, at) for at in range(len(half.to_ask))] for side, half in enumerate(self._halves)
            )
        ]
        spare = self._spare()
        # Rather no second round than a question with no researcher, or researchers with no tools.
        budget = spare.share(share) if _researchers_for(spare.share(share)) >= 3 * len(jobs) else spare
        sent = jobs[: _researchers_for(budget)] if self._has_time("round", self._sent) else []
        if len(sent) < len(jobs):
            self._fell_short(_NO_BUDGET if _researchers_for(budget) < len(jobs) else _NO_TIME)
        each = budget.share(1 / max(len(sent), 1))
        each = Budget(each.tokens, min(each.requests, self._limits.turns + 1))
        toolboxes = [self._toolbox(half, one, each, self._sent + at) for at, (half, one) in enumerate(sent, 1)]
        on_the_web = [tools for tools in toolboxes if isinstance(tools, WebTools)]
        pages = int(self._pages_left * share)
        for at, tools in enumerate(on_the_web):
            tools.new_pages = len(range(at, pages, len(on_the_web)))
        self._sent += len(sent)
        findings = [Finding(question.question) for _, question in jobs]

        async def research(at: int, opening: Sequence[ShownPassage]) -> None:
            findings[at] = await self._research(sent[at][1], opening, toolboxes[at], each)

        try:
            if not self._model.has_tools:
                await asyncio.gather(*(tools.read_best_results(_PAGES_WITHOUT_TOOLS) for tools in on_the_web))
            await self._together(starmap(research, enumerate(await _openings(toolboxes))))
        finally:
            # In the plan's order, not in order of arrival. What was found before the time ran out is kept.
            for (half, _), finding in zip(jobs, findings, strict=True):
                half.findings.append(finding)
                half.to_ask, half.is_reviewed = [], False
            for (half, _), finding, toolbox in zip(sent, findings, toolboxes, strict=False):
                read = dict.fromkeys([*toolbox.opened, *(passage.source for passage in finding.passages)])
                half.sources += (new := [source for source in read if source not in half.sources])
                self._pages_left -= len(new) * toolbox.is_web
            for tools in on_the_web:
                self._library.web.keep(tools.asked_for)

    def _toolbox(self, half: _Half, question: PlannedQuestion, budget: Budget, number: int) -> ResearchTools:
        size, tell = self._reply_tokens(budget), partial(self._log.report_researcher, number)
        has_time = partial(self._has_time, number)
        query = as_query(self._plan.follow_up.with_subject(question.question))
        tools = half.tools(self._run, self._library, half.sources, query, size, has_time, tell)
        tools.is_storable = not (tools.is_web and self._run.tools.has_transient_results)
        tell(question.question)
        return tools

    async def _research(
        self, question: PlannedQuestion, opening: Sequence[ShownPassage], tools: ResearchTools, budget: Budget
    ) -> Finding:
        task = "\n".join([f"Question: {question.question}", *[f"Hint: {question.hint}"] * bool(question.hint)])
        with self._log.step("researcher", question=question.question, in_notes=not tools.is_web) as span:
            found = await self._model.research(self._asked, task, opening, tools, budget)
            span.set_attribute("evidence", found.evidence)
        summary, still_open = (one_line(as_data(text))[:_LONGEST_REMARK] for text in (found.summary, found.open))
        passages = [tools.shown[label] for label in found.evidence]
        return Finding(question.question, passages, summary, still_open, is_finished=True, has_looked=tools.was_used)

    async def _review(self, half: _Half, most: int, tokens: int) -> None:
        direction, outline = await self._direction([half], half.place, most, tokens)
        # The same question again would get the same answer.
        asked = {finding.question.casefold() for finding in half.findings if finding.is_finished}
        half.to_ask = [one for one in direction.questions if one.question.casefold() not in asked]
        half.outline, half.is_reviewed = outline or half.outline, bool(outline)

    async def _last_outline(self) -> list[SectionPlan]:
        """For sections that are written apart, each needs its evidence, from both halves and every round."""
        halves = [half for half in self._halves if half.passages]
        if len(halves) == 1 and halves[0].is_reviewed:
            return halves[0].outline
        outline: list[SectionPlan] = []

        async def ask() -> None:
            tokens = self._model.left.share(_LEAD_SHARE).tokens
            outline.extend((await self._direction(halves, "nothing more: the research is over", 0, tokens))[1])

        if halves and self._run.options.is_by_section and self._spare().requests and self._has_time("outline", 0):
            with self._log.step("review"):
                await self._together([ask()])
        return outline

    async def _direction(
        self, halves: Sequence[_Half], place: str, most: int, tokens: int
    ) -> tuple[Direction, list[SectionPlan]]:
        passages = by_turns(finding.passages for half in halves for finding in half.findings)
        labels = {passage: f"E{number}" for number, passage in enumerate(passages, 1)}
        lines = [_reported(finding, labels) for half in halves for finding in half.findings]
        planned = [f"- {one.heading}: {one.purpose}" for half in halves for one in half.outline]
        state = "\n\n".join([*lines, "\n".join(["The outline so far:", *planned]) * bool(planned)]).strip()
        shown = [shown_to_researcher(label, passage) for passage, label in labels.items()]
        direction = await self._model.review(self._asked, place, state, shown, most, tokens)
        return direction, _outline(direction, {label: passage for passage, label in labels.items()})

    async def _together(self, calls: Iterable[Awaitable[None]]) -> None:
        """One that fails leaves the others to finish. Failures are told in the plan's order."""

        async def failure_of(call: Awaitable[None]) -> ModelFailure | None:
            try:
                await call
            except ModelFailure as failure:
                return failure
            return None

        for failure in filter(None, await asyncio.gather(*map(failure_of, calls))):
            self._is_whole = False
            # If the model cannot be used at all, that is told once, as the reason for the dossier.
            if not failure.lasting or self._sent:
                self._fell_short(str(failure))

    def _spare(self) -> Budget:
        left, kept = self._model.left, self._model.limit.share(_WRITING_SHARE)
        sections = len(self._run.options.outline)
        return Budget(
            max(left.tokens - max(kept.tokens, _WRITING.tokens), 0),
            max(left.requests - max(kept.requests, _WRITING.requests + sections), 0),
        )

    def _reply_tokens(self, budget: Budget) -> int:
        """Each turn pays again for all the replies before it."""
        affordable = budget.tokens / sum(range(_USUAL_TURNS + 1))
        return int(max(LEAST_REPLY_TOKENS, min(_MOST_REPLY_TOKENS, affordable, self._model.prompt_room / _USUAL_TURNS)))

    def _has_time(self, *when: object) -> bool:
        """For one more reply, and then for all that writing takes at this model's pace."""
        deadline = self._run.deadline
        replies = _WRITING_REPLIES + 2 * self._run.options.is_by_section
        has_time = deadline.remaining > max(
            replies * deadline.pace, _WRITING_TIME * deadline.seconds + 2 * deadline.pace
        )
        # A run that was interrupted is resumed as if it had not been.
        if not deadline.interrupted and not self._run.tools.calls.decided(key_of("time", *when), has_time or None):
            self._log.limit(f"The model's research was cut short. {_NO_TIME}")
            return False
        return not deadline.interrupted

    def _fell_short(self, reason: str) -> None:
        self._is_whole = False
        if not self._run.deadline.interrupted and reason != _NO_TIME:
            self._log.limit(f"{_FELL_SHORT} {reason}")


async def _openings(toolboxes: Iterable[ResearchTools]) -> list[list[ShownPassage]]:
    """All are ready before any is sent, or what one request learns of the server would reach another by chance."""
    return await asyncio.gather(*(tools.opening() for tools in toolboxes))


def _researchers_for(budget: Budget) -> int:
    return min(budget.tokens // _LEAST_FOR_A_RESEARCHER.tokens, budget.requests // _LEAST_FOR_A_RESEARCHER.requests)


def _reported(finding: Finding, labels: dict[Passage, str]) -> str:
    if not finding.is_finished:
        return f"Asked: {finding.question}\nIts researcher did not finish."
    said = {"Asked": finding.question, "Found": finding.summary, "Still open": finding.open}
    said["Passages"] = ", ".join(labels[passage] for passage in finding.passages) or "none"
    return "\n".join(f"{name}: {text}" for name, text in said.items() if text)


def _outline(direction: Direction, passages: dict[str, Passage]) -> list[SectionPlan]:
    return [
        SectionPlan(one.heading, one.purpose, [passages[label] for label in one.evidence if label in passages])
        for one in direction.outline
    ]
