"""Makes a pack's source of a fetched page."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from footnoted_tools.claims.assertions import main_subjects
from footnoted_tools.claims.copies import site_of
from footnoted_tools.packs.items import dates_in, fact_in, numbers_in, quotations_in
from footnoted_tools.packs.links import primary_links
from footnoted_tools.packs.models import Depth, Entry, Located, Source
from footnoted_tools.packs.relevance import Sentence, relevant_sentences
from footnoted_tools.store import text_hash
from footnoted_tools.web.fetch import Page

Item = TypeVar("Item", bound=Located)


@dataclass(frozen=True)
class _Most:
    facts: int
    quotes: int
    numbers: int
    dates: int
    links: int
    compared: int


_MOST = {"quick": _Most(5, 2, 4, 3, 4, 30), "deep": _Most(15, 6, 12, 8, 10, 60)}
_OFF_TOPIC = "Nothing in it matches the query, so its facts are its opening statements."


@dataclass(frozen=True)
class Extracted:
    entry: Entry
    text: str
    on_topic: bool


def extract(page: Page, asked_url: str, query: str, depth: Depth) -> Extracted:
    document, most = page.document, _MOST[depth]
    text = document.readable
    relevant = relevant_sentences(text, document.title, query)
    sentences = relevant or relevant_sentences(text, document.title, "")
    links = primary_links(document, page.final_url, relevant)[: most.links]
    source = Source(
        url=page.final_url,
        title=document.title[:200],
        domain=site_of(page.final_url),
        retrieved_at=page.retrieved_at,
        published=document.published,
        sha256=text_hash(text),
        facts=_first(most.facts, fact_in, sentences),
        quotes=_first(most.quotes, lambda sentence: quotations_in(sentence, text), sentences),
        numbers=_first(most.numbers, numbers_in, sentences),
        dates=_first(most.dates, dates_in, sentences),
        primary_links=[link.url for link in links],
        link_anchors=links,
    )
    if not relevant:
        for fact in source.facts:
            fact.confidence = "low"
    entry = Entry(
        source=source,
        asked_url=asked_url,
        statements=[(fact.start, fact.end) for fact in _first(most.compared, fact_in, sentences)],
        subjects=sorted(main_subjects(text)),
        limitations=page.limitations + ([] if relevant else [_OFF_TOPIC]),
    )
    return Extracted(entry, text, on_topic=bool(relevant))


def _first(count: int, found_in: Callable[[Sentence], Iterable[Item]], sentences: Sequence[Sentence]) -> list[Item]:
    items: dict[int, Item] = {}
    for sentence in sentences:
        if len(items) >= count:
            break
        items |= {item.start: item for item in found_in(sentence)}
    return list(items.values())[:count]
