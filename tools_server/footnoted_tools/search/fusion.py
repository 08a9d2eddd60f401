"""Merges the rankings of several providers by reciprocal rank fusion, one hit a page."""

import re
import string
from collections.abc import Sequence
from fractions import Fraction
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from footnoted_tools.results import SearchHit

# The usual constant: a page that two providers found comes before one that a single provider put first.
_K = 60
_TRACKING = re.compile(
    r"(?i)utm_\w+|[gd]clid|[gw]braid|fbclid|msclkid|yclid|twclid|ttclid|igshid|srsltid|mc_[ce]id|mkt_tok|_hsenc|_hsmi"
    r"|_ga|_gl|ref_src"
)


def fused(rankings: Sequence[Sequence[SearchHit]]) -> list[SearchHit]:
    """A tie goes to the better single rank, then to the provider named first. Every URL must be `is_page`."""
    pages: dict[object, list[tuple[int, int, SearchHit]]] = {}
    for order, ranking in enumerate(rankings):
        ranks: dict[object, int] = {}
        for hit in ranking:
            page = _page(hit.url)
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


def _page(url: str) -> object:
    """What two addresses of one page have in common."""
    parts = urlsplit(url)
    host = (parts.hostname or "").removeprefix("www.").rstrip(".")
    path = tuple(unquote(segment, "latin-1") for segment in _ascii(parts.path).rstrip("/").split("/"))
    if host == "arxiv.org":
        # arXiv's API names a version, and web searches do not.
        path = (*path[:-1], re.sub(r"(?<=[0-9])v[0-9]+$", "", path[-1]))
    pairs = parse_qsl(_ascii(parts.query), keep_blank_values=True, encoding="latin-1")
    parameters = sorted((pair for pair in pairs if not _TRACKING.fullmatch(pair[0])), key=lambda pair: pair[0])
    return host, None if parts.port in (80, 443) else parts.port, path, tuple(parameters)


def _ascii(text: str) -> str:
    """Escapes are compared as bytes, since not every site's are UTF-8."""
    return quote(text, safe=string.punctuation)


def _merged(hits: list[SearchHit]) -> SearchHit:
    """The best-ranked hit, with its gaps filled from the others."""
    secure = next((hit for hit in hits if hit.url.lower().startswith("https:")), hits[0])
    return SearchHit(
        title=next((hit.title for hit in hits if hit.title), ""),
        url=_untracked(secure.url),
        snippet=next((hit.snippet for hit in hits if hit.snippet), ""),
        engines=list(dict.fromkeys(engine for hit in hits for engine in hit.engines)),
        published=next((hit.published for hit in hits if hit.published), None),
    )


def _untracked(url: str) -> str:
    address, mark, fragment = url.partition("#")
    base, _, query = address.partition("?")
    kept = "&".join(pair for pair in query.split("&") if not _TRACKING.fullmatch(pair.partition("=")[0]))
    return url if kept == query else base + f"?{kept}" * bool(kept) + mark + fragment
