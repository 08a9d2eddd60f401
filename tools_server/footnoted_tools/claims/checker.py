"""Checks a claim against evidence by its figures, its names and its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from footnoted_tools.claims.evidence import Excerpt
from footnoted_tools.claims.figures import figures
from footnoted_tools.claims.names import addresses, is_mentioned, names
from footnoted_tools.ranking.tokens import key_terms, terms

ENOUGH_WORDS = 0.65
_MAX_EXCERPTS = 4
_NEGATION = re.compile(r"\b(?:not(?! only)|no|never|none|neither|nor|cannot|without|unable)\b|n['’]t\b", re.I)


@dataclass(frozen=True)
class Finding:
    supported: bool
    score: float
    excerpts: tuple[int, ...]
    """The positions of the excerpts that bear on the claim, the closest first."""
    reason: str


def check_claim(claim: str, evidence: Sequence[Excerpt]) -> Finding:
    chosen = closest_excerpts(claim, evidence)
    quoted = [evidence[position] for position in chosen]
    if not quoted:
        return Finding(False, 0.0, (), "the source says nothing like it")
    share = word_share(claim, quoted)
    if problem := invented_detail(claim, quoted) or reversed_meaning(claim, quoted):
        return Finding(False, round(share / 4, 2), chosen, problem)
    if share < ENOUGH_WORDS:
        return Finding(False, round(share, 2), chosen, "too few of its words are in the quote")
    return Finding(True, round(share, 2), chosen, "its figures, names and words are in the quote")


def closest_excerpts(claim: str, evidence: Sequence[Excerpt]) -> tuple[int, ...]:
    """The fewest excerpts that cover the claim. One more must bring a figure, a name or two words."""
    wanted: dict[object, int] = dict.fromkeys(key_terms(claim), 1)
    wanted |= dict.fromkeys(terms(" ".join(names(claim))), 2)
    wanted |= {figure.value: 2 for figure in figures(claim) if not figure.is_incidental}
    held = [{*terms(excerpt.text), *(figure.value for figure in figures(excerpt.text))} for excerpt in evidence]
    chosen: list[int] = []
    while held and len(chosen) < _MAX_EXCERPTS:
        gains = [sum(weight for item, weight in wanted.items() if item in items) for items in held]
        best = max(range(len(held)), key=lambda position: (gains[position], -len(held[position])))
        if gains[best] < (2 if chosen else 1):
            break
        chosen.append(best)
        covered = held[best] | {term for term in terms(evidence[best].context) if not term[0].isdigit()}
        wanted = {item: weight for item, weight in wanted.items() if item not in covered}
    return tuple(chosen)


def word_share(claim: str, quoted: Sequence[Excerpt]) -> float:
    wanted, held = key_terms(claim), set(terms(_whole(quoted)))
    return sum(term in held for term in wanted) / max(len(wanted), 1)


def invented_detail(claim: str, quoted: Sequence[Excerpt], *, translated: bool = False) -> str | None:
    """An address, figure or name of the claim that the quotes lack. Names change in translation; digits do not."""
    whole = _whole(quoted)
    if any(address not in addresses(whole) for address in addresses(claim)):
        return "it gives a URL that is not in the quote"
    stated = figures(" ; ".join(excerpt.text for excerpt in quoted))
    held = set(terms(whole))
    # A heading or a title can date a sentence or name a version, but a quantity must be in the quote.
    labels = {figure.text for figure in figures(whole) if re.fullmatch(r"(19|20)\d\d|\d+(\.\d+)+", figure.text)}
    unnamed = re.sub(r"\b[A-Za-z]+[\d_]\w*", " ", claim)
    for figure in figures(claim if translated else unnamed):
        if translated:
            found = not figure.digits or any(figure.digits in (other.digits, str(other.value)) for other in stated)
        else:
            found = any((figure.value, figure.percent) == (other.value, other.percent) for other in stated)
        if not (found or figure.is_incidental or figure.text in labels):
            return f"the figure {figure.text} is not in the quote"
    missing = [] if translated else [name for name in names(claim) if not is_mentioned(name, held)]
    return f"the name {missing[0]} is not in the quote" if missing else None


def reversed_meaning(claim: str, quoted: Sequence[Excerpt]) -> str | None:
    """A negation that the claim adds, or drops from a clause whose words it repeats."""
    if _NEGATION.search(claim):
        negated = _NEGATION.search(_whole(quoted))
        return None if negated else "it says no where the quote does not"
    held = set(terms(claim))
    for excerpt in quoted:
        for negation in _NEGATION.finditer(excerpt.text):
            denied = key_terms(re.split(r"[,;.]| but | and ", excerpt.text[negation.end() :])[0])[:3]
            if denied and all(term in held for term in denied):
                return f"the quote says '{negation[0]}' where the claim does not"
    return None


def _whole(quoted: Sequence[Excerpt]) -> str:
    return " ; ".join(f"{excerpt.context} ; {excerpt.text}" for excerpt in quoted)
