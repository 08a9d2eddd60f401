"""Check: review the model's draft, and make the brief of what is left, or of the dossier's quotations."""

from dataclasses import replace

from footnoted.brief import Brief, Question, Usage
from footnoted.errors import ModelFailure
from footnoted.evidence.findings import Findings
from footnoted.evidence.labels import label_passages
from footnoted.evidence.picks import Evidence
from footnoted.outline import heading_of
from footnoted.run import Run
from footnoted.run.record import Gathering, Handout
from footnoted.write.corrections import correct_brief, striking
from footnoted.write.evidence import Passages
from footnoted.write.judges import Judges
from footnoted.write.report import Report, citable
from footnoted.write.review import Reviewed, review
from footnoted.write.statuses import disagreements, researched, statuses
from footnoted.write.write import Draft, fall_back, the_closest
from footnoted_tools.claims.evidence import Excerpt
from footnoted_tools.text.names import is_mentioned
from footnoted_tools.text.words import terms

_OF_A_GATHERING = {"run_id", "topic", "status", "limitations"}


async def check(run: Run, draft: Draft, evidence: Evidence, findings: Findings) -> Brief:
    """Quotations are the sources' own words, so only a report is checked."""
    claims, questions, reviewed = draft.quotations, statuses(evidence), None
    if (report := draft.report) and _passes_over_the_subject(run, draft.topic, report, evidence, findings):
        run.log.limit("The model wrote about something else, so its text is left out.")
    elif report:
        reviewed = await _reviewed(run, draft.topic, report, evidence)
        if reviewed.claims:
            claims, questions = reviewed.claims, _questions(run, report, reviewed, evidence, findings)
        elif report.draft.statements or not report.draft.says_what_is_missing:
            failure = ModelFailure("None of the model's sentences passed the check. Try a stronger model.")
            claims = fall_back(run, evidence, findings, failure)
        else:
            questions = [Question(text=one.text, status="not_found") for one in questions]
            claims = the_closest(run, evidence, findings)

    complete = all(question.status not in ("not_found", "blocked") for question in questions)
    complete = complete and not (report and (report.unwritten or report.lacks_opening))
    usage = run.models.writer.usage if run.models.writer else Usage()
    brief = Brief(
        run_id=run.record.run_id,
        topic=run.record.topic,
        follows=run.earlier.run_id if run.earlier else None,
        status="no_evidence" if not claims else "answered" if complete else "partial",
        mode="brief" if reviewed and reviewed.claims else "dossier",
        model=run.models.name,
        checker=run.record.checker,
        questions=questions,
        claims=claims,
        sources=[source.listed() for source in evidence.gathered.sources],
        disagreements=disagreements(evidence, claims),
        limitations=run.log.limitations,
        disclosures=run.log.disclosures,
        usage=usage.model_copy(update={"seconds": round(run.deadline.elapsed, 2)}),
    )
    if reviewed:
        reviewed.put_in(brief)
    for question in brief.questions:
        # The model cannot know what a page that failed would have said.
        if question.status == "not_found" and evidence.gathered.blocked:
            question.status = "blocked"
    correct_brief(run, evidence, brief)
    if stored := run.record.stored_origin:
        # The filters and the distrust did their work when the sources were gathered.
        distrust = {one.id: one for one in stored.feedback if one.kind == "distrust"}
        brief.follows, brief.filters = stored.follows, stored.filters
        brief.feedback = [distrust.get(one.id, one) for one in brief.feedback]
    else:
        run.tools.filters.report_in(brief)
    if run.options.for_assistant:
        passages = label_passages(evidence, most := run.options.limits.passages)
        gathering = Gathering(
            **brief.model_dump(include=_OF_A_GATHERING), plan=run.options.plan, most=most, labels=[*passages]
        )
        run.record.handout = Handout(dossier=brief, passages=passages, gatherings=[gathering])
    return brief


def _passes_over_the_subject(run: Run, topic: str, report: Report, evidence: Evidence, findings: Findings) -> bool:
    """Whether neither the sources nor the draft have a name of the topic's. A weak model writes up whatever it sees.

    One that asked or searched in its own words may know the thing by another name.
    """
    if evidence.picks or run.options.language or any(one.has_looked or one.question != topic for one in findings.each):
        return False
    written = {term for one in (*report.draft.statements, *report.draft.not_found) for term in terms(one.text)}
    return bool(report.draft.statements) and any(not is_mentioned(name, written) for name in evidence.unmentioned)


async def _reviewed(run: Run, topic: str, report: Report, evidence: Evidence) -> Reviewed:
    sources, models, options = evidence.gathered.sources, run.models, run.options
    passages = citable(report.passages, sources)
    judges = Judges(topic, passages, sources, models.checker, models.second_judge, run.deadline, run.log)
    judges.keep_to(options)
    words, is_struck = options.max_words or options.limits.brief_words, striking(run, evidence)
    reviewed = await review(report.draft, judges, report.writer, words, is_struck, is_own_limit=bool(options.max_words))
    run.record.draft, run.record.checker = reviewed.drafted, judges.names
    return replace(reviewed, is_answer_removed=False) if report.lacks_opening else reviewed


def _questions(run: Run, report: Report, reviewed: Reviewed, evidence: Evidence, findings: Findings) -> list[Question]:
    """The researchers' if they did their work, and else the rules'. Then the user's sections that stayed empty."""
    by_rule, missed = statuses(evidence, with_conflicts=False), len(run.corrections_of("missed"))
    questions = by_rule
    if findings.passages:
        asked = [run.record.topic, run.options.instructions, *run.options.outline]
        known = [
            *map(Excerpt, asked),
            *Passages(report.passages, evidence.gathered.sources).cited(report.passages).excerpts,
        ]
        given = [question.text for question in by_rule]
        # What is missing is for the writer to say, who has seen what every researcher found.
        cited = {one.source for claim in reviewed.claims for one in claim.citations}
        questions = [
            one
            for one in researched(findings, known, given, cited)
            if one.status != "not_found"
            or not report.draft.says_what_is_missing
            or (run.options.plan and one.text in given)
        ] + by_rule[len(by_rule) - missed :]
    # One that was cut or removed is told of as that.
    headings = (block.parts[0] for block in report.draft.blocks if block.kind == "heading")
    written = {heading.text for heading in headings if heading.label.passages}
    empty = [heading for heading in dict.fromkeys(map(heading_of, run.options.outline)) if heading not in written]
    return questions + [
        Question(text=heading, status="blocked" if heading in report.unwritten else "not_found") for heading in empty
    ]
