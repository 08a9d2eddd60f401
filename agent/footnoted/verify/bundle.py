"""Checks a bundle's hashes, offsets and support offline, and on request whether its sources still say the same."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from footnoted.brief import Brief, Claim, Source, cited_sources
from footnoted.run.log import Progress
from footnoted.sources import cited_excerpts
from footnoted.store.bundles import Bundle
from footnoted.store.integrity import claim_problems, passage_problems, source_problems, texts_by_source
from footnoted.verify.pages import Unreadable, cautions_about, connection_problems, read_pages
from footnoted.verify.results import Verification, VerifiedClaim
from footnoted.write.evidence import Passages
from footnoted.write.verdicts import check_statement, statement_of
from footnoted_tools.claims.checker import Checker
from footnoted_tools.claims.finding import Outcome
from footnoted_tools.errors import ToolFailure
from footnoted_tools.local_models.runtime import side_by_side
from footnoted_tools.reading.document import CAUTIONS
from footnoted_tools.reading.files import is_note_name, read_note
from footnoted_tools.results import PageWindow
from footnoted_tools.services import Services
from footnoted_tools.threads import in_thread

_Recheck = tuple[Outcome, str, bool]
"""The verdict, its reason, and whether it is a failure on which another judge might differ."""
_MARKED = "the brief marks it as an inference"


async def verify_bundle(bundle: Bundle, services: Services, progress: Progress, *, live: bool) -> Verification:
    brief, texts = bundle.brief, texts_by_source(bundle.brief, bundle.texts)
    altered = source_problems(brief, bundle.texts)
    written = any(claim.verdict != "quoted" for claim in brief.claims)
    checker = await services.checker.get(progress) if written else None
    passages = Passages(brief.passages, brief.sources)
    verified = await side_by_side(
        lambda one: _check_stored(one, brief, passages, texts, altered, checker), brief.claims
    )

    cited = cited_sources(brief)
    sources = {source.id: source for source in brief.sources if source.id in cited}
    cautions = [f"{one.url[:200]}: {CAUTIONS['retracted']}" for one in sources.values() if one.is_retracted]
    offline: list[str] = []
    if live:
        pages = await read_pages((source.url for source in sources.values() if _is_page(source)), services, progress)
        current, cautions = await _current_texts(sources, pages), [*dict.fromkeys(cautions + cautions_about(pages))]
        offline = connection_problems(pages.values())
        stored, verified = verified, []
        for claim, entry in zip(brief.claims, stored, strict=True):
            changes = _check_live(claim, sources, current) if entry.verdict in ("supported", "unchecked") else []
            verified += changes or [entry]
    return Verification(
        claims=verified,
        problems=[f"Source {id}: {problem}." for id, problem in altered.items()]
        + [*passage_problems(brief, texts), *_heading_problems(brief, passages, checker), *offline]
        + ["The brief's claims have been removed."] * (not brief.claims and brief.status != "no_evidence"),
        limitations=[checker.limitation, *cautions] if checker and checker.limitation else cautions,
        checker=checker.name if checker else None,
    )


def _check_stored(
    claim: Claim,
    brief: Brief,
    passages: Passages,
    texts: Mapping[str, str],
    altered: Mapping[str, str],
    checker: Checker | None,
) -> VerifiedClaim:
    if not claim.citations:
        return VerifiedClaim(text=claim.text, url=None, verdict="unsupported", reason="its citation has been removed")
    first = next((cited for cited in claim.citations if cited.source in altered), claim.citations[0])
    url = next((source.url for source in brief.sources if source.id == first.source), None)
    entry = VerifiedClaim(text=claim.text, url=url, verdict="supported", quote=first.quote, reason="it is the quote")
    if problem := altered.get(first.source) or next(claim_problems(claim, texts), None):
        entry.verdict, entry.reason = "changed", problem
    elif claim.verdict != "quoted" and checker:
        recheck = _against_its_passages if claim.passages else _against_its_quotes
        entry.verdict, entry.reason, may_differ = recheck(claim, brief, passages, checker)
        if may_differ and claim.is_judged:
            entry.verdict, entry.reason = "unchecked", "a language model passed it, and the checker cannot confirm that"
        elif may_differ and checker.name == "lexical" and (brief.checker or "").startswith("nli"):
            entry.verdict, entry.reason = "unchecked", "the lexical check cannot confirm what the model passed"
    return entry


def _against_its_passages(claim: Claim, brief: Brief, passages: Passages, checker: Checker) -> _Recheck:
    checked = check_statement(statement_of(claim), passages, brief.topic, checker)
    finding = checked.finding
    if checked.verdict == "inference":
        return "unchecked", _MARKED, False
    if checked.verdict == "unchecked" and claim.is_code:
        if claim.verdict == "unchecked":
            return "unchecked", "the brief marks this code as adapted", False
        return "unsupported", "this code is not in the source", False
    if checked.verdict:
        verdict: Outcome = "supported" if checked.verdict == "supported" else "unchecked"
        return verdict, finding.reason if finding else "the source has this code", False
    contradicted = finding is not None and finding.verdict == "contradicted"
    may_differ = checked.is_open or (finding is not None and not finding.by_rule)
    return "contradicted" if contradicted else "unsupported", checked.reason, may_differ


def _against_its_quotes(claim: Claim, brief: Brief, passages: Passages, checker: Checker) -> _Recheck:
    """For a brief that was stored without its passages."""
    finding = checker.check(claim.text, cited_excerpts(claim.citations, brief.sources))
    may_differ = finding.verdict == "unsupported" and not finding.by_rule
    if may_differ and claim.verdict == "inference":
        every_quote = cited_excerpts((cited for other in brief.claims for cited in other.citations), brief.sources)
        if checker.check_conclusion(claim.text, every_quote, brief.topic).supported:
            return "unchecked", _MARKED, False
    return finding.verdict, finding.reason, may_differ and claim.verdict == "supported"


def _heading_problems(brief: Brief, passages: Passages, checker: Checker | None) -> Iterator[str]:
    """Only what is exact, since a language model may have passed the rest."""
    evidence = passages.cited(brief.passages).excerpts
    for text in dict.fromkeys(part.text for block in brief.layout for part in block.every_part if part.text):
        finding = checker.check_heading(text, evidence, brief.topic) if checker else None
        if finding and finding.by_rule and finding.verdict in ("contradicted", "unsupported"):
            yield f'The words "{text[:100]}" do not hold: {finding.reason}.'


def _check_live(
    claim: Claim, sources: Mapping[str, Source], current: Mapping[str, str | Unreadable]
) -> list[VerifiedClaim]:
    """One entry for each quote that no longer stands. Its paragraphs may have moved within its page."""
    found = []
    for citation in claim.citations:
        url, text = sources[citation.source].url, current[citation.source]
        if isinstance(text, Unreadable):
            found.append(text.verdict_on(claim.text, url))
        elif any(" ".join(paragraph.split()) not in text for paragraph in citation.quote.split("\n\n")):
            reason = "the source no longer has these words"
            found.append(
                VerifiedClaim(text=claim.text, url=url, verdict="changed", quote=citation.quote, reason=reason)
            )
    return found


async def _current_texts(
    sources: Mapping[str, Source], pages: Mapping[str, PageWindow | Unreadable]
) -> dict[str, str | Unreadable]:
    current: dict[str, str | Unreadable] = {}
    for id, source in sources.items():
        found = pages[source.url] if _is_page(source) else await in_thread(partial(_read_note, source.url))
        if isinstance(found, Unreadable):
            current[id] = found
        elif isinstance(found, PageWindow) and (lack := _less_than_live(found, source)):
            current[id] = Unreadable("blocked page", f"Only {lack} can be read now. Open it in a browser.")
        elif isinstance(found, PageWindow) and found.origin == "pdf" and "abstract_only" in source.cautions:
            current[id] = Unreadable(None, "The brief quotes an abstract, and the address now gives the paper's PDF.")
        else:
            current[id] = " ".join((found if isinstance(found, str) else found.content).split())
    return current


def _less_than_live(page: PageWindow, stored: Source) -> str | None:
    if "provider_copy" in page.cautions:
        return "a search provider's copy"
    return "the abstract" if "abstract_only" in page.cautions and "abstract_only" not in stored.cautions else None


def _is_page(source: Source) -> bool:
    return not source.name or bool(source.collection and not source.commit and source.url.startswith("http"))


def _read_note(url: str) -> str | Unreadable:
    """The path comes from the bundle, so the file's words are only searched for the quote, and never shown."""
    if url.startswith("http"):
        return Unreadable(None, "It is a repository's file at a commit, which does not change. It was not read again.")
    try:
        path = Path(url2pathname(urlsplit(url).path))
        is_local = url.startswith("file:///") and not path.drive.startswith(("\\", "/"))
        if is_local and path.is_file() and is_note_name((path := path.resolve()).name):
            return read_note(str(path)).readable
    except ToolFailure as failure:
        return Unreadable("no answer", f"The note cannot be read. {failure.message}")
    except (OSError, ValueError):
        return Unreadable("no answer", "The note cannot be read. Check its permissions.")
    return Unreadable("dead link", "The note is not on this machine. Verify without --live, or where the notes are.")
