"""Merges the rankings of several providers by reciprocal rank fusion, one hit a page."""

from collections.abc import Sequence
from fractions import Fraction
from urllib.parse import urlsplit

from footnoted_tools.addresses import page_key, untracked
from footnoted_tools.results import SearchHit

# The usual constant: a page that two providers found comes before one that a single provider put first.
_K = 60


def fused(rankings: Sequence[Sequence[SearchHit]]) -> list[SearchHit]:
    """A tie goes to the better single rank, then to the provider named first. Every URL must be `is_page`."""
    pages: dict[object, list[tuple[int, int, SearchHit]]] = {}
    for order, ranking in enumerate(rankings):
        ranks: dict[object, int] = {}
        for hit in ranking:
            page = page_key(hit.url)
            pages.setdefault(page, []).append((ranks.setdefault(page, len(ranks) + 1), order, hit))

    def standing(sightings: list[tuple[int, int, SearchHit]]) -> tuple[Fraction, tuple[int, int]]:
        # A provider that lists a page twice has one vote. Fractions, so that equal scores are equal.
        votes = {(rank, order) for rank, order, _ in sightings}
        return -sum((Fraction(1, _K + rank) for rank, _ in votes), Fraction()), min(votes)

    return [
        _merged([hit for _, _, hit in sorted(sightings, key=lambda sighting: sighting[:2])])
        for sightings in sorted(pages.values(), key=standing)
    ]


def is_page(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and len(url) <= 4096
    except ValueError:
        return False


def _merged(hits: list[SearchHit]) -> SearchHit:
    """The best-ranked hit, with its gaps filled from the others."""
    secure = next((hit for hit in hits if hit.url.lower().startswith("https:")), hits[0])
    return SearchHit(
        title=next((hit.title for hit in hits if hit.title), ""),
        url=untracked(secure.url),
        snippet=next((hit.snippet for hit in hits if hit.snippet), ""),
        engines=list(dict.fromkeys(engine for hit in hits for engine in hit.engines)),
        published=next((hit.published for hit in hits if hit.published), None),
    )
