"""A brief's citations as the checker reads them."""

from collections.abc import Iterable, Sequence

from footnoted.brief import Citation, Source
from footnoted_tools.claims.evidence import Excerpt, excerpts_of


def context_of(source: Source, section: str, lead_in: str) -> str:
    """What the reader is shown beside a quote."""
    return " ; ".join(filter(None, (source.title, source.publisher, section, lead_in)))


def cited_excerpts(citations: Iterable[Citation], sources: Sequence[Source]) -> list[Excerpt]:
    by_id = {source.id: source for source in sources}
    return [
        excerpt
        for citation in citations
        if citation.source in by_id
        for excerpt in excerpts_of(
            citation.quote, context_of(by_id[citation.source], citation.section, citation.lead_in)
        )
    ]
