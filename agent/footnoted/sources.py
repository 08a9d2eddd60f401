"""The types that carry text. Each points into the one before: Source, Passage, Quote, and the brief's Citation."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

from pydantic import Field

from footnoted import brief
from footnoted.brief import Citation
from footnoted_tools.claims.evidence import Excerpt, excerpts_of
from footnoted_tools.ranking.by_words import name_terms, passage_terms, shared_terms
from footnoted_tools.ranking.reranker import heading_lines
from footnoted_tools.results import Bibliographic, DocWindow, PageWindow
from footnoted_tools.text import passages as plain
from footnoted_tools.text import properties
from footnoted_tools.text.outline import Span
from footnoted_tools.text.places import place_at
from footnoted_tools.text.stopwords import ENGLISH
from footnoted_tools.text.words import count_words, key_terms, terms

# A hit's neighbours often hold the answer without repeating the question's words.
_NEIGHBOURS = 3
_SHORT_NOTE = 8
# In characters.
_LONG_PASSAGE, _LONG_WITH_TABLE = 1500, 3500


class Source(brief.Source):
    """A page or a note that was read: what the brief lists of it, and its text."""

    text: str = Field(repr=False)
    page_starts: list[int] = Field(repr=False)
    anchors: list[tuple[int, str]] = Field(default=[], repr=False)
    passages: list["Passage"] = Field(default=[], repr=False)
    """Those that selection ranks."""
    hits: Mapping[str, Mapping[int, float]] = Field(default={}, repr=False)
    """For each query of the notes, the passages that it found, by offset, as shares of its best score."""
    links: Mapping[str, str] = Field(default={}, repr=False)
    """The addresses that a page links to, with each link's words."""
    is_struck: Callable[[str], bool] = Field(default=lambda statement: False, repr=False, exclude=True)
    """Whether the user said that a statement is wrong. It holds for the whole text, not only for `passages`."""

    # Sources and passages are the keys of many scores, and comparing their texts would be slow.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @classmethod
    def of(cls, window: PageWindow | DocWindow) -> Self:
        """With no passages yet, and no id: that is given when all are in, so that it does not depend on timing."""
        url, name = (window.url, window.name) if isinstance(window, DocWindow) else (window.final_url, None)
        described = window.model_dump(
            include={"title", "retrieved_at", "sha256", "origin", "publisher", "published", "modified", "page_starts"}
        )
        described |= window.model_dump(include={*Bibliographic.model_fields, "ocr_pages"})
        described |= window.model_dump(include={"collection", "commit", "anchors"})
        links = window.links if isinstance(window, PageWindow) else {}
        return cls(id="", url=url, name=name, text=window.content, links=links, **described)

    def keep_passages(self, hits: Collection[int] | None = None) -> Self:
        """Adds those near the offsets at which a search matched, or all. A note can have thousands."""
        every, kept = self._every_passage, {passage.number: passage for passage in self.passages}
        wanted: Iterable[int] = range(len(every))
        if hits is not None and len(every) > _SHORT_NOTE:
            wanted = [0] + [
                other
                for number, passage in enumerate(every)
                if passage.start in hits
                for other in range(max(0, number - _NEIGHBOURS), min(len(every), number + _NEIGHBOURS + 1))
                if every[other].section == passage.section
            ]
        for number in wanted:
            if number not in kept:
                one = every[number]
                kept[number] = Passage(one.blocks, one.line, self, self.terms_of(one), number)
        self.passages = [kept[number] for number in sorted(kept)]
        return self

    def in_long_passages(self) -> Self:
        """A copy with all of its text, in passages that join their neighbours in a section."""
        joined: list[plain.Passage] = []
        for one in self._every_passage:
            if joined and self._may_join(joined[-1], one):
                one = plain.Passage(joined[-1].blocks + one.blocks, joined.pop().line)
            joined.append(one)
        copy = self.model_copy(update={"hits": {}})
        copy.passages = [Passage(one.blocks, one.line, copy, self.terms_of(one), at) for at, one in enumerate(joined)]
        return copy

    def _may_join(self, first: plain.Passage, second: plain.Passage) -> bool:
        """Words between them that are no table's header are a comment, a list of links or the like."""
        last, following = first.blocks[-1], second.blocks[0]
        header = following.lead_in if following.kind == "row" else None
        between = self.text[first.end : header[0] if header and header[0] >= first.end else second.start]
        # Rows are compared with one another, and code needs the words that introduce it.
        is_bound = following.kind == "code" or last.kind == following.kind == "row"
        is_short = second.end - first.start <= (_LONG_WITH_TABLE if is_bound else _LONG_PASSAGE)
        return first.section == second.section and is_short and not any(map(str.isalpha, between))

    def passages_near(self, offset: int, reach: int) -> list[plain.Passage]:
        """The one at an offset and `reach` more on each side, whether or not they were kept, and with nothing cut."""
        number = max(0, bisect_right(self._every_passage, offset, key=lambda passage: passage.start) - 1)
        return self._every_passage[max(0, number - reach) : number + reach + 1]

    def terms_of(self, passage: plain.Passage) -> Counter[str]:
        own, header = self.text[passage.start : passage.end], passage.header(self.text)
        return Counter(passage_terms(self._shared_terms, passage.section, own, header, self.origin))

    def listed(self) -> brief.Source:
        return brief.Source(**self.model_dump(include=set(brief.Source.model_fields)))

    @property
    def label(self) -> str:
        return f"{self.title} {self.publisher or ''}"

    @property
    def opening(self) -> int:
        """Where its first passage starts, whether or not that was kept."""
        body = (passage for passage in self._every_passage if passage.section != properties.SECTION)
        return next(body, self._every_passage[0]).start

    @cached_property
    def is_one_section(self) -> bool:
        return len({passage.section for passage in self._every_passage}) == 1

    @cached_property
    def name_terms(self) -> list[str]:
        return name_terms(self.title, self.name, self.publisher, self.text)

    @cached_property
    def heading(self) -> str:
        return properties.with_aliases(self.title, self.text)

    @cached_property
    def _shared_terms(self) -> list[str]:
        return shared_terms(self.name_terms, self.text)

    @cached_property
    def title_terms(self) -> frozenset[str]:
        return frozenset(key_terms(self.title))

    @cached_property
    def subject_terms(self) -> tuple[str, ...]:
        return _subject_terms(self.title)

    def is_about(self, name: str) -> bool:
        return names_subject(name, self.title)

    def is_named_in(self, text: str) -> bool:
        return bool(self.subject_terms) and " ".join(["", *self.subject_terms, ""]) in _spaced_terms(text)

    def statements(self, passage: plain.Passage) -> list[plain.Statement]:
        """Kept, since each quote's context is read from the passages all around it."""
        if (blocks := tuple((block.start, block.end) for block in passage.blocks)) not in self._statements:
            self._statements[blocks] = plain.statements(self.text, passage)
        return self._statements[blocks]

    @cached_property
    def _statements(self) -> dict[tuple[Span, ...], list[plain.Statement]]:
        return {}

    @cached_property
    def _every_passage(self) -> list[plain.Passage]:
        return plain.split_passages(self.text)


@dataclass(frozen=True, eq=False)
class Passage(plain.Passage):
    """A run of blocks in one section of a source."""

    source: Source
    terms: Counter[str]
    number: int
    """Among all the passages of its source."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def in_context(self) -> str:
        """As the reranker reads it."""
        above = heading_lines(self.source.heading, self.section, self.header(self.source.text))
        return f"{above}\n{self.text[:2000]}"

    def mentions(self, name: str) -> bool:
        return all(term in self.terms for term in _key_terms(name)) or self.source.is_about(name)

    def quotes(self) -> list["Quote"]:
        return [Quote.of(self, statement) for statement in self.source.statements(self)]

    def cite(self, start: int, end: int, lead_in: str = "") -> Citation:
        text = self.source.text
        citation = Citation(
            source=self.source.id,
            quote=text[start:end],
            start=start,
            end=end,
            line=self.line + text.count("\n", self.start, start) - text.count("\n", start, self.start),
            page=bisect_right(self.source.page_starts, start) or None,
            section=self.section,
            anchor=next((id for offset, id in reversed(self.source.anchors) if offset <= start), ""),
            lead_in=lead_in,
        )
        return placed(citation, self.source, text)


@dataclass(frozen=True)
class Quote(plain.Statement):
    """One sentence, list item, table row or code block of a passage."""

    passage: Passage

    @classmethod
    def of(cls, passage: Passage, statement: plain.Statement, *more: Any) -> Self:
        """`more` is for the fields of a subclass."""
        return cls(
            statement.start, statement.end, statement.kind, statement.lead_in, statement.context_start, passage, *more
        )

    @property
    def source(self) -> Source:
        return self.passage.source

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def words(self) -> float:
        return count_words(self.text)

    @property
    def excerpt(self) -> Excerpt:
        """As the checker reads it."""
        return Excerpt(self.text, context_of(self.source, self.passage.section, self.lead_in))

    def cite(self) -> Citation:
        """With the sentence that it leans on, if any."""
        return self.passage.cite(self.context_start, self.end, self.lead_in)


def placed(citation: Citation, source: brief.Source, text: str) -> Citation:
    """With its slide, its sheet and row or the like, where the source's text names such places."""
    # Of a table, the rows that answer. Code has no highlights to be seen, so its lines are those that are shown.
    spans = (
        citation.highlights if citation.highlights and source.origin == "sheet" else [(citation.start, citation.end)]
    )
    if place := place_at(source.origin, text, spans[0][0], spans[-1][1]):
        citation.place, citation.line = place.name, place.line or citation.line
    if citation.page in source.ocr_pages:
        citation.place = f"p. {citation.page}, OCR"
    return citation


def read_source(window: PageWindow | DocWindow) -> Source:
    return Source.of(window).keep_passages()


def item_marker(margin: str) -> tuple[int, str]:
    """From what stands before a block on its line: how far it is indented, and its list marker, if it has one."""
    margin = re.sub("> ?", "", margin.expandtabs(4))
    marker = margin.lstrip(" :")
    return len(margin) - len(marker), marker.strip()


def number_sources(sources: Iterable[Source]) -> None:
    for number, source in enumerate(sources, 1):
        source.id = f"S{number}"


_key_terms = lru_cache(maxsize=1024)(key_terms)


@lru_cache(maxsize=1024)
def _spaced_terms(text: str) -> str:
    return " ".join(["", *terms(text), ""])


@lru_cache(maxsize=4096)
def names_subject(name: str, title: str) -> bool:
    own, subject = set(terms(name)) - ENGLISH, set(_subject_terms(title)) - ENGLISH
    return bool(own and subject) and len(own & subject) >= 0.66 * max(len(own), len(subject))


def _subject_terms(title: str) -> tuple[str, ...]:
    """The title without a qualifier, as in "Orlen (river)" or "Orlen, Brack County"."""
    return tuple(terms(re.split(r" \(|, | [-–|] ", title)[0]))


def context_of(source: brief.Source, section: str, lead_in: str) -> str:
    """What the reader is shown beside a quote."""
    return " ; ".join(filter(None, (source.title, source.publisher, section, lead_in)))


def cited_excerpts(citations: Iterable[Citation], sources: Sequence[brief.Source]) -> list[Excerpt]:
    by_id = {source.id: source for source in sources}
    return [
        excerpt
        for citation in citations
        if citation.source in by_id
        for excerpt in excerpts_of(
            citation.quote, context_of(by_id[citation.source], citation.section, citation.lead_in)
        )
    ]
