"""Gives each claim of a report a verdict, by the check that a draft gets, with each cited page as one passage."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from footnoted.brief import Citation, Source
from footnoted.run.log import Progress
from footnoted.settings import without_credentials
from footnoted.verify.citations import Reference
from footnoted.verify.claims import Report, ReportClaim
from footnoted.verify.notes import is_file, read_notes
from footnoted.verify.pages import Unreadable, cautions_about, connection_problems, read_pages
from footnoted.verify.results import ShownBlock, ShownText, Verification, VerifiedClaim
from footnoted.write.draft import Statement
from footnoted.write.evidence import Passages
from footnoted.write.verdicts import check_statement
from footnoted_tools.claims.checker import Checker
from footnoted_tools.local_models.runtime import side_by_side
from footnoted_tools.results import DocWindow, PageWindow
from footnoted_tools.services import Services
from footnoted_tools.text.wording import counted

NO_CITATIONS = (
    "The report has no citations. Cite with links, footnotes, or [1] and a numbered list of sources. "
    "If it cites files, name their folder with --notes."
)
_BARE_NUMBERS = (
    "The report cites with bare numbers, which can be confused with a sentence's own. "
    "A copy saved as DOCX or HTML keeps them apart."
)
_LAYOUT = re.compile(r"[\s|;`*]")
_MOST_QUOTES = 4
_Read = Mapping[str, PageWindow | DocWindow | Unreadable]


async def verify_report(report: Report, path: Path, services: Services, progress: Progress) -> Verification:
    verdicts: dict[Statement, list[VerifiedClaim]] = {}
    if not any(claim.references for claim in report.claims):
        verdicts = {claim.statement: [_uncited(claim)] for claim in report.claims}
        return laid_out_verification(report, verdicts).model_copy(update={"problems": [NO_CITATIONS]})
    urls = [reference.url for claim in report.claims for reference in claim.references if reference.url]
    pages, notes, checker = await asyncio.gather(
        read_pages((url for url in urls if not is_file(url)), services, progress),
        read_notes(filter(is_file, urls), path, services, progress),
        services.checker.get(progress),
    )
    read: _Read = {**pages, **notes}
    passages = _passages(read)
    progress(f"Checking {counted(len(report.claims), 'claim')}")
    each = await side_by_side(lambda claim: list(_verdicts(claim, read, passages, checker)), report.claims)
    verdicts = {claim.statement: own for claim, own in zip(report.claims, each, strict=True)}
    found = laid_out_verification(report, verdicts)
    looked = passages.by_label or any(entry.obstacle for entry in found.claims)
    found.problems = connection_problems(pages.values())
    found.problems += [] if looked else ["None of the cited sources could be read, so nothing was checked."]
    cautions = [checker.limitation, _BARE_NUMBERS * report.has_bare_numbers, *cautions_about(read)]
    found.limitations, found.checker = list(filter(None, cautions)), checker.name
    return found


def laid_out_verification(report: Report, verdicts: Mapping[Statement, list[VerifiedClaim]]) -> Verification:
    urls = {
        claim.statement: [without_credentials(one.url) for one in claim.references if one.url]
        for claim in report.claims
    }
    layout = [
        ShownBlock(
            block.kind,
            [
                [[ShownText(one.text, verdicts.get(one, []), urls.get(one, [])) for one in cell] for cell in row]
                for row in block.rows
            ],
            block.source.heading or block.source.depth,
            block.source.number,
            block.source.styled,
        )
        for block in report.blocks
    ]
    return Verification(claims=[entry for entries in verdicts.values() for entry in entries], layout=layout)


def _passages(read: _Read) -> Passages:
    """A page's address is its label."""
    pages = {url: page for url, page in read.items() if not isinstance(page, Unreadable)}
    about = {"title", "retrieved_at", "sha256", "publisher", "published"}
    return Passages(
        {url: Citation(source=url, quote=page.content, start=0, end=len(page.content)) for url, page in pages.items()},
        [Source(id=url, url=url, **page.model_dump(include=about)) for url, page in pages.items()],
    )


def _uncited(claim: ReportClaim) -> VerifiedClaim:
    return VerifiedClaim(text=claim.text, url=None, verdict="uncited")


def _verdicts(claim: ReportClaim, read: _Read, passages: Passages, checker: Checker) -> Iterator[VerifiedClaim]:
    faults = {reference: _fault(reference, read) for reference in claim.references or claim.nearby}
    readable = list(dict.fromkeys(one.url for one, fault in faults.items() if one.url and not fault))
    verdict = _as_quoted(claim.text, readable, passages) if claim.is_quotation else None
    if readable and not (verdict or claim.is_pointer):
        verdict = _best_verdict(claim.statement, readable, passages, checker)
    if verdict and verdict.verdict == "supported" and (clash := _other_figure(claim, verdict)):
        verdict.verdict, verdict.reason = "unsupported", clash
    if not claim.references:
        if verdict and verdict.verdict == "contradicted" and not claim.statement.cell:
            reason = f"the source that is cited nearest to it disagrees: {verdict.reason}"
            yield verdict.model_copy(update={"verdict": "uncited", "reason": reason})
        else:
            yield verdict if verdict and verdict.verdict in ("supported", "contradicted") else _uncited(claim)
        return
    unread = {one.url or one.label: fault.verdict_on(claim.text, one.url) for one, fault in faults.items() if fault}
    if verdict and verdict.verdict == "unsupported" and unread:
        # The page that could not be read may be the one that says it.
        verdict.verdict, verdict.reason = "unchecked", f"{verdict.reason}, and another of its sources could not be read"
    if verdict:
        yield verdict
    yield from (entry for entry in unread.values() if entry.obstacle or not verdict)


def _other_figure(claim: ReportClaim, verdict: VerifiedClaim) -> str | None:
    """Where the source has a figure in a bare number's place, that number was no citation."""
    quoted = " ".join([verdict.quote or "", *verdict.more_quotes])
    for word, number in claim.doubtful:
        figure = re.compile(rf"\b{word} (\d+(?:[.,]\d+)*)", re.I)
        in_source = [one for one in figure.findall(quoted) if one not in figure.findall(claim.text)]
        if in_source and number not in in_source and re.search(rf"\b{word}\b", claim.text):
            return f'the report has "{word} {number}" where the source has "{word} {in_source[0]}"'
    return None


def _fault(reference: Reference, read: _Read) -> Unreadable | None:
    if not reference.is_listed:
        return Unreadable("missing source", f"{reference.label} is not in the list of sources. Add it.")
    page = read.get(reference.url or "") or Unreadable(None, f"Source {reference.label} has no URL. Add one.")
    return page if isinstance(page, Unreadable) else None


def _as_quoted(text: str, urls: Sequence[str], passages: Passages) -> VerifiedClaim | None:
    """A passage has labels, commands and table rows too, which hold if the page has them, whatever they mean."""
    wanted = _LAYOUT.sub("", text)
    for url in urls:
        for excerpt in passages.cited([url]).excerpts:
            if wanted == _LAYOUT.sub("", excerpt.text):
                return VerifiedClaim(
                    text=text, url=url, verdict="supported", quote=excerpt.text, reason="it is the quote"
                )
    return None


def _best_verdict(
    statement: Statement, urls: Sequence[str], passages: Passages, checker: Checker
) -> VerifiedClaim | None:
    """One page that says it is enough, and so are several that each say a part. None if it states nothing."""
    verdicts = []
    for cited in [*([url] for url in urls), *[urls] * (len(urls) > 1)]:
        verdict = _verdict(statement, cited, passages, checker)
        if verdict is None or verdict.verdict == "supported":
            return verdict
        verdicts.append(verdict)
    return next((entry for entry in verdicts if entry.verdict == "unchecked"), verdicts[-1])


def _verdict(statement: Statement, urls: Sequence[str], passages: Passages, checker: Checker) -> VerifiedClaim | None:
    label = replace(statement.label, passages=tuple(urls))
    checked = check_statement(replace(statement, label=label), passages, "", checker)
    finding, cited = checked.finding, passages.cited(urls)
    if checked.statement.kind == "heading" and checked.verdict and not (finding and finding.excerpts):
        return None
    entry = VerifiedClaim(text=statement.in_full, url=urls[0], verdict="unsupported", reason=checked.reason)
    if checked.verdict == "inference":
        entry.verdict, entry.reason = "unchecked", "the report marks it as a conclusion"
    elif finding and finding.supported and checked.is_open and checker.name == "lexical":
        # Without the model, a writer is asked to keep to the source's words. Another tool's report need not.
        entry.verdict, entry.reason = "supported", finding.reason
    elif finding and (checked.verdict or finding.verdict in ("contradicted", "unchecked")):
        is_refused = finding.verdict == "unchecked" and not (checked.verdict or checked.is_open)
        entry.verdict, entry.reason = (
            ("unsupported", checked.reason) if is_refused else (finding.verdict, finding.reason)
        )
    if finding and (positions := [*(at for at, _ in finding.cells), *finding.excerpts]):
        closest = cited.citations(positions[:1])[0]
        entry.url, entry.quote = closest.source, cited.excerpts[positions[0]].text
        others = [one.quote for one in checked.citations if one.source == entry.url and entry.quote not in one.quote]
        entry.more_quotes = others[: _MOST_QUOTES - 1] * (entry.verdict == "supported")
        entry.figures = [words for _, words in finding.cells] + [f"Computed: {finding.calculation}"] * bool(
            finding.calculation
        )
    entry.url = without_credentials(entry.url or "")
    return entry
