"""Has the model write its report: in one call, or each section from its own evidence and then the opening."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from footnoted.brief import Citation
from footnoted.errors import ModelFailure
from footnoted.evidence.findings import Findings, SectionPlan, by_turns
from footnoted.evidence.labels import as_shown, cite_whole
from footnoted.outline import heading_of
from footnoted.run import Run
from footnoted.run.model import LanguageModel, Part, estimate_tokens
from footnoted.sources import Source
from footnoted.write.checking_ahead import checking_ahead
from footnoted.write.draft import ParsedDraft, in_sections, parse_draft
from footnoted.write.evidence import Passages
from footnoted_tools.ranking.bm25 import Bm25
from footnoted_tools.text.wording import counted
from footnoted_tools.text.words import key_terms, terms

# A writer overshoots, and what is past the limit is cut.
_AIM = 0.85
_OPENING_SHARE, _LONGEST_OPENING = 0.2, 250
_LONGEST_SECTION = 900
_LEAST_SECTION_TOKENS = 1200
_FOR_A_BARE_SECTION = 5
# Of what is left: the rest is for the opening, the judge and the repair.
_SECTIONS_SHARE, _SECTIONS_TIME = 0.6, 0.7
_REQUESTS_AFTER_SECTIONS = 1


@dataclass(frozen=True)
class Report:
    writer: LanguageModel
    passages: dict[str, Citation]
    """Those that a writer was shown."""
    draft: ParsedDraft
    unwritten: list[str] = field(default_factory=list)
    """The headings of the sections whose writer failed."""
    lacks_opening: bool = False


@dataclass
class _Section:
    heading: str
    purpose: str
    labels: list[str]


class Writers:
    def __init__(
        self, run: Run, model: LanguageModel, topic: str, passages: dict[str, Citation], sources: Sequence[Source]
    ) -> None:
        self._run, self._model, self._asked = run, model, run.assignment(topic)
        self._passages, self._shown = passages, {one.id: one for one in as_shown(passages, sources)}
        self._words = max(int((run.options.max_words or run.options.limits.brief_words) * _AIM), 1)
        self._seen: set[str] = set()
        self._topic, self._citable = topic, citable(passages, sources)

    async def report(self, findings: Findings, to_cover: Sequence[str]) -> Report:
        sections = self._sections(findings) if self._run.options.is_by_section else []
        notes = [*(f"Also cover: {question}" for question in to_cover), *_what_is_open(findings)]
        if sections and self._can_afford(sections):
            self._run.log.report(f"Writing {counted(len(sections), 'section')}")
            with (
                self._run.log.step("write", passages=len(self._passages), sections=len(sections)),
                checking_ahead(self._topic, self._citable, self._run.models.checker) as on_written,
            ):
                return await self._by_section(sections, notes, on_written)
        self._run.log.report("Writing")
        with self._run.log.step("write", passages=len(self._passages)):
            task = "\n".join([*self._outline(sections or findings.outline), *notes])
            text = await self._write("whole", task, [*self._passages], self._words, self._model.left.tokens)
        return self._finished(parse_draft(text))

    def _can_afford(self, sections: Sequence[_Section]) -> bool:
        """They are all sent before any is paid for, each with the outline and one passage at least."""
        left, outline = self._model.left, estimate_tokens("".join(self._outline(sections)))
        least = sum(
            _LEAST_SECTION_TOKENS + outline + estimate_tokens(self._shown[one.labels[0]].text) for one in sections
        )
        return len(sections) + _REQUESTS_AFTER_SECTIONS <= left.requests and least <= left.tokens * _SECTIONS_SHARE

    def _outline(self, sections: Sequence[_Section | SectionPlan]) -> list[str]:
        whose = (
            "Keep to this outline:" if self._asked.outline else "A first outline, to change as the passages call for:"
        )
        lines = [f"- {one.heading}: {one.purpose}".removesuffix(": ") for one in sections]
        return [whose, *lines] if lines else []

    def _sections(self, findings: Findings) -> list[_Section]:
        """The user's, with what the lead gave each; or the lead's; or one for each question."""
        planned = findings.outline
        if not planned and len(questions := [one for one in findings.each if one.passages]) > 1:
            planned = [SectionPlan(one.question, "", one.passages) for one in questions]
        if outline := self._asked.outline:
            by_heading = {one.heading.casefold(): one for one in planned}
            named = [by_heading.get(heading_of(section).casefold()) for section in outline]
            # A lead that has reworded them has still kept their order.
            leads = planned if len(planned) == len(outline) and not all(named) else named
            planned = [
                SectionPlan(
                    heading_of(section),
                    "; ".join(filter(None, [*section.splitlines()[1:], lead.purpose if lead else ""])),
                    lead.passages if lead else [],
                )
                for section, lead in zip(outline, leads, strict=True)
            ]
        planned = _merged(planned)
        labels = {(one.source, one.start, one.end): label for label, one in self._passages.items()}
        sections = [
            _Section(
                one.heading,
                one.purpose,
                [labels[cited.source, cited.start, cited.end] for cited in map(cite_whole, one.passages)],
            )
            for one in planned
        ]
        self._share_out_the_rest(sections)
        return sections

    def _share_out_the_rest(self, sections: Sequence[_Section]) -> None:
        """By their words: the lead may not have seen a passage, and a weak one gives out none."""
        index = Bm25.build(terms(f"{one.source} {one.section} {one.text}") for one in self._shown.values())
        labels, given = [*self._shown], {label for section in sections for label in section.labels}
        fits = [dict(index.top(key_terms(f"{one.heading} {one.purpose}"), len(labels))) for one in sections]
        for section, fit in zip(sections, fits, strict=True):
            section.labels = section.labels or ([labels[at] for at in fit] or labels)[:_FOR_A_BARE_SECTION]
        for at, label in enumerate(labels) if sections else ():
            best = sections[max(range(len(sections)), key=lambda number: fits[number].get(at, 0))]
            best.labels += [label] * (label not in given and label not in best.labels)

    async def _by_section(
        self, sections: Sequence[_Section], notes: Sequence[str], on_written: Callable[[str], None]
    ) -> Report:
        opening_words = max(min(int(self._words * _OPENING_SHARE), _LONGEST_OPENING), 1)
        sizes = [sum(len(self._shown[label].text) for label in one.labels) for one in sections]
        # Half evenly, and half by its evidence.
        shares = [(1 / len(sizes) + size / sum(sizes)) / 2 for size in sizes]
        tokens = self._model.left.tokens * _SECTIONS_SHARE

        async def body_of(section: _Section, share: float) -> str | ModelFailure:
            others = [f"- {one.heading}: {one.purpose}".removesuffix(": ") for one in sections if one is not section]
            task = [
                *["The other sections, which are not yours:", *others] * bool(others),
                f"Section: {section.heading}",
            ]
            task += [f"Purpose: {section.purpose}"] * bool(section.purpose)
            words = max(min(int((self._words - opening_words) * share), _LONGEST_SECTION), 1)
            try:
                text = "\n".join(task)
                body = await self._write("section", text, section.labels, words, int(tokens * share), _SECTIONS_TIME)
            except ModelFailure as failure:
                return failure
            on_written(body)
            return body

        replies = await asyncio.gather(*map(body_of, sections, shares))
        bodies = {one.heading: body for one, body in zip(sections, replies, strict=True) if isinstance(body, str)}
        for failure in (reply for reply in replies if isinstance(reply, ModelFailure)):
            self._do_without("A section", failure, can=bool(bodies))
        opening = ""
        try:
            opening = await self._opening(bodies, notes, opening_words)
        except ModelFailure as failure:
            self._do_without("The opening answer", failure)
        unwritten = [one.heading for one in sections if one.heading not in bodies]
        return self._finished(in_sections(opening, bodies), unwritten, lacks_opening=not opening)

    async def _opening(self, bodies: dict[str, str], notes: Sequence[str], words: int) -> str:
        tokens = self._model.left.tokens // 2
        written = "".join(bodies.values())
        # In a small context, the start of each section leaves room for some passages.
        kept = min(min(self._model.prompt_room, tokens / 2) * 0.4 / (estimate_tokens(written) or 1), 1)
        starts = {heading: body[: int(len(body) * kept)] for heading, body in bodies.items()}
        cited = by_turns(re.findall(r"\bE\d+\b", body) for body in starts.values())
        labels = [label for label in cited if label in self._seen] or [*self._passages]
        sections = [f"## {heading}\n\n{body}" for heading, body in starts.items()]
        task = "\n\n".join(["The sections:", *sections, "(End of the sections.)", *notes])
        return await self._write("opening", task, labels, words, tokens)

    def _do_without(self, what: str, failure: ModelFailure, *, can: bool = True) -> None:
        if self._run.options.strict or not can:
            raise failure
        self._run.log.limit(f"{what} was not written, because the model failed. {failure}")

    async def _write(
        self, part: Part, task: str, labels: Sequence[str], words: int, tokens: int, time_share: float = 1
    ) -> str:
        deadline, passages = self._run.deadline, [self._shown[label] for label in labels]
        rounded = words // 10 * 10 or words
        try:
            async with deadline.share(time_share):
                text, count = await self._model.write(self._asked, part, task, passages, rounded, tokens)
        except TimeoutError as error:
            raise ModelFailure(f"The model had not finished when {deadline.cause}. {deadline.advice}") from error
        self._seen.update(labels[:count])
        return text

    def _finished(self, draft: ParsedDraft, unwritten: Sequence[str] = (), *, lacks_opening: bool = False) -> Report:
        passages = {label: passage for label, passage in self._passages.items() if label in self._seen}
        return Report(self._model, passages, draft, [*unwritten], lacks_opening)


def citable(passages: dict[str, Citation], sources: Sequence[Source]) -> Passages:
    page_starts, texts = {one.sha256: one.page_starts for one in sources}, {one.sha256: one.text for one in sources}
    return Passages(passages, sources, page_starts, texts)


def _merged(planned: Sequence[SectionPlan]) -> list[SectionPlan]:
    """Two with one heading are one section."""
    by_heading: dict[str, SectionPlan] = {}
    for one in planned:
        first = by_heading.get(one.heading, SectionPlan(one.heading))
        purpose = "; ".join(filter(None, dict.fromkeys((first.purpose, one.purpose))))
        by_heading[one.heading] = SectionPlan(one.heading, purpose, by_turns([first.passages, one.passages]))
    return [*by_heading.values()]


def _what_is_open(findings: Findings) -> list[str]:
    """One researcher may have found what another did not, so it is for the writer to say what is missing."""
    gaps = [*dict.fromkeys(filter(None, (one.open if one.passages else one.question for one in findings.each)))]
    lead_in = (
        "A researcher did not find each of these. End with `## Not found`: list those that the reader must know and "
        "that no passage answers, or write None:"
    )
    return ["\n".join([lead_in, *(f"- {gap}" for gap in gaps)])] if gaps else []
