"""Builds a pack, and adds to one. Nothing is stored until the whole change is ready."""

import asyncio
import logging
import secrets
import time
from collections.abc import Sequence
from weakref import WeakValueDictionary

from footnoted_tools.errors import ToolFailure
from footnoted_tools.packs.coverage import map_coverage
from footnoted_tools.packs.extraction import Extracted
from footnoted_tools.packs.finding import pack_terms
from footnoted_tools.packs.gathering import Gathering, Progress
from footnoted_tools.packs.models import ID_PREFIX, Depth, PackRecord
from footnoted_tools.packs.store import PackStore
from footnoted_tools.reading.formats import warm_up
from footnoted_tools.results import SearchResults
from footnoted_tools.search.web_search import search_web
from footnoted_tools.services import Services
from footnoted_tools.threads import in_thread

MOST_SOURCES = 50
# When each step must be over, in seconds from the start. Editors give up on a call after about a minute.
_SEARCHED, _READ, _FOLLOWED, _MODEL_LOADED, _COMPARED = 15.0, 24.0, 30.0, 33.0, 40.0
_MODEL_WAIT = 10.0
_MOST_HITS = 20
_LINKS_OF_AN_ADDED_PAGE = 3
logger = logging.getLogger(__name__)


class PackBuilder:
    def __init__(self, services: Services, store: PackStore) -> None:
        self._services = services
        self._store = store
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def build(self, query: str, max_sources: int, depth: Depth, progress: Progress) -> PackRecord:
        started = time.monotonic()
        await in_thread(self._store.check_writable)
        await in_thread(warm_up)
        await progress("Searching")
        found = await self._search(query, min(2 * max_sources + 2, _MOST_HITS))
        gathering = Gathering(self._services.fetcher, query, depth, progress)
        pages = await gathering.read_best([hit.url for hit in found.results], max_sources, started + _READ)
        if depth == "deep" and (room := max(max_sources - len(pages), (max_sources + 1) // 3)):
            # Primary sources take the free places, and then those of the lowest results.
            linking = pages[: max_sources - room]
            followed = await gathering.follow_links(
                linking, lambda url: any(page.entry.is_at(url) for page in pages), room, started + _FOLLOWED
            )
            pages = pages[: max_sources - len(followed)] + followed
        now = self._services.clock()
        record = PackRecord(
            pack_id=ID_PREFIX + secrets.token_hex(6),
            query=query,
            created_at=now,
            updated_at=now,
            entries=[page.entry for page in pages],
            search_limitations=found.limitations + ([] if found.results else ["The search found nothing."]),
            unread=gathering.unread,
        )
        await self._compare_and_save(record, _texts(pages), started, progress)
        return record

    async def add(self, pack_id: str, url: str, depth: Depth, progress: Progress) -> PackRecord:
        started = time.monotonic()
        record = await in_thread(lambda: self._store.load(pack_id))
        gathering = Gathering(self._services.fetcher, record.query, depth, progress)
        await progress(f"Reading {url}")
        pages = [await self._read_added(gathering, url, is_held=any(entry.is_at(url) for entry in record.entries))]
        if depth == "deep":
            held = [*record.entries, pages[0].entry]
            pages += await gathering.follow_links(
                pages, lambda link: any(one.is_at(link) for one in held), _LINKS_OF_AN_ADDED_PAGE, started + _FOLLOWED
            )
        # The lock spares this process the retries. Another process is caught by the revision.
        async with self._locks.setdefault(pack_id, asyncio.Lock()):
            while True:
                record, texts = await in_thread(lambda: self._store.load_with_texts(pack_id))
                record.unread |= gathering.unread
                _put(record, pages)
                record.revision, record.updated_at = record.revision + 1, self._services.clock()
                if await self._compare_and_save(record, texts | _texts(pages), started, progress):
                    return record

    async def _search(self, query: str, count: int) -> SearchResults:
        try:
            async with asyncio.timeout(_SEARCHED):
                return await search_web(self._services.providers, query, count, None, None)
        except TimeoutError as error:
            message = "The search did not answer in time, so no pack was made. Try again later."
            raise ToolFailure("UPSTREAM_TIMEOUT", message, retryable=True) from error

    async def _read_added(self, gathering: Gathering, url: str, *, is_held: bool) -> Extracted:
        outcome = "The pack keeps its earlier copy." if is_held else "The pack is unchanged."
        try:
            async with asyncio.timeout(_READ):
                # The page cache would only give back the copy that is to be replaced.
                return await gathering.read(url, live=is_held)
        except TimeoutError as error:
            message = f"The page was not read in time. Try again later. {outcome}"
            raise ToolFailure("UPSTREAM_TIMEOUT", message, retryable=True) from error
        except ToolFailure as failure:
            message = f"{failure.message} {outcome}"
            raise ToolFailure(failure.code, message, retryable=failure.retryable, details=failure.details) from failure

    async def _compare_and_save(
        self, record: PackRecord, texts: dict[str, str], started: float, progress: Progress
    ) -> bool:
        await progress("Comparing the sources")
        wait = max(0.0, min(_MODEL_WAIT, started + _MODEL_LOADED - time.monotonic()))
        record.coverage_map, record.coverage_limitations = await map_coverage(
            record.entries, texts, lambda: self._services.checker.get(logger.info, wait), started + _COMPARED
        )
        terms = await in_thread(lambda: pack_terms(record, texts))
        return await in_thread(lambda: self._store.save(record, texts, terms))


def _put(record: PackRecord, pages: Sequence[Extracted]) -> None:
    """A page takes the place of its earlier copy. Only the first page was asked for; the rest are its links."""
    for page in pages:
        entry, addresses = page.entry, (page.entry.source.url, page.entry.asked_url)
        places = [place for place, held in enumerate(record.entries) if held.is_at(*addresses)]
        if not places and len(record.entries) >= MOST_SOURCES:
            full = f"A pack holds at most {MOST_SOURCES} sources. Build another."
            if page is pages[0]:
                raise ToolFailure("INVALID_ARGUMENT", full)
            record.unread[entry.asked_url] = full
            continue
        record.entries = [held for held in record.entries if not held.is_at(*addresses)]
        record.entries.insert(places[0] if places else len(record.entries), entry)
        record.unread = {url: reason for url, reason in record.unread.items() if not entry.is_at(url)}


def _texts(pages: Sequence[Extracted]) -> dict[str, str]:
    return {page.entry.source.sha256: page.text for page in pages}
