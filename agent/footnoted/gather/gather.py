"""Gather: search the notes and the web at once, and read the best results. With a model, this is its first look."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

from footnoted.errors import Interrupted, RunFailed
from footnoted.evidence.gathered import Gathered
from footnoted.evidence.provenance import share_retractions
from footnoted.gather.corrections import correct_sources
from footnoted.gather.earlier import CarriedSources, gathered_before
from footnoted.gather.indexing import index_notes
from footnoted.gather.leads import clauses_are_met, next_searches
from footnoted.gather.notes import NotesGatherer
from footnoted.gather.ranking_ahead import ranking_ahead
from footnoted.gather.reading_order import first_round, is_read_at_once, room_for_a_side
from footnoted.gather.web import WebGatherer
from footnoted.plan.plan import Plan
from footnoted.plan.searches import Search
from footnoted.run import Run
from footnoted.sources import number_sources
from footnoted_tools.search_settings import OWN_SERVERS
from footnoted_tools.text.wording import counted
from footnoted_tools.text.words import count_words
from footnoted_tools.threads import in_thread

# The rest is for the reranker, which takes seconds over what has been read.
_LARGEST_SHARE = 0.85
_SHARES_OF_A_FIRST_LOOK = (0.4, 0.4, 0.6)
"""Each of the time that is left then."""
_SHORT_QUESTION, _LEADS_FOR_A_PUBLIC_SERVICE = 14, 3
_NAMED_BRIEFS = 3


async def gather(run: Run, plan: Plan) -> Gathered:
    with run.log.step("gather"):
        if stored := run.record.stored_origin:
            gathered = await gathered_before(run, stored, plan.follow_up.for_the_notes(plan.searches))
        else:
            await index_notes(run)
            gathered = await _search_and_read(run, plan)
        await correct_sources(run, gathered)
    number_sources(gathered.sources)
    share_retractions(gathered.sources)
    run.log.report_read(len(gathered.sources))
    return gathered


async def _search_and_read(run: Run, plan: Plan) -> Gathered:
    """When its share of the time runs out, it returns what has been read so far."""
    tools, log, deadline, urls, most = run.tools, run.log, run.deadline, run.options.urls, run.options.limits.sources
    carried = CarriedSources(run.earlier, tools, urls)
    free = most - len(urls) - min(len(carried), most // 2)
    room = room_for_a_side(free, both_sides=bool(tools.notes and tools.search_services))
    notes, web = NotesGatherer(tools), WebGatherer(tools, run.models.ranking.runs_at_once)
    # Each side follows leads from its own sources alone, so no word of a note can get into a web query.
    in_notes, on_web = plan.follow_up.for_the_notes(plan.searches), [*plan.searches]
    for service in tools.search_services:
        log.disclose(service, "the topic and its sub-questions")

    sides = [_explore(run, notes, in_notes, room)] if tools.notes else []
    sides += [_explore(run, web, on_web, room)] if tools.search_services else []
    reading = asyncio.gather(web.read_given(urls), carried.refresh_notes(), *sides)
    cut_short = not await _in_time(
        run, reading, lambda: any((len(carried), notes.gathered().sources, web.gathered().sources))
    )

    # Merged in plan order, not in order of arrival, so that the same sources give the same brief.
    sources = list({source.url: source for side in (notes, web) for source in side.gathered().sources}.values())
    sources = await carried.joined(sources, in_notes[0].text, most)
    if not sources and cut_short:
        progress = " The notes indexed so far are kept for the next run." if tools.notes else ""
        failure = Interrupted if deadline.interrupted else RunFailed
        raise failure(f"No source had been read when {deadline.cause}. {deadline.advice}{progress}")
    if not sources and web.search_failed and not tools.notes:
        raise RunFailed(f"The search failed. {' '.join(web.search_problems())}")

    if cut_short:
        log.limit(f"Reading stopped early, because {deadline.cause}. {deadline.advice}")
    for limitation in [*carried.limitations(), *notes.limitations(), *web.limitations()]:
        log.limit(limitation)
    if tools.briefs_left_out:
        log.limit(_own_briefs(sorted(tools.briefs_left_out)))
    tools.disclose_sites(web.wanted_pages)
    blocked = cut_short or web.met_outage or (not sources and (web.pages_failed or notes.failed))
    searches = list(dict.fromkeys([*in_notes, *plan.follow_up.for_the_notes(on_web)]))
    gathered = Gathered(sources, blocked, notes.passage_count, notes.term_counts, [*notes.rankers], searches)
    if tools.search_services and not web.search_failed:
        gathered.on_the_web = web.gathered().sources
    gathered.held = [one for one in sources if one not in (gathered.on_the_web or ()) and not tools.holds(one.url)]
    return gathered


async def _in_time(run: Run, reading: asyncio.Future[Any], has_sources: Callable[[], bool]) -> bool:
    """A model's first look leaves most of the time to the model, unless there is nothing yet to look at."""
    try:
        for share in _SHARES_OF_A_FIRST_LOOK if run.models.planner else [_LARGEST_SHARE]:
            with suppress(TimeoutError):
                async with run.deadline.share(share):
                    await asyncio.shield(reading)
                return True
            if has_sources():
                break
        return False
    finally:
        if reading.cancel():
            await asyncio.gather(reading, return_exceptions=True)


def _own_briefs(names: list[str]) -> str:
    named = ", ".join(names[:_NAMED_BRIEFS]) + (" and others" if len(names) > _NAMED_BRIEFS else "")
    return f"Passed over {counted(len(names), 'note')} that Footnoted wrote ({named}). A saved brief is no source."


def _most_leads(run: Run, searches: Sequence[Search], is_web: bool) -> int | None:
    """A public service allows few queries. A short question gets two, and a model's researchers ask their own."""
    if not is_web or set(run.record.options.get("providers", ())) <= set(OWN_SERVERS):
        return None
    if run.models.planner:
        return 0
    is_simple = count_words(searches[0].text) <= _SHORT_QUESTION and sum(not one.lead for one in searches) <= 2
    return max(2 - len(searches), 0) if is_simple else _LEADS_FOR_A_PUBLIC_SERVICE


async def _explore(run: Run, side: NotesGatherer | WebGatherer, searches: list[Search], room: int) -> None:
    """Adds the leads that it follows to `searches`."""
    limits, ranking, is_web = run.options.limits, run.models.ranking, isinstance(side, WebGatherer)

    async def read(new: Sequence[Search], count: int) -> None:
        pages = len(side.gathered().sources) + count
        with ranking_ahead(searches, side.gathered, pages, ranking) if is_web else nullcontext():
            await side.search_and_read(new, count)

    await read([*searches], first_round(searches, limits, room))
    if isinstance(side, WebGatherer):
        # The pages given with --url take room and give leads, which must not depend on how soon they come.
        await side.given_are_in.wait()
    if is_read_at_once(searches, limits) and await in_thread(partial(clauses_are_met, searches, side.gathered())):
        return
    for left in range(limits.rounds, 0, -1):
        spare = (room - len(side.gathered().sources) + len(run.options.urls) * is_web) // left
        leads = (await next_searches(searches, side.gathered(), ranking))[: _most_leads(run, searches, is_web)]
        searches += leads
        with run.log.step("follow up", queries=[search.text for search in leads]):
            await read(leads, max(spare, 0))
