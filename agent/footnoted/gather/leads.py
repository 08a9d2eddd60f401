"""Leads, by rule: search again for the names that the evidence introduces, with the words still open."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from footnoted.evidence.gathered import Gathered
from footnoted.evidence.relevance import Query, Rarity, candidates
from footnoted.evidence.shortlist import Shortlist, shortlists
from footnoted.plan.parts import full_names
from footnoted.plan.searches import Kind, Lead, Search
from footnoted.run.reranking import Reranking, borrowed
from footnoted.sources import Passage
from footnoted_tools.text.dates import MONTHS
from footnoted_tools.text.stopwords import ENGLISH
from footnoted_tools.text.words import key_terms, terms, words
from footnoted_tools.threads import in_thread

_LEADS = 6
_PASSAGES = 4
_UNANCHORED = 0.3
_WEAKEST = 0.12
_LEAST_OPEN = 0.08
_MET = 0.5
_LONGEST_QUERY_WORDS = 24
_ABBREVIATION = re.compile(r"\b([A-Z]{2,5})s?\b")


async def next_searches(searches: Sequence[Search], gathered: Gathered, ranking: Reranking) -> list[Search]:
    reranker = await ranking.reranker()
    with borrowed(reranker) if reranker else nullcontext() as for_now:
        return await in_thread(lambda: leads(shortlists(searches, gathered, for_now, ranking.scale), _LEADS))


def clauses_are_met(searches: Sequence[Search], gathered: Gathered) -> bool:
    """For each, some one source holds most of its words."""
    rarity, asked = Rarity(gathered), searches[0].made_from or searches[0].text
    clauses = [Query(search.text, rarity, asked) for search in searches if search.is_clause]
    return all(any(clause.coverage(source.passages) >= _MET for source in gathered.sources) for clause in clauses)


def leads(lists: Sequence[Shortlist], most: int) -> list[Search]:
    """Only text from the lists' own passages gets into a query, so lists of web pages keep the notes private."""
    topic, known = lists[0], {found.search.lead.name.casefold() for found in lists if found.search.lead}
    newest = [found for found in lists if found.search.lead] or [
        found for found in lists if found.search.kind != Kind.PART
    ]
    merits: dict[Passage, tuple[float, Shortlist]] = {}
    for found in newest:
        for passage in found.passages:
            merit = found.merit(passage) * (found.search.lead.strength if found.search.lead else 1)
            # The question names the page that it starts from.
            merit += 0.25 * passage.source.is_named_in(found.search.text)
            if merit > merits.get(passage, (0,))[0]:
                merits[passage] = (merit, found)
    best = sorted(merits, key=lambda passage: -merits[passage][0])[:_PASSAGES]
    followed = [
        search
        for passage in best
        for search in _leads_from(
            passage, (merits[passage][0] / merits[best[0]][0]) ** 3, merits[passage][1], topic.query
        )
    ]
    chosen: dict[str, Search] = {}
    for search in sorted(followed, key=lambda search: -search.lead.strength if search.lead else 0):
        if search.lead and search.lead.strength >= _WEAKEST and search.lead.name.casefold() not in known:
            chosen.setdefault(search.lead.name.casefold(), search)
    asked = {found.search.text for found in lists}
    return [search for search in [*_spelt_out(topic), *chosen.values()] if search.text not in asked][:most]


def _leads_from(passage: Passage, merit: float, found: Shortlist, topic: Query) -> Iterator[Search]:
    query, before = found.query, found.search.lead
    still_open = [term for term in (before.still_open if before else query.rarities) if term not in passage.terms]
    is_met = sum(query.rarities.get(term, 0) for term in still_open) < _LEAST_OPEN * sum(query.rarities.values())
    statements = candidates(passage)
    # A chain of facts starts from a name in the question. Without one, the names nearby are mostly beside the point.
    if not (before or any(map(passage.mentions, full_names(topic.text)))):
        merit *= _UNANCHORED
    best_match = max(map(query.match, statements), default=0) or 1
    for candidate in statements:
        for place, name in enumerate(full_names(candidate.text)):
            own = key_terms(name)
            if set(own) <= topic.rarities.keys() or name.split()[0] in MONTHS:
                continue
            is_lone_opener = " " not in name and candidate.text.startswith(name)
            # A capital that only opens a sentence makes no name.
            if is_lone_opener and not re.search(rf"[a-z,] {re.escape(name)}\b", passage.source.text):
                continue
            strength = merit * (0.4 + 0.6 * query.match(candidate) / best_match) * 0.97**place
            strength *= (1 if " " in name else 0.7) * (0.4 if is_lone_opener else 1) * (0.6 if is_met else 1)
            strength *= 0.5 if _is_adjective(name, candidate.text) else 1
            lead = Lead(name, passage, strength, tuple(still_open))
            yield Search(_rewritten(found.search.text, name, still_open), Kind.LEAD, found.search.question, lead)


def _is_adjective(name: str, sentence: str) -> bool:
    """As "American" is in "an American film"."""
    following = re.search(rf"\b{re.escape(name)} ([a-z]+)\b", sentence)
    return " " not in name and following is not None and following[1] not in ENGLISH


def _rewritten(question: str, name: str, still_open: Sequence[str]) -> str:
    """The question with the name in place of the words that have been met."""
    kept: list[str] = []
    for word in question.split():
        own = [term for part in words(word) if part not in ENGLISH for term in terms(part)]
        if not own or set(own).intersection(still_open):
            kept.append(word)
        elif name not in kept:
            kept.append(name)
    if len(kept) > _LONGEST_QUERY_WORDS:
        kept = [word for word in kept if word.lower() not in ENGLISH and word != name][:_LONGEST_QUERY_WORDS]
    return " ".join(kept if name in kept else [name, *kept])


def _spelt_out(topic: Shortlist) -> Iterator[Search]:
    """People type "RLS" where a manual says "row-level security"."""
    for short in dict.fromkeys(_ABBREVIATION.findall(topic.search.text)):
        pattern = re.compile(r"\b" + r"[a-z]{2,}[ -]".join(short.lower()) + r"[a-z]{2,}")
        uses: Counter[str] = Counter()
        for passage in topic.lexical:
            for phrase in set(pattern.findall(passage.text.lower().replace("-", " "))):
                if ENGLISH.isdisjoint(phrase.split()):
                    uses[phrase] += 1
        for phrase, count in sorted(uses.items(), key=lambda entry: (-entry[1], entry[0]))[:1]:
            if count > 1:
                yield Search(re.sub(rf"\b{short}s?\b", phrase, topic.search.text), Kind.QUESTION)
