"""Reads what the corrections ask for and the run's own searches did not bring."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from footnoted.feedback.correction import Correction, Place, path_of
from footnoted.feedback.related import subject_terms
from footnoted.feedback.trust import Trust
from footnoted.journal import Journal
from footnoted.steps.gather import Reach
from footnoted.steps.plan import as_query
from footnoted.steps.sources import Outlined, ReadSource, read_source
from footnoted.tools import Tools
from footnoted_tools.claims.names import names
from footnoted_tools.errors import ToolFailure
from footnoted_tools.ranking.tokens import terms, words
from footnoted_tools.threads import in_thread

_RESULTS_READ = 3


def query_for(missed: str, topic: str) -> str:
    """Words like "the cost" say nothing without a subject. It comes from this topic, never the stored one."""
    subject = set(subject_terms(topic))
    opening = names(topic)[:3] or [word for word in words(topic) if subject.intersection(terms(word))][:3]
    return as_query(" ".join([*(word for word in opening if not set(terms(word)) <= set(terms(missed))), missed]))


class Seeker:
    """It keeps what it has as it goes, since the deadline may cancel it at any point."""

    def __init__(
        self, topic: str, known: Sequence[ReadSource], reach: Reach, tools: Tools, trust: Trust, journal: Journal
    ) -> None:
        self.found: dict[str, list[ReadSource]] = {}
        self.problems: dict[str, str] = {}
        self._topic, self._known, self._reach = topic, known, reach
        self._tools, self._trust, self._journal = tools, trust, journal

    async def seek(self, correction: Correction) -> None:
        found = self.found[correction.id] = []
        self.problems[correction.id] = "The run ran out of time for it."
        if correction.place:
            problems = [await self._read_place(correction.place, found)]
        else:
            query = query_for(correction.text, self._topic)
            problems = [await self._search_notes(query, found), await self._search_web(query, correction, found)]
        self.problems[correction.id] = " ".join(filter(None, problems))

    async def _read_place(self, place: Place, found: list[ReadSource]) -> str:
        if known := [read for read in self._known if place.holds(read.source.url)]:
            found += known
            return ""
        if not place.url:
            return "No search found a page of it."
        try:
            if place.name:
                if (name := self._trust.name_of_note(path_of(place.url))) is None:
                    return "It is not in this run's notes."
                note = await self._tools.read_doc(name)
                found.append(await in_thread(lambda: read_source(note)))
            elif not self._reach.search_services:
                return "It was not fetched, since this run is without the web. Pass it with --url."
            else:
                found.append(await self._page(place.url))
        except ToolFailure as failure:
            return f"It could not be read. {failure.message}"
        return ""

    async def _search_notes(self, query: str, found: list[ReadSource]) -> str:
        if not self._reach.has_notes:
            return ""
        try:
            hits = (await self._tools.search_docs(query)).results
            for name in list(dict.fromkeys(hit.name for hit in hits))[:_RESULTS_READ]:
                found.append(await self._note(name, {hit.start for hit in hits if hit.name == name}))
        except ToolFailure as failure:
            return f"The notes could not be searched. {failure.message}"
        return ""

    async def _note(self, name: str, hits: set[int]) -> ReadSource:
        note = await self._tools.read_doc(name)
        return await in_thread(lambda: Outlined(note).keep(hits))

    async def _search_web(self, query: str, correction: Correction, found: list[ReadSource]) -> str:
        if not self._reach.search_services:
            return ""
        if correction.private:
            return "It was kept out of web searches, since it may come from your notes."
        for service in self._reach.search_services:
            self._journal.disclose(service, "what your feedback says was missed")
        try:
            hits = (await self._tools.web_search(query)).results[:_RESULTS_READ]
        except ToolFailure as failure:
            return f"The search failed. {failure.message}"
        known = {read.source.url for read in self._known}
        urls = [url for hit in hits if (url := hit.url.partition("#")[0]) not in known]
        failed = await asyncio.gather(*(self._fails(url, found) for url in urls))
        found.sort(key=lambda read: read.source.url)
        return "Some of the pages found could not be read." if any(failed) else ""

    async def _fails(self, url: str, found: list[ReadSource]) -> bool:
        try:
            found.append(await self._page(url))
        except ToolFailure:
            return True
        return False

    async def _page(self, url: str) -> ReadSource:
        self._journal.disclose("The sites of the pages fetched", "a request for each page")
        page = await self._tools.fetch_page(url)
        return await in_thread(lambda: read_source(page))


def merge(sources: list[ReadSource], new: ReadSource) -> ReadSource:
    """Adds a source, or to one that was read already, the passages that it lacked."""
    old = next((read for read in sources if read.source.url == new.source.url), None)
    if old is None:
        sources.append(new)
        return new
    if old is not new and old.source.sha256 == new.source.sha256:
        numbers = {passage.number for passage in old.passages}
        added = [replace(passage, read=old) for passage in new.passages if passage.number not in numbers]
        old.passages = sorted([*old.passages, *added], key=lambda passage: passage.number)
    return old
