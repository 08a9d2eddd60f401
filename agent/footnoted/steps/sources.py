"""A source that was read, cut into the passages that selection ranks."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from footnoted.brief import Citation, Source
from footnoted_tools.ranking.bm25 import passage_terms
from footnoted_tools.reading.passages import Passage, split_passages
from footnoted_tools.results import DocWindow, PageWindow

# A hit's neighbours often hold the answer without repeating the question's words.
_NEIGHBOURS = 2


@dataclass(eq=False)
class ReadSource:
    source: Source
    text: str
    passages: list["SourcePassage"]
    page_starts: Sequence[int] = ()

    @property
    def label(self) -> str:
        return f"{self.source.title} {self.source.publisher or ''}"


@dataclass(frozen=True, eq=False)
class SourcePassage:
    read: ReadSource
    passage: Passage
    terms: Counter[str]

    def cite(self, start: int, end: int, lead_in: str = "") -> Citation:
        text = self.read.text
        return Citation(
            source=self.read.source.id,
            quote=text[start:end],
            start=start,
            end=end,
            line=self.passage.line + text.count("\n", self.passage.start, start),
            page=bisect_right(self.read.page_starts, start) or None,
            section=self.passage.section,
            lead_in=lead_in,
        )


def read_source(window: PageWindow | DocWindow, hits: Collection[int] | None = None) -> ReadSource:
    """`hits` are the offsets at which a search matched; with them, only the passages nearby are kept."""
    url, name = (window.url, window.name) if isinstance(window, DocWindow) else (window.final_url, None)
    described = window.model_dump(include={"title", "retrieved_at", "sha256", "origin", "publisher", "published"})
    # The id is given when all sources are in, so that it does not depend on which came first.
    read = ReadSource(Source(id="", url=url, name=name, **described), window.content, [], window.page_starts)
    passages = split_passages(read.text)
    if hits is not None:
        near = {
            other
            for index, passage in enumerate(passages)
            if passage.start in hits
            for other in range(max(0, index - _NEIGHBOURS), min(len(passages), index + _NEIGHBOURS + 1))
            if passages[other].section == passage.section
        }
        passages = [passages[index] for index in sorted(near)]
    for passage in passages:
        terms = passage_terms(read.label, passage.section, read.text[passage.start : passage.end])
        read.passages.append(SourcePassage(read, passage, Counter(terms)))
    return read
