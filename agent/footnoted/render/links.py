"""Links that open a source at the quoted words, or at their page."""

from urllib.parse import quote

from footnoted.brief import Citation, Source

_EDGE_WORDS = 5


def link_to(source: Source, citation: Citation, *, with_fallbacks: bool = False) -> str:
    """The fallbacks make the link longer, so they are for where nobody reads it."""
    url = quote(source.url, safe="%/:=&?~+!$,;@*")
    if citation.page:
        return f"{url}#page={citation.page}"
    # A text fragment cannot span blocks or match the marks that stand for a table, code or a superscript.
    words = citation.quote.split("\n")[0].split()
    if source.origin != "html" or not words or any(mark in word for word in words for mark in ("|", "```", "^")):
        return url
    edges = [words] if len(words) <= 2 * _EDGE_WORDS else [words[:_EDGE_WORDS], words[-_EDGE_WORDS:]]
    targets = [",".join(map(_encoded, edges))]
    if with_fallbacks and len(words) > _EDGE_WORDS:
        # The page may have a reference mark, such as [1], that the stored text lacks. Either end can match alone.
        targets += [_encoded(words[:_EDGE_WORDS]), _encoded(words[-_EDGE_WORDS:])]
    return f"{url}#:~:" + "&".join(f"text={target}" for target in targets)


def _encoded(words: list[str]) -> str:
    return quote(" ".join(words), safe="").replace("-", "%2D")
