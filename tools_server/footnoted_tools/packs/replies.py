"""Cuts what the pack tools return to a size that an editor's context can take."""

from pydantic import BaseModel

from footnoted_tools.errors import ToolFailure
from footnoted_tools.packs.models import Pack, PackHit, PackHits, PackList, PackRecord, Source

MOST_CHARS = 36_000
_LISTS = ("facts", "quotes", "numbers", "dates", "primary_links", "link_anchors")
_QUERY_CHARS = 80


def whole_reply(record: PackRecord) -> Pack:
    advice = f"For one source in full, call pack_get with its url. The whole pack is pack://{record.pack_id}."
    return _abridged(record.as_pack(), advice)


def source_reply(record: PackRecord, url: str) -> Pack:
    """The pack with one source, and the claims that it has a part in."""
    pack, sources = record.as_pack(), [entry.source for entry in record.entries if entry.is_at(url)]
    if not sources:
        raise ToolFailure("INVALID_ARGUMENT", "The pack has no source at that url. Leave url out to see its sources.")
    pack.sources = sources
    pack.coverage_map = [one for one in pack.coverage_map if sources[0].url in (*one.mentioned_by, *one.contested_by)]
    return _abridged(pack, f"The whole pack is pack://{record.pack_id}.")


def list_reply(listed: PackList) -> PackList:
    if not _fits(listed):
        for summary in listed.packs:
            summary.query = _shortened(summary.query)
    return listed


def search_reply(hits: list[PackHit]) -> PackHits:
    """The lowest hits lose their matches first."""
    reply = PackHits(results=hits)
    for hit in reversed(reply.results):
        if _fits(reply):
            break
        hit.query, hit.matches = _shortened(hit.query), []
    return reply


def _abridged(pack: Pack, advice: str) -> Pack:
    """Every list is ordered best first, so each loses its tail. Sources go only when nothing else is left."""
    if _fits(pack):
        return pack
    shared, every = sum(claim.status != "isolated" for claim in pack.coverage_map), len(pack.sources)
    # Isolated claims go first, since they repeat the facts.
    steps = [(15, max(shared, shown), every) for shown in (40, 30, 20, 15, 10)]
    steps += [(most, min(max(shared, 5), 3 + 3 * most), every) for most in (15, 12, 9, 7, 5, 4, 3, 2, 1, 0)]
    for most, shown, count in [*steps, *((0, 0, count) for count in range(every, -1, -1))]:
        claims = pack.coverage_map[:shown]
        sources = [_cut(source, most) for source in pack.sources[:count]]
        limitations = [note[:500] for note in pack.limitations[: 10 + 2 * most]]
        note = (
            f"To fit, this shows {len(sources)} of {len(pack.sources)} sources, {_items(sources)} of "
            f"{_items(pack.sources)} extracted items, {len(claims)} of {len(pack.coverage_map)} claims and "
            f"{len(limitations)} of {len(pack.limitations)} limitations. {advice}"
        )
        changes = {"sources": sources, "coverage_map": claims, "limitations": limitations, "abridged": note}
        if _fits(reply := pack.model_copy(update=changes)):
            break
    return reply


def _cut(source: Source, most: int) -> Source:
    kept = {name: getattr(source, name)[: most if name == "facts" else (2 * most + 1) // 3] for name in _LISTS}
    return source.model_copy(update=kept)


def _items(sources: list[Source]) -> int:
    return sum(len(getattr(source, name)) for source in sources for name in _LISTS if name != "link_anchors")


def _fits(reply: BaseModel) -> bool:
    return len(reply.model_dump_json()) <= MOST_CHARS


def _shortened(query: str) -> str:
    return query if len(query) <= _QUERY_CHARS else f"{query[: _QUERY_CHARS - 1]}…"
