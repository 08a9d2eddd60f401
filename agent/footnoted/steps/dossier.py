"""Write, by rule: a brief whose claims are quotations."""

from collections.abc import Sequence
from dataclasses import dataclass

from footnoted.brief import Citation, Claim
from footnoted.steps.select import Evidence, Pick
from footnoted.steps.sources import SourcePassage
from footnoted_tools.ranking.tokens import count_words

_WEAKEST = 0.35
_JOINS = 0.75
_LONGEST_JOINED = 80
_OPENING_QUOTES = 3
FURTHER_EVIDENCE = "More from the sources"


@dataclass
class _Quote:
    question: int
    passage: SourcePassage
    start: int
    end: int
    lead_in: str

    @property
    def words(self) -> float:
        text = self.passage.read.text[self.start : self.end]
        return max(count_words(text), len(text.split()))


def write_dossier(evidence: Evidence, headings: Sequence[str], max_words: int) -> list[Claim]:
    """`headings` has one entry for each sub-question."""
    quotes: list[_Quote] = []
    for pick in evidence.picks:
        if pick.strength >= _WEAKEST:
            extended = _with_pick(quotes, pick)
            if sum(quote.words for quote in extended) <= max_words:
                quotes = extended

    several = len(set(headings)) > 1
    # The answer comes first: the best quote for each sub-question, or the best two for a single one.
    firsts = [
        quote for index, quote in enumerate(quotes) if all(other.question != quote.question for other in quotes[:index])
    ]
    opening = firsts[:_OPENING_QUOTES] if several else quotes[:2]
    claims = [_claim(quote, "") for quote in opening]
    rest = [quote for quote in quotes if quote not in opening]
    for heading in dict.fromkeys(headings):
        own = [quote for quote in rest if headings[quote.question] == heading]
        claims += [_claim(quote, heading if several else FURTHER_EVIDENCE) for quote in _lists_together(own)]
    return claims


def quoted_claim(citation: Citation, section: str) -> Claim:
    return Claim(text=citation.quote, section=section, support=1.0, verdict="quoted", citations=[citation])


def _claim(quote: _Quote, section: str) -> Claim:
    return quoted_claim(quote.passage.cite(quote.start, quote.end, quote.lead_in), section)


def _with_pick(quotes: list[_Quote], pick: Pick) -> list[_Quote]:
    """Add a statement. One that overlaps or adjoins a quote joins it, so that no words are shown twice."""
    statement, passage = pick.candidate.statement, pick.candidate.passage
    new = _Quote(pick.question, passage, statement.context_start, statement.end, statement.lead_in)
    touching = [quote for quote in quotes if _touches(quote, new)]
    if not touching:
        return [*quotes, new]
    first = min([*touching, new], key=lambda quote: quote.start)
    joined = _Quote(
        touching[0].question, passage, first.start, max(quote.end for quote in [*touching, new]), first.lead_in
    )
    # A weak neighbour would water down a strong quote, unless it cannot be read without it.
    belongs = pick.strength >= _JOINS or statement.context_start < statement.start
    if belongs and joined.words <= _LONGEST_JOINED:
        return [joined if quote is touching[0] else quote for quote in quotes if quote not in touching[1:]]
    new.start = statement.start
    overlaps = any(quote.start < new.end and new.start < quote.end for quote in touching)
    return quotes if overlaps else [*quotes, new]


def _touches(quote: _Quote, other: _Quote) -> bool:
    if quote.passage is not other.passage:
        return False
    gap = quote.passage.read.text[min(quote.end, other.end) : max(quote.start, other.start)]
    return not gap.strip() and "\n" not in gap


def _lists_together(quotes: list[_Quote]) -> list[_Quote]:
    """The items of one list follow the best of them, in the source's order, under one lead-in."""
    groups: dict[object, list[_Quote]] = {}
    for index, quote in enumerate(quotes):
        groups.setdefault((quote.passage.read, quote.lead_in) if quote.lead_in else index, []).append(quote)
    return [quote for group in groups.values() for quote in sorted(group, key=lambda quote: quote.start)]
