"""A page's links to primary sources: the papers, filings and official pages that it draws on."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from urllib.parse import urlsplit

from footnoted_tools.claims.copies import site_of
from footnoted_tools.packs.models import Link, page_address
from footnoted_tools.packs.relevance import Sentence
from footnoted_tools.reading.document import Document

_MOST_SCANNED = 2000
_LINK = re.compile(r"(?<!!)\[([^\[\]\n]{1,200})\]\((https?://(?:[^\s()]|\([^\s()]*\)){1,500})\)")
_BARE = re.compile(r"(?<!\]\()https?://[^\s<>\"'()\[\]]{4,500}(?<![.,;:!?])")
_MARKS = re.compile(r"[*`]")
_OFFICIAL = re.compile(
    r"(?:^|\.)(?:gov|edu|mil|int|(?:gov|gouv|gob|go|ac|edu|gc)\.[a-z]{2}|europa\.eu|"
    r"(?:doi|arxiv|biorxiv|medrxiv|ietf|rfc-editor|w3|iso|un|oecd|imf|worldbank|zenodo|ieee|acm|science)\.org|"
    r"(?:nature|sciencedirect|springer|wiley|thelancet|bmj|courtlistener)\.com)$"
)
_DOCUMENT = re.compile(r"\.(?:pdf|docx|csv)$", re.I)
_NAMES_A_SOURCE = re.compile(
    r"\b(?:reports?|stud(?:y|ies)|papers?|filings?|complaint|ruling|judg[e]?ment|statement|press release|announce\w+|"
    r"survey|data(?:set)?|statistics|specification|documentation|transcript|original|source|according to|official|"
    r"findings|audit|minutes|records?|published)\b",
    re.I,
)
_NOT_A_SOURCE = re.compile(
    r"[/?&.](?:shar(?:e|er|earticle)|intent|log-?in|sign-?(?:in|up)|subscribe|privacy|terms|cart|affiliate)\b|"
    r"\.(?:jpe?g|png|gif|svg|webp|mp[34]|zip|exe)(?:$|\?)",
    re.I,
)


def primary_links(document: Document, url: str, relevant: Sequence[Sentence]) -> list[Link]:
    """The likeliest first. A link within the site counts only if it leads to a document, such as a PDF."""
    text, own_site = document.readable, site_of(url)
    scored: dict[str, tuple[float, Link]] = {}
    for link in _links(document):
        try:
            parts = urlsplit(link.url)
        except ValueError:
            continue
        is_document = bool(_DOCUMENT.search(parts.path))
        if _NOT_A_SOURCE.search(link.url) or parts.username or (site_of(link.url) == own_site and not is_document):
            continue
        lead_in = re.split(r"[.!?] |\n", text[max(0, link.start - 40) : link.start])[-1]
        signs = (
            2 * bool(_OFFICIAL.search(parts.hostname or ""))
            + is_document
            + bool(_NAMES_A_SOURCE.search(f"{lead_in} {link.text} {parts.path}"))
        )
        relevance = max((one.score for one in relevant if one.start <= link.start < one.end), default=0)
        if signs and page_address(link.url) != page_address(url):
            scored.setdefault(page_address(link.url), (signs + 2 * relevance, link))
    return [link for _, link in sorted(scored.values(), key=lambda pair: -pair[0])]


def _links(document: Document) -> Iterator[Link]:
    """The stored text has no link targets, so each link of the Markdown is found there by its words."""
    text, markdown, position = document.readable, document.markdown, 0
    for found in islice(_LINK.finditer(markdown), _MOST_SCANNED):
        words = _MARKS.sub("", found[1]).strip()
        line = markdown[max(0, found.start() - 700) : found.start()].rpartition("\n")[2]
        before = _MARKS.sub("", _LINK.sub(r"\1", line))[-20:]
        for lead_in in (before, ""):
            if words and (at := text.find(lead_in + words, max(0, position - len(lead_in)))) >= 0:
                position = at + len(lead_in) + len(words)
                yield Link(text=words, url=found[2], start=position - len(words), end=position)
                break
    for found in islice(_BARE.finditer(text), _MOST_SCANNED):
        yield Link(text=found[0], url=found[0], start=found.start(), end=found.end())
