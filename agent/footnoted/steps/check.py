"""Check: decide, for each thing that the model wrote, whether the reader may see it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from footnoted.author import Sentence
from footnoted.brief import Citation, Verdict
from footnoted.steps.labels import LabelledPassage, Quotable
from footnoted_tools.claims.checker import (
    check_claim,
    closest_excerpts,
    invented_detail,
    reversed_meaning,
    word_share,
)
from footnoted_tools.claims.evidence import Excerpt
from footnoted_tools.claims.names import addresses
from footnoted_tools.ranking.tokens import count_words, key_terms, terms
from footnoted_tools.reading.language import language_of

_NEUTRAL_HEADINGS = (
    "answer summary overview background context details findings key main facts evidence results conclusion "
    "recommendation comparison differences options alternatives advantages disadvantages benefits drawbacks "
    "trade-offs costs risks limits limitations caveats causes effects history timeline status current outlook "
    "usage examples next steps works"
)
_CONCLUDES = re.compile(
    r"(?:so|therefore|thus|hence|overall|in short|taken together|this (?:suggests|means|implies))\b", re.I
)
_LONGEST_HEADING = 25


@dataclass
class Checked:
    sentence: Sentence
    verdict: Verdict | None = None
    """None when it failed."""
    reason: str = ""
    support: float = 0.0
    quotes: list[Quotable] = field(default_factory=list)

    @property
    def citations(self) -> list[Citation]:
        return list({(cited.source, cited.start): cited for cited in (quote.cite() for quote in self.quotes)}.values())


def check_sentence(sentence: Sentence, passages: Mapping[str, LabelledPassage], topic: str) -> Checked:
    if not sentence.evidence:
        return Checked(sentence, reason="it cites no passage")
    if not passages.keys() >= set(sentence.evidence):
        return Checked(sentence, reason="it cites a passage that it was not given")
    cited = [quotable for label in sentence.evidence for quotable in passages[label].quotables]
    finding = check_claim(sentence.text, [quotable.excerpt for quotable in cited])
    quotes = [cited[position] for position in finding.excerpts]
    if finding.supported:
        return Checked(sentence, "supported", support=finding.score, quotes=quotes)
    if _is_translation(sentence.text, cited, topic):
        return _check_translation(sentence, [passages[label] for label in sentence.evidence])
    return Checked(sentence, reason=finding.reason, support=finding.score, quotes=quotes)


def admit_inferences(checked: Sequence[Checked], passages: Mapping[str, LabelledPassage], topic: str) -> None:
    """Let a conclusion through, marked, if it rests on sentences that passed and brings no fact of its own."""
    passed = [entry for entry in checked if entry.verdict == "supported"]
    room = 1 + len(passed) // 4 - sum(entry.verdict == "inference" for entry in checked)
    for entry in checked:
        sentence = entry.sentence
        if entry.verdict or room <= 0 or not (sentence.inference or _CONCLUDES.match(sentence.text)):
            continue
        labels = set(sentence.evidence)
        premises = [quote for other in passed if labels & set(other.sentence.evidence) for quote in other.quotes]
        quoted = [quote.excerpt for quote in premises]
        if not premises or not labels <= passages.keys():
            continue
        closest = [quoted[position] for position in closest_excerpts(sentence.text, quoted)]
        # "Therefore" before the opposite of a quote is no conclusion.
        restates = word_share(sentence.text, closest[:1]) >= 0.75
        contradicts = restates and reversed_meaning(sentence.text, closest[:1])
        related = word_share(sentence.text, [*quoted, Excerpt(topic)]) >= 0.4
        if related and not contradicts and not invented_detail(sentence.text, quoted):
            nearest = [quote for quote in premises if quote.excerpt in closest] or premises[:3]
            entry.verdict, entry.quotes, entry.reason = "inference", nearest, ""
            room -= 1


def heading_problem(heading: str, topic: str, quotes: Iterable[str]) -> str | None:
    """A heading carries no citation, so it may only ask, or repeat the words of the topic and its own quotes."""
    known = [Excerpt(topic), *map(Excerpt, quotes)]
    if count_words(heading) > _LONGEST_HEADING or addresses(heading) or re.search(r"[<>\[\]]", heading):
        return "it is not a plain heading"
    asks = heading.endswith(("?", "？", "؟")) and not re.search(r"[.!:;] ", heading)
    plain = heading.lower() if heading.istitle() or not asks else heading
    if problem := invented_detail(plain, known, translated=language_of(topic) != "en"):
        return problem
    if asks:
        return None
    held = set(terms(" ".join([_NEUTRAL_HEADINGS, *(excerpt.text for excerpt in known)])))
    if not held.issuperset(key_terms(heading)):
        return "it says what its quotes do not"
    return reversed_meaning(heading, known[1:])


def _is_translation(text: str, cited: Sequence[Quotable], topic: str) -> bool:
    """Only into the topic's language: otherwise any other language would be a way round the check."""
    language = language_of(text)
    return language != language_of(" ".join(quote.excerpt.text for quote in cited)) and language == language_of(topic)


def _check_translation(sentence: Sentence, cited: Sequence[LabelledPassage]) -> Checked:
    """Words cannot be compared across languages. Digits and addresses can; the rest is marked as unchecked."""
    quotes = [quotable for passage in cited for quotable in passage.quotables]
    with_figures = [
        quote
        for quote in quotes
        if set(re.findall(r"\d+", quote.excerpt.text)) & set(re.findall(r"\d+", sentence.text))
    ]
    for chosen in (with_figures, quotes):
        problem = invented_detail(sentence.text, [quote.excerpt for quote in chosen], translated=True)
        if chosen and not problem:
            return Checked(sentence, "unchecked", quotes=chosen)
    return Checked(sentence, reason=problem or "the source says nothing like it")
