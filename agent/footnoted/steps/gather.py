"""Gather: search the notes and the web at once, and read the best results."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from footnoted.deadline import Deadline
from footnoted.errors import Interrupted, RunFailed
from footnoted.journal import Journal
from footnoted.options import Options
from footnoted.steps.gather_notes import NotesGatherer
from footnoted.steps.gather_web import WebGatherer
from footnoted.steps.sources import ReadSource
from footnoted.tools import Tools


@dataclass(frozen=True)
class Reach:
    """Where a run may look."""

    has_notes: bool
    search_services: Sequence[str]
    """Empty when the web is not searched."""


@dataclass
class Gathered:
    sources: list[ReadSource]
    blocked: bool
    """Something that might have held the answer could not be searched or read."""
    notes_passages: int = 0
    notes_term_counts: dict[str, int] = field(default_factory=dict)


async def gather(
    queries: Sequence[str],
    options: Options,
    reach: Reach,
    tools: Tools,
    deadline: Deadline,
    share: float,
    journal: Journal,
) -> Gathered:
    """`share` is the part of the remaining time to use. When it runs out, what has been read so far is returned."""
    room = max(options.limits.sources - len(options.urls), 1)
    if reach.has_notes and reach.search_services:
        room = max(room // 2, 1)
    notes, web = NotesGatherer(tools), WebGatherer(tools)
    for service in reach.search_services:
        journal.disclose(service, "the topic and its sub-questions")

    cut_short = False
    try:
        async with deadline.share(share):
            await asyncio.gather(
                web.read_given(options.urls),
                notes.search_and_read(queries if reach.has_notes else [], room),
                web.search_and_read(queries if reach.search_services else [], room),
            )
    except TimeoutError:
        cut_short = True

    # Merged in plan order, not in order of arrival, so that the same sources give the same brief.
    sources = list({read.source.url: read for read in [*notes.sources(), *web.sources()]}.values())
    for number, read in enumerate(sources, 1):
        read.source.id = f"S{number}"
    if not sources and cut_short:
        progress = " The notes indexed so far are kept for the next run." if reach.has_notes else ""
        failure = Interrupted if deadline.interrupted else RunFailed
        raise failure(f"No source had been read when {deadline.cause}. {deadline.advice}{progress}")
    if not sources and web.search_failed and not reach.has_notes:
        raise RunFailed(f"The search failed. {' '.join(web.search_problems())}")

    if cut_short:
        journal.limit(f"Reading stopped early, because {deadline.cause}. {deadline.advice}")
    for limitation in [*notes.limitations(), *web.limitations()]:
        journal.limit(limitation)
    if web.asked_sites:
        journal.disclose("The sites of the pages fetched", "a request for each page")
    blocked = cut_short or web.search_failed or (not sources and (web.asked_sites or notes.failed))
    return Gathered(sources, blocked, notes.passage_count, notes.term_counts)
