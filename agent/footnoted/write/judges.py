"""Who rules on a draft within the deadline: the checker, then a language model on what the checker is not sure of."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from footnoted.brief import DISAGREEMENTS, Source, Verdict
from footnoted.errors import ModelFailure
from footnoted.evidence.labels import as_shown
from footnoted.options import Options
from footnoted.run.deadline import Deadline
from footnoted.run.log import RunLog
from footnoted.run.model import Case, LanguageModel, Ruling
from footnoted.write.draft import Statement
from footnoted.write.evidence import Passages
from footnoted.write.verdicts import Checked, check_statement
from footnoted_tools.claims.checker import Checker
from footnoted_tools.claims.loading import LEXICAL_ONLY, CheckerLoader, not_in_time
from footnoted_tools.local_models.runtime import side_by_side
from footnoted_tools.text.languages import language_of
from footnoted_tools.text.wording import one_line
from footnoted_tools.text.words import count_words

_IN_A_BATCH = 16
_LONGEST_REASON = 200
_FEWEST_WORDS = 3
_NO_REQUESTS = "Too few requests were left. Raise --max-requests."


@dataclass
class Judges:
    topic: str
    passages: Passages
    sources: Sequence[Source]
    loader: CheckerLoader
    model: LanguageModel | None
    deadline: Deadline
    log: RunLog
    _language: str | None = field(default=None, init=False)
    _headings: Collection[str] = field(default=(), init=False)
    _checker: Checker | None = field(default=None, init=False)
    _has_model_ruled: bool = field(default=False, init=False)

    @property
    def names(self) -> str | None:
        """Of those that have ruled."""
        if self._checker is None:
            return None
        return (
            f"{self._checker.name} + {self.model.name}" if self.model and self._has_model_ruled else self._checker.name
        )

    def keep_to(self, options: Options) -> None:
        """The user's language is allowed, and their own headings are not checked."""
        self._language, self._headings = (
            options.language,
            [line for one in options.outline for line in one.splitlines()],
        )

    async def check(self, statements: Sequence[Statement], *, run_on: bool = True) -> list[Checked]:
        """`run_on` says that each follows the one before it in the draft."""
        checker = self._checker = self._checker or await self._load()
        done: dict[int, Checked] = {}

        def check(at: int) -> None:
            done[at] = self._checked(statements[at], checker)

        try:
            async with self.deadline.share():
                await side_by_side(check, range(len(statements)))
        except TimeoutError:
            if checker.name != "lexical":
                self.log.limit(f"{LEXICAL_ONLY.replace('Claims', 'Some claims')} {self.deadline.advice}")
        checked = [done.get(at) or self._checked(one, Checker()) for at, one in enumerate(statements)]
        return await self._judged(checked, run_on)

    def _checked(self, statement: Statement, checker: Checker) -> Checked:
        if statement.kind == "heading" and statement.text in (DISAGREEMENTS, *self._headings):
            return Checked(statement, "supported")
        checked = check_statement(statement, self.passages, self.topic, checker)
        if checked.verdict == "unchecked" and statement.kind != "code" and self._is_in_a_third_language(statement):
            return replace(checked, verdict=None, reason="it is not in the language of the topic", is_open=False)
        return checked

    def _is_in_a_third_language(self, statement: Statement) -> bool:
        """That would be a way round the check. One that the user asked for may be one that we cannot tell."""
        original = " ".join(one.text for one in self.passages.cited(statement.label.passages).excerpts)
        asked_for = (self._language or "").partition("-")[0]
        allowed = (asked_for, *map(language_of, (original, self.topic)))
        return asked_for in ("", "en") and language_of(statement.in_full) not in allowed

    async def _load(self) -> Checker:
        try:
            async with self.deadline.share(0.5):
                checker = await self.loader.get(self.log.report)
        except TimeoutError:
            checker = self.loader.loaded or not_in_time()
        if checker.limitation:
            self.log.limit(checker.limitation)
        return checker

    async def _judged(self, checked: list[Checked], run_on: bool) -> list[Checked]:
        """If the model fails, the checker's verdicts stand."""
        undecided = [at for at, one in enumerate(checked) if one.is_open and one.statement.label.passages]
        if not (undecided and (model := self.model)):
            return checked
        batches = [undecided[first : first + _IN_A_BATCH] for first in range(0, len(undecided), _IN_A_BATCH)]
        # A request is kept for the repair, unless that leaves none.
        most, tokens = max(model.left.requests - 1, 1), model.left.tokens // len(batches)

        async def heard(batch: list[int]) -> list[Ruling | None] | str:
            cases = [_case(checked, position, run_on) for position in batch]
            cited = {label for case in cases for label in case.passages}
            own = {label: one for label, one in self.passages.by_label.items() if label in cited}
            try:
                async with self.deadline.share():
                    return await model.judge(cases, as_shown(own, self.sources), tokens, self.topic)
            except (TimeoutError, ModelFailure) as error:
                return str(error) or self.deadline.advice

        replies = [*await asyncio.gather(*map(heard, batches[:most])), *[_NO_REQUESTS] * len(batches[most:])]
        for batch, reply in zip(batches, replies, strict=True):
            if isinstance(reply, str):
                self.log.limit(f"The second judge was not heard. {reply}")
                continue
            for position, ruling in zip(batch, reply, strict=True):
                checked[position] = self._after(ruling, checked[position]) if ruling else checked[position]
        if all(isinstance(reply, str) for reply in replies) and not self._has_model_ruled:
            self.model = None
        return checked

    def _after(self, ruling: Ruling, checked: Checked) -> Checked:
        """Support counts only if the judge points to words that are in the passages."""
        statement, cited = checked.statement, self.passages.cited(checked.statement.label.passages)
        found = [cited.holding(words) for words in ruling.words if words.strip()]
        is_enough = sum(map(count_words, ruling.words)) >= (1 if statement.cell else _FEWEST_WORDS)
        if ruling.supported and statement.kind != "heading" and not (is_enough and all(found)):
            return checked
        self._has_model_ruled = True
        if not ruling.supported:
            reason = one_line(ruling.reason)[:_LONGEST_REASON].rstrip(".") or "the passages do not bear it out"
            return replace(checked, verdict=None, reason=f"the second judge found no support: {reason}")
        if statement.kind == "heading":
            return replace(checked, verdict="supported", reason="")
        citations = cited.citations(chain(*found), checked.finding.cells if checked.finding else ())
        verdict: Verdict = "inference" if _is_conclusion(checked) else "supported"
        return replace(checked, verdict=verdict, reason="", citations=citations, is_judged=True)


def _is_conclusion(checked: Checked) -> bool:
    return checked.may_follow or (checked.statement.label.is_conclusion and checked.verdict != "supported")


def _case(checked: Sequence[Checked], position: int, run_on: bool) -> Case:
    one = checked[position].statement
    follows = run_on and position > 0 and one.kind == checked[position - 1].statement.kind == "sentence"
    before = checked[position - 1].statement.text if follows else ""
    return Case(
        one.in_full,
        one.label.passages,
        _is_conclusion(checked[position]),
        one.label.working,
        before,
        one.kind == "heading",
    )
