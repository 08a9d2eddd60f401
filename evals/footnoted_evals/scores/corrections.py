"""Does a brief get right, unaided, what a reader once had to correct?"""

from collections.abc import Mapping

from footnoted.brief import Brief
from footnoted_evals.scores.evidence import tokens
from footnoted_evals.suite import Correction

_FOUND_SHARE = 0.6
# Enough of a word to know it with another ending.
_STEM_CHARS = 4


def correction_holds(correction: Correction, brief: Brief, documents: Mapping[str, str]) -> bool:
    urls = {source.id: source.url for source in brief.sources}
    citations = [citation for claim in brief.claims for citation in claim.citations]
    is_cited = [documents.get(urls.get(citation.source, "")) in correction.docs for citation in citations]
    shown = [tokens(text) for text in [*(claim.text for claim in brief.claims), *(one.quote for one in citations)]]
    wanted = [tokens(text) for text in correction.texts]
    if correction.kind == "wrong":
        return not any(f" {' '.join(words)} " in f" {' '.join(text)} " for words in wanted for text in shown)
    if correction.kind == "distrust":
        return not any(is_cited)
    if correction.kind == "prefer":
        return any(is_cited[:1])
    return any(is_cited) or any(_holds(text, words) for words in wanted for text in shown)


def _holds(text: list[str], words: list[str]) -> bool:
    stems = {word[:_STEM_CHARS] for word in text}
    return sum(word[:_STEM_CHARS] in stems for word in words) >= max(_FOUND_SHARE * len(words), 1)
