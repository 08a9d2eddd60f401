"""How far the reader can rely on the answer: where it is contested, and where it rests on one source."""

from urllib.parse import urlsplit

from footnoted.brief import DISAGREEMENTS, Brief, Source
from footnoted.render.text import escaped

STATUS_LABELS = {
    "answered": "answered by independent sources",
    "single_source": "single source",
    "contested": "contested",
}
_ALONE = {
    "answered": "*Answered by two or more independent sources.*",
    "single_source": "*Single source: no independent second source was found.*",
}


def contested_warning(brief: Brief) -> str:
    contested = [question for question in brief.questions if question.status == "contested"]
    if not contested:
        return ""
    extent = "this answer" if len(contested) == len(brief.questions) else "part of this answer"
    if any(claim.section == DISAGREEMENTS for claim in brief.claims):
        return f"**Contested:** sources disagree on {extent}. See {DISAGREEMENTS}."
    return f"**Contested:** sources disagree on {extent}, and the word limit leaves no room for both sides."


def status_parts(brief: Brief) -> list[str]:
    """Of the sub-questions that have an answer. The others stand under Not found."""
    found = [question for question in brief.questions if question.status in STATUS_LABELS and brief.claims]
    if len(brief.questions) == 1 or not found:
        return [_ALONE.get(question.status, "") for question in found]
    return ["## Sub-questions", "\n".join(f"- {escaped(one.text)} ({STATUS_LABELS[one.status]})" for one in found)]


def dated(source: Source) -> str:
    return source.published or (f"updated {source.modified}" if source.modified else "")


def attribution(source: Source) -> str:
    speaker = source.publisher or source.name or urlsplit(source.url).hostname or source.title
    return escaped(f"{speaker}, {dated(source) or 'undated'}")
