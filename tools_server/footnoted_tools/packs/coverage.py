"""The coverage map: which claims several independent sites make, and which they dispute."""

import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from footnoted_tools.claims.agreement import Relation, candidate_pairs, compare
from footnoted_tools.claims.assertions import Assertion
from footnoted_tools.claims.checker import Checker
from footnoted_tools.claims.copies import originals
from footnoted_tools.local_models.runtime import side_by_side
from footnoted_tools.packs.models import Coverage, Entry, Mention
from footnoted_tools.text.passages import points_back
from footnoted_tools.threads import in_thread

Pair = tuple[int, int]

_MOST_STATEMENTS = 600
_MOST_PAIRS = 2000
_MOST_MODEL_PAIRS = 120
_MOST_CLAIMS = 100
_BY_WORDING = "The coverage map compares by wording alone, so a reworded agreement or conflict shows as isolated."


@dataclass(frozen=True)
class _Claim:
    mention: Mention
    assertion: Assertion
    site: str
    """For a copy, that of its original."""
    rank: int
    """Within its source, by relevance."""
    is_fact: bool
    """It is among its source's facts, and that source is not a copy."""


async def map_coverage(
    entries: Sequence[Entry], texts: Mapping[str, str], get_checker: Callable[[], Awaitable[Checker]], until: float
) -> tuple[list[Coverage], list[str]]:
    """The map and its limitations. It also sets each source's `copy_of`. At `until`, the model gives way to wording."""
    found = await in_thread(lambda: _claims(entries, texts))
    sentences, sites = [one.mention.text for one in found], [one.site for one in found]
    pairs = (await in_thread(lambda: candidate_pairs(sentences, sites)))[:_MOST_PAIRS]
    limitations = []
    if len(set(sites)) == 1:
        limitations.append("The sources are one site or copies of one text, so every claim is isolated.")
    # A model is not worth loading for a single site.
    checker = await get_checker() if len(set(sites)) > 1 else Checker()
    if checker.limitation:
        limitations.append(f"{_BY_WORDING} {checker.limitation}")

    def judge(pair: Pair, judged_by: Checker | None) -> Relation | None:
        return compare(found[pair[0]].assertion, found[pair[1]].assertion, judged_by)

    relations: dict[Pair, Relation | None] = {}

    def judge_in_time(pair: Pair) -> None:
        if time.monotonic() < until:
            relations[pair] = judge(pair, checker)

    await side_by_side(judge_in_time, pairs[:_MOST_MODEL_PAIRS] if checker.infer else [])
    rest = [pair for pair in pairs if pair not in relations]
    relations |= await in_thread(lambda: {pair: judge(pair, None) for pair in rest})
    if rest and checker.infer:
        limitations.append(
            f"Of {len(pairs)} pairs of similar statements, the {len(rest)} least alike were compared by wording alone."
        )
    return _grouped(found, {pair: relations[pair] for pair in pairs}), limitations


def _claims(entries: Sequence[Entry], texts: Mapping[str, str]) -> list[_Claim]:
    firsts, found = originals([texts[entry.source.sha256] for entry in entries]), []
    for entry, first in zip(entries, firsts, strict=True):
        source, original = entry.source, entries[first].source
        source.copy_of = None if source is original else original.url
        for rank, (start, end) in enumerate(entry.statements[: _MOST_STATEMENTS // len(entries)]):
            text = texts[source.sha256][start:end]
            mention = Mention(text=text, url=source.url, start=start, end=end)
            assertion = Assertion(text, frozenset(entry.subjects), _day(source.published))
            is_fact = rank < len(source.facts) and not (source.copy_of and text in texts[original.sha256])
            found.append(_Claim(mention, assertion, original.domain, rank, is_fact))
    return found


def _grouped(found: Sequence[_Claim], relations: Mapping[Pair, Relation | None]) -> list[Coverage]:
    """Each group is one claim and what was compared with it directly: agreement does not carry along a chain."""
    related: dict[tuple[int, Relation | None], list[int]] = defaultdict(list)
    for (one, other), relation in relations.items():
        related[one, relation].append(other)
        related[other, relation].append(one)

    def by_site(positions: Iterable[int]) -> dict[str, Mention]:
        mentions: dict[str, Mention] = {}
        for position in positions:
            mentions.setdefault(found[position].site, found[position].mention)
        return mentions

    def precedence(position: int) -> tuple[bool, int, int, int]:
        agreeing, text = len(by_site(related[position, "same"])), found[position].mention.text
        # Of two that agree, the shorter is the one that both bear out.
        return not related[position, "conflict"], -agreeing, len(text) if agreeing else 0, found[position].rank

    claims: list[tuple[int, Coverage]] = []
    placed: set[tuple[str, str]] = set()
    for position in sorted(range(len(found)), key=precedence):
        lead, same, against = found[position], related[position, "same"], related[position, "conflict"]
        stands_alone = lead.is_fact and not points_back(lead.mention.text)
        if (lead.site, lead.mention.text) in placed or not (same or against or stands_alone):
            continue
        placed |= {(found[member].site, found[member].mention.text) for member in (position, *same, *against)}
        contesting = by_site(against)
        stating = {site: said for site, said in by_site([position, *same]).items() if site not in contesting}
        coverage = Coverage(
            claim=lead.mention.text,
            status="contested" if contesting else "consistent" if len(stating) > 1 else "isolated",
            mentioned_by=[mention.url for mention in stating.values()],
            contested_by=[mention.url for mention in contesting.values()],
            evidence=[*stating.values(), *contesting.values()],
        )
        claims.append((min(found[member].rank for member in (position, *same, *against)), coverage))
    claims.sort(key=lambda claim: (not claim[1].contested_by, -len(claim[1].mentioned_by), claim[0]))
    return [coverage for _, coverage in claims[:_MOST_CLAIMS]]


def _day(published: str | None) -> date | None:
    try:
        return date.fromisoformat((published or "")[:10])
    except ValueError:
        return None
