"""The check for headings and planned questions, which carry no citation."""

import re
from collections.abc import Iterable

from footnoted_tools.claims.details import invented_detail
from footnoted_tools.claims.evidence import Excerpt, joined
from footnoted_tools.claims.meaning import cues
from footnoted_tools.claims.names import addresses
from footnoted_tools.ranking.tokens import count_words, key_terms, terms
from footnoted_tools.reading.language import language_of

_NEUTRAL = (
    "answer summary overview background context details findings key main facts evidence results conclusion "
    "recommendation comparison differences options alternatives advantages disadvantages benefits drawbacks "
    "trade-offs costs risks limits limitations caveats causes effects history timeline status current outlook "
    "usage examples next steps works"
)
_LONGEST = 25


def heading_problem(heading: str, topic: str, quotes: Iterable[str]) -> str | None:
    """A heading may only ask, or repeat the words of the topic and its own quotes."""
    known = [Excerpt(topic), *map(Excerpt, quotes)]
    if count_words(heading) > _LONGEST or addresses(heading) or re.search(r"[<>\[\]]", heading):
        return "it is not a plain heading"
    asks = heading.endswith(("?", "？", "؟")) and not re.search(r"[.!:;] ", heading)
    plain = heading.lower() if heading.istitle() or not asks else heading
    if problem := invented_detail(plain, known, translated=language_of(topic) != "en"):
        return problem
    if asks:
        return None
    if not set(terms(f"{_NEUTRAL} {joined(known)}")).issuperset(key_terms(heading)):
        return "it says what its quotes do not"
    return cues(heading, joined(known[1:]), joined(known[1:])).get("negation")
