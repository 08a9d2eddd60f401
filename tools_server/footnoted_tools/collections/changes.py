"""Adds, updates and removes collections. Each change holds the collection's lock, and none disturbs a search."""

import asyncio
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpcore
from filelock import FileLock, Timeout

from footnoted_tools.collection_store import (
    COPIES,
    MANIFEST,
    Collection,
    CollectionStore,
    Kind,
    is_collection,
    load,
    save,
)
from footnoted_tools.collections.copies import drop_unlisted, remove_folder
from footnoted_tools.collections.folder import checked_folder, copy_folder
from footnoted_tools.collections.git import Repository, copy_repository
from footnoted_tools.collections.journal import Journal
from footnoted_tools.collections.site import DEFAULT_PAGES, SiteReader
from footnoted_tools.errors import StoreError, ToolFailure
from footnoted_tools.notes.index import remove_index
from footnoted_tools.notes.library import index_folder
from footnoted_tools.services import Services, now
from footnoted_tools.settings import ToolSettings
from footnoted_tools.store import NewerFormat, store_errors
from footnoted_tools.web.crawl import without_tracking
from footnoted_tools.web.guard import AddressGuard, checked_url

Progress = Callable[[str], None]
_OWN_FILES = (COPIES, "git", "checkout", "unfinished.jsonl", ".draft")
"""What a removal that was cut short can leave."""
_WRITABLE = "Set RESEARCH_HOME to a folder that can be written."


@dataclass(frozen=True)
class Changes:
    folder: Path
    collection: Collection
    added: int
    changed: int
    removed: int
    warnings: list[str]


def add(settings: ToolSettings, name: str, source: str, max_pages: int | None, progress: Progress) -> Changes:
    """One that was begun from the same source goes on."""
    folder = CollectionStore(settings.home).place_for(name)
    kind, source = _checked_source(source)
    _require_site(kind, max_pages)
    with _locked(folder):
        begun = load(folder) if is_collection(folder) else None
        if begun and begun.updated_at:
            advice = f"Choose another name, or run: research collection update {folder.name}"
            raise StoreError(f"The collection {folder.name} exists already. {advice}")
        if begun is None and any(path.name not in _OWN_FILES for path in folder.glob("*")):
            raise StoreError(f"{folder} holds other files. Move it away, or choose another name.")
        if begun is None or begun.source != source:
            remove_folder(folder)
            begun = Collection(kind=kind, source=source, max_pages=DEFAULT_PAGES if kind == "site" else None)
        begun.max_pages = max_pages or begun.max_pages
        save(folder, begun)
        return _refresh(settings, folder, begun, progress)


def update(settings: ToolSettings, name: str, max_pages: int | None, progress: Progress) -> Changes:
    with _locked(folder := CollectionStore(settings.home).existing(name)):
        before = load(folder)
        _require_site(before.kind, max_pages)
        before.max_pages = max_pages or before.max_pages
        return _refresh(settings, folder, before, progress)


def remove(home: Path, name: str) -> Path:
    """Its source is not touched, and runs keep their own copies of what they read."""
    with _locked(folder := CollectionStore(home).existing(name)):
        try:
            load(folder)
        except NewerFormat:
            raise
        except StoreError:
            pass  # To remove a damaged one is the way out.
        (folder / MANIFEST).unlink()
        remove_folder(folder)
        remove_index(index_folder([folder], home))
    return folder


def _checked_source(source: str) -> tuple[Kind, str]:
    """In the form that is stored."""
    if (source := source.strip()).startswith("git+"):
        return "git", str(Repository.parse(source))
    if source and os.path.exists(os.path.expanduser(source)):
        return "folder", str(checked_folder(source))
    if re.search(r"^(?:git@|git://|ssh://)|\.git/?$", source):
        raise ToolFailure("INVALID_ARGUMENT", "That looks like a git repository. Put git+ before its address.")
    if "://" in source:
        return "site", str(without_tracking(checked_url(source)))
    kinds = "Give a folder, the https:// address of a manual, or git+ and the address of a repository."
    shown = f" '{source[:200]}'" * ("@" not in source)
    raise ToolFailure("DOC_NOT_FOUND", f"There is no such folder{shown}. {kinds}")


def _require_site(kind: Kind, max_pages: int | None) -> None:
    if max_pages and kind != "site":
        raise ToolFailure("INVALID_ARGUMENT", "--max-pages is only for a site. Leave it out.")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with store_errors(folder, _WRITABLE):
        for parent in (folder.parent.parent, folder.parent):
            parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            lock = FileLock(folder.with_name(f".{folder.name}.lock")).acquire(timeout=0)
        except Timeout:
            raise StoreError(f"Another command is changing the collection {folder.name}. Let it finish.") from None
        with lock:
            yield


def _refresh(settings: ToolSettings, folder: Path, before: Collection, progress: Progress) -> Changes:
    journal = Journal(folder)
    try:
        after, warnings = _read(settings, folder, before, progress)
    except ToolFailure as failure:
        raise _after_failure(failure, folder, before, journal) from failure
    after.updated_at = now()
    save(folder, after)
    journal.clear()
    drop_unlisted(folder, after)
    old, new = ({entry.name: entry.text_sha256 or entry.sha256 for entry in one.entries} for one in (before, after))
    changed = sum(old[name] != new[name] for name in old.keys() & new.keys())
    return Changes(folder, after, len(new.keys() - old.keys()), changed, len(old.keys() - new.keys()), warnings)


def _after_failure(failure: ToolFailure, folder: Path, before: Collection, journal: Journal) -> ToolFailure:
    go_on = f"The pages read so far are kept. To go on: research collection update {folder.name}"
    if before.updated_at is None and failure.retryable and journal.read()[1]:
        outcome = go_on
    elif before.updated_at is None:
        remove_folder(folder)
        outcome = "Nothing was added."
    else:
        # A site that failed may be halfway through a change. One that limits its pace would never be read to the end.
        if "retry_after_seconds" not in failure.details:
            journal.clear()
            drop_unlisted(folder, before)
        outcome = f"The collection {folder.name} is as it was."
    return ToolFailure(failure.code, f"{failure.message} {outcome}")


def _read(settings: ToolSettings, folder: Path, before: Collection, progress: Progress) -> tuple[Collection, list[str]]:
    if before.kind == "site":
        return asyncio.run(_read_site(settings, folder, before, progress))
    if before.kind == "folder":
        source = checked_folder(before.source)
        return copy_folder(source, folder, before, lambda file: Path(file.path).as_uri(), progress), []
    repository = Repository.parse(before.source)
    if host := repository.guarded_host:
        # Only a proxy may know the name. If none does, git says so.
        with suppress(httpcore.ConnectError):
            asyncio.run(AddressGuard(allow_private=settings.allow_private_urls).addresses(host, 443))
    return copy_repository(repository, folder, before, settings.proxy, progress), []


async def _read_site(
    settings: ToolSettings, folder: Path, before: Collection, progress: Progress
) -> tuple[Collection, list[str]]:
    services = Services(settings)
    try:
        reader = SiteReader(services.fetcher, folder, before, progress)
        return await reader.read(), reader.warnings
    finally:
        await services.aclose()
