"""The tool that checks claims."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from footnoted_tools.claims.checker import Checker
from footnoted_tools.claims.evidence import Excerpt, excerpts_of
from footnoted_tools.claims.loading import CheckerLoader
from footnoted_tools.errors import ToolFailure
from footnoted_tools.local_models.runtime import side_by_side
from footnoted_tools.notes.library import Library
from footnoted_tools.reading.assistant_notes import BY_ASSISTANT
from footnoted_tools.results import ClaimResult, ClaimResults, ClaimToCheck
from footnoted_tools.search.source_reader import SourceReader
from footnoted_tools.server.protocol import READS_LOCALLY, READS_THE_WEB, Server
from footnoted_tools.services import Services
from footnoted_tools.threads import in_thread

# Editors give up on a call after about a minute.
_MODEL_WAIT_SECONDS = 30
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Evidence:
    excerpts: list[Excerpt] | ToolFailure
    caveats: Sequence[str] = ()


def add_claims_tools(server: Server, services: Services, *, web: bool) -> None:
    # A result quotes its evidence, so it must not open the notes on a server that was told to keep them closed.
    notes = services.notes if {"read_doc", "search_docs"}.intersection(server.offered) else None
    useless = ["url"] * (not web) + ["note"] * (notes is None)

    @server.offer("Check claims", READS_THE_WEB if web else READS_LOCALLY, without=useless)
    async def check_claims(claims: Annotated[list[ClaimToCheck], Field(min_length=1, max_length=50)]) -> ClaimResults:
        """Check whether each claim is supported by the one source that is given with it. It runs locally."""
        return await _check_claims(claims, services.checker, services.reader if web else None, notes)


async def _check_claims(
    claims: Sequence[ClaimToCheck], loader: CheckerLoader, reader: SourceReader | None, notes: Library | None
) -> ClaimResults:
    """A page or a note that cannot be read fails its own claims only."""

    async def read(text: str | None, url: str | None, note: str | None) -> _Evidence:
        try:
            if url:
                return await _page(url, reader)
            return await _note(note, notes) if note else _Evidence(await in_thread(lambda: excerpts_of(text or "")))
        except ToolFailure as failure:
            return _Evidence(failure)

    sources = list(dict.fromkeys((item.evidence, item.url, item.note) for item in claims))
    checker, found = await asyncio.gather(
        loader.get(logger.info, _MODEL_WAIT_SECONDS), asyncio.gather(*(read(*source) for source in sources))
    )
    evidence = dict(zip(sources, found, strict=True))
    results = await side_by_side(
        lambda item: _result(checker, item, evidence[item.evidence, item.url, item.note].excerpts), claims
    )
    limitations = [checker.limitation, *(caveat for one in found for caveat in one.caveats)]
    return ClaimResults(results=results, checker=checker.name, limitations=list(filter(None, limitations)))


async def _page(url: str, reader: SourceReader | None) -> _Evidence:
    if reader is None:
        raise ToolFailure("URL_BLOCKED", "This server runs with --no-web. Pass the page's text as evidence.")
    page = await reader.read(url)
    document = page.document
    excerpts = await _excerpts(document.readable, document.title, document.published or document.modified)
    return _Evidence(excerpts, [f"{url}: {caveat}" for caveat in page.limitations])


async def _note(name: str, notes: Library | None) -> _Evidence:
    if notes is None:
        raise ToolFailure("NOTES_NOT_CONFIGURED", "--tools leaves out the notes. Pass the text as evidence.")
    note = await notes.read(name)
    about = note.about
    caveats = [*about["limitations"], *[f"It was {BY_ASSISTANT}."] * (about["publisher"] == BY_ASSISTANT)]
    excerpts = await _excerpts(note.text, note.title, about["published"] or about["modified"])
    return _Evidence(excerpts, [f"{name}: {caveat}" for caveat in caveats])


async def _excerpts(text: str, title: str, date: str | None) -> list[Excerpt] | ToolFailure:
    excerpts = await in_thread(lambda: excerpts_of(text, " ; ".join(filter(None, (title, date)))))
    return excerpts or ToolFailure("EMPTY_CONTENT", "It has no text. Pass the text as evidence.")


def _result(checker: Checker, item: ClaimToCheck, evidence: list[Excerpt] | ToolFailure) -> ClaimResult:
    if isinstance(evidence, ToolFailure):
        return ClaimResult(
            supported=False, verdict="unreachable", score=0, quote="", quotes=[], reason=evidence.message
        )
    finding = checker.check(item.claim, evidence, item.working)
    quotes = [evidence[position].text for position in finding.excerpts]
    return ClaimResult(
        supported=finding.supported,
        verdict=finding.verdict,
        score=finding.score,
        quote=quotes[0] if quotes else "",
        quotes=quotes,
        reason=finding.reason,
        cells=[shown for _, shown in finding.cells],
        calculation=finding.calculation or None,
    )
