"""The notes' half of gathering."""

import asyncio
import re
from collections.abc import Sequence
from itertools import zip_longest

from footnoted.steps.sources import ReadSource, read_source
from footnoted.tools import Tools
from footnoted.wording import counted
from footnoted_tools.errors import ToolFailure
from footnoted_tools.ranking.tokens import terms
from footnoted_tools.results import DocHit, DocResults
from footnoted_tools.threads import in_thread

_NAMED_FILES = 5


class NotesGatherer:
    """It keeps what it has as it goes, since the deadline may cancel it at any point."""

    def __init__(self, tools: Tools) -> None:
        self.passage_count = 0
        self.term_counts: dict[str, int] = {}
        self._tools = tools
        self._report: DocResults | None = None
        self._read: dict[str, ReadSource | None] = {}
        self._problems: set[str] = set()
        self._gaps: dict[str, list[str]] = {}

    @property
    def failed(self) -> bool:
        return bool(self._problems or (self._report and self._report.skipped_count and not self.passage_count))

    async def search_and_read(self, queries: Sequence[str], room: int) -> None:
        await self._search_and_read(queries, room)
        # A search waits only so long for a slow file. If the deadline comes first, the other notes still count.
        while self._report and self._report.indexing and not self._problems:
            await self._search_and_read(queries, room)

    async def _search_and_read(self, queries: Sequence[str], room: int) -> None:
        rankings = await asyncio.gather(*map(self._search, queries))
        hits: dict[str, list[DocHit]] = {}
        for hit in (hit for rank in zip_longest(*rankings) for hit in rank if hit is not None):
            hits.setdefault(hit.name, []).append(hit)
        names = [name for name in hits if not _is_page_source(name, hits)][:room]
        self._read = {name: self._read.get(name) for name in names}
        await asyncio.gather(*(self._read_note(name, hits[name]) for name in self._read))

    def sources(self) -> list[ReadSource]:
        return [read for read in self._read.values() if read]

    def limitations(self) -> list[str]:
        found, report = sorted(self._problems), self._report
        if report is None:
            return found
        found += [f"Skipped the note {file.name}. {file.reason}" for file in report.skipped[:_NAMED_FILES]]
        if report.skipped_count > _NAMED_FILES:
            found.append(f"Skipped {counted(report.skipped_count - _NAMED_FILES, 'more note')}; list_docs names them.")
        found += [f"In the note {name}: {gap}" for name in self._read for gap in self._gaps.get(name, ())]
        if report.unsupported:
            kinds = ", ".join(f"{count} {extension}" for extension, count in report.unsupported.items())
            found.append(f"Files of other types were not read ({kinds}). Save them as PDF, DOCX, CSV or text.")
        if not report.passage_count:
            kinds = ", ".join(f"{count} {reason}" for reason, count in report.passed_over.items())
            left_out = f" (files and folders left out: {kinds})" if kinds else ""
            found.append(f"The notes folder holds no readable document{left_out}. Check the path given to --notes.")
        return found

    async def _search(self, query: str) -> list[DocHit]:
        try:
            self._report = found = await self._tools.search_docs(query)
        except ToolFailure as failure:
            self._problems.add(f"The notes could not be searched. {failure.message}")
            return []
        self.passage_count = found.passage_count
        self.term_counts |= found.term_counts
        return found.results

    async def _read_note(self, name: str, hits: list[DocHit]) -> None:
        try:
            note = await self._tools.read_doc(name)
        except ToolFailure as failure:
            self._problems.add(f"Skipped the note {name}. {failure.message}")
            return
        self._gaps[name] = note.limitations
        # If the file changed after the search, the offsets of the hits mean nothing.
        starts = {hit.start for hit in hits} if hits[0].sha256 == note.sha256 else None
        self._read[name] = await in_thread(lambda: read_source(note, starts))


def _is_page_source(name: str, hits: dict[str, list[DocHit]]) -> bool:
    """Manuals ship `push.txt` or `_sources/push.rst.txt` beside `push.html`. The page reads better."""
    page = re.sub(r"(\.rst)?\.(txt|md)$", ".html", name.replace("_sources/", ""))
    if page == name or page not in hits:
        return False
    on_page = set(terms(" ".join(hit.text for hit in hits[page])))
    # The name alone does not show that the text is the same.
    return any(len(on_page.intersection(own := set(terms(hit.text)))) >= 0.8 * len(own) for hit in hits[name])
