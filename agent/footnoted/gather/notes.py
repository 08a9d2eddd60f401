"""The notes' side of gathering."""

import asyncio
import re
from collections.abc import Sequence
from functools import partial

from footnoted.evidence.gathered import Gathered
from footnoted.gather.reading_order import Result, reading_order
from footnoted.plan.searches import Search
from footnoted.run.source_filter import FilteredOut
from footnoted.run.tools import Tools
from footnoted.sources import Source
from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.files import GONE
from footnoted_tools.reading.ocr import HOW_TO_GET, IMAGE_TYPES
from footnoted_tools.reading.screening import GENERATED, SECRETS
from footnoted_tools.results import DocHit, DocResults
from footnoted_tools.text.passages import SECTION_SEPARATOR
from footnoted_tools.text.wording import by_type, counted, listed
from footnoted_tools.text.words import terms
from footnoted_tools.threads import in_thread

_NAMED_FILES = 5
_WITHHELD = {SECRETS: "files of secrets", GENERATED: "generated files and folders"}


class NotesGatherer:
    """It keeps what it has as it goes, since the deadline may cancel it at any point."""

    def __init__(self, tools: Tools) -> None:
        self.passage_count = 0
        self.rankers: dict[str, None] = {}
        self.term_counts: dict[str, int] = {}
        self._tools = tools
        self._report: DocResults | None = None
        self._read: dict[str, Source | None] = {}
        self._hits: dict[Search, list[DocHit]] = {}
        self._problems: set[str] = set()
        self._unwanted: set[str] = set()
        self._gaps: dict[str, list[str]] = {}

    @property
    def failed(self) -> bool:
        return bool(self._problems or (self._report and self._report.skipped_count and not self.passage_count))

    async def search_and_read(self, searches: Sequence[Search], room: int) -> None:
        """Reads up to `room` more notes."""
        before = list(self._read)
        await self._search_and_read(searches, room, before)
        # A search waits only so long for a slow file. If the deadline comes first, the other notes still count.
        while self._report and self._report.indexing and not self._problems:
            await self._search_and_read(searches, room, before)

    async def _search_and_read(self, searches: Sequence[Search], room: int, before: Sequence[str]) -> None:
        rankings = [await self._look_up(search.text) for search in searches]
        self._hits |= dict(zip(searches, rankings, strict=True))
        hits: dict[str, list[DocHit]] = {}
        for hit in (hit for ranking in self._hits.values() for hit in ranking):
            hits.setdefault(hit.name, []).append(hit)
        results = {search: [*map(_result, ranking)] for search, ranking in self._hits.items()}
        known = {*before, *self._unwanted}
        names = [name for name in reading_order(results, known) if not _is_page_source(name, hits)]
        due = [*before, *names[:room]]
        self._read = {name: self._read.get(name) for name in due}
        del names[:room]
        while due:
            self._read |= {name: None for name in due if name not in self._read}
            await asyncio.gather(*(self._read_note(name, hits.get(name, [])) for name in due))
            # A lower result takes the place of each that the time filter removed.
            vacant = len(self._unwanted.intersection(due))
            due, names = names[:vacant], names[vacant:]

    def gathered(self) -> Gathered:
        sources = [note for note in self._read.values() if note]
        return Gathered(sources, False, self.passage_count, self.term_counts)

    def limitations(self) -> list[str]:
        found, report = sorted(self._problems), self._report
        if report is None:
            return found
        found += report.incomplete
        found += [f"Skipped the note {file.name}. {file.reason}" for file in report.skipped[:_NAMED_FILES]]
        if report.skipped_count > _NAMED_FILES:
            found.append(f"Skipped {counted(report.skipped_count - _NAMED_FILES, 'more note')}; list_docs names them.")
        found += [f"In the note {name}: {gap}" for name in self._read for gap in self._gaps.get(name, ())]
        if unread := report.unread or report.unsupported:
            advice = " Save any that matter as PDF, DOCX, XLSX or text." * bool(report.unsupported.keys() - IMAGE_TYPES)
            advice += f" {HOW_TO_GET}" * bool(report.unsupported.keys() & IMAGE_TYPES)
            found.append(f"Could not read {counted(sum(unread.values()), 'file')} ({by_type(unread)}).{advice}")
        withheld = [
            f"{words} ({count:,})" for kind, words in _WITHHELD.items() if (count := report.passed_over.get(kind))
        ]
        if withheld and report.passage_count:
            found.append(f"Left out on purpose: {listed(withheld)}.")
        if names := report.withheld:
            more = " and others; list_docs names more" * (len(names) > _NAMED_FILES)
            found.append(f"Taken for files of secrets: {', '.join(names[:_NAMED_FILES])}{more}.")
        if not report.passage_count:
            kinds = ", ".join(f"{count} {reason}" for reason, count in report.passed_over.items())
            left_out = f" (files and folders left out: {kinds})" if kinds else ""
            found.append(f"The notes folder holds no readable document{left_out}. Check the path given to --notes.")
        return found

    async def _look_up(self, query: str) -> list[DocHit]:
        # One look at the folders serves the run, unless a file was still being read.
        refresh = self._report is None or self._report.indexing
        try:
            self._report = found = await self._tools.search_docs(query, refresh=refresh)
        except ToolFailure as failure:
            self._problems.add(f"The notes could not be searched. {failure.message}")
            return []
        self.passage_count = found.passage_count
        self.rankers |= dict.fromkeys(found.rankers)
        self.term_counts |= found.term_counts
        return found.results

    async def _read_note(self, name: str, hits: list[DocHit]) -> None:
        if (note := self._read[name]) is None:
            try:
                window = await self._tools.read_doc(name)
            except FilteredOut:
                self._unwanted.add(name)
                del self._read[name]
                return
            except ToolFailure as failure:
                # The search has just found it.
                reason = GONE if failure.code == "DOC_NOT_FOUND" else failure.message
                self._problems.add(f"Skipped the note {name}. {reason}")
                return
            self._gaps[name] = window.limitations
            note = Source.of(window)
        # If the file changed after the search, the offsets of the hits mean nothing.
        is_current = all(hit.sha256 == note.sha256 for hit in hits)
        note.hits = {
            search.text: {hit.start: hit.score / ranking[0].score for hit in ranking if hit.name == name}
            for search, ranking in self._hits.items()
            if is_current and ranking and ranking[0].score > 0
        }
        await in_thread(partial(note.keep_passages, {hit.start for hit in hits} if is_current else None))
        self._read[name] = note


def _is_page_source(name: str, hits: dict[str, list[DocHit]]) -> bool:
    """Manuals ship `push.txt` or `_sources/push.rst.txt` beside `push.html`. The page reads better."""
    page = re.sub(r"(\.rst)?\.(txt|md)$", ".html", name.replace("_sources/", ""))
    if page == name or page not in hits:
        return False
    on_page = set(terms(" ".join(hit.text for hit in hits[page])))
    # The name alone does not show that the text is the same.
    return any(len(on_page.intersection(own := set(terms(hit.text)))) >= 0.8 * len(own) for hit in hits[name])


def _result(hit: DocHit) -> Result:
    return Result(hit.name, hit.section.partition(SECTION_SEPARATOR)[0])
