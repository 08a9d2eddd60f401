"""Lists collections among the notes, and says where each of their documents came from."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel

from footnoted_tools.collection_store import copy_of, headings_beside, is_collection, load
from footnoted_tools.errors import StoreError, ToolFailure
from footnoted_tools.notes.folders import Lister, Listing, NoteFile, list_notes, stamp_of
from footnoted_tools.text.outline import outline

_COMPARED_CHARS = 60
_NEARBY = 20


class Original(BaseModel):
    """What a collection's document is a copy of."""

    collection: str
    url: str
    commit: str | None = None


@dataclass
class Collected:
    originals: dict[str, Original] = field(default_factory=dict)
    """By the note's name."""
    shortfalls: list[str] = field(default_factory=list)


def list_with_collections(folders: Sequence[Path], lister: Lister | None = None) -> tuple[Listing, Collected]:
    """A document whose name is taken elsewhere has its collection's in front, as in `@python/index.html`."""
    try:
        collections = {folder: load(folder) for folder in folders if is_collection(folder)}
    except StoreError as error:
        raise ToolFailure("STORE_UNAVAILABLE", str(error)) from error
    own = [folder for folder in folders if folder not in collections]
    listing, collected = (lister.list_notes(own) if lister else list_notes(own)).copy(), Collected()
    if not collections:
        return listing, collected
    listing = replace(listing, files=list(listing.files))
    uses = Counter([file.name for file in listing.files])
    uses.update(entry.name for collection in collections.values() for entry in collection.entries)
    for folder, collection in collections.items():
        for entry in collection.entries:
            name = entry.name if uses[entry.name] == 1 else f"@{folder.name}/{entry.name}"
            try:
                status = os.lstat(path := copy_of(folder, entry))
            except OSError:
                listing.skipped[name] = f"Its copy is missing. Run: research collection update {folder.name}"
                continue
            listing.files.append(NoteFile(str(path), name, stamp_of(status), status.st_size))
            collected.originals[name] = Original(collection=folder.name, url=entry.url, commit=collection.commit)
        listing.skipped |= collection.skipped
        listing.unsupported.update(collection.unsupported)
        listing.passed_over.update(collection.passed_over)
        listing.withheld += collection.withheld
        if collection.shortfall:
            collected.shortfalls.append(f"The collection {folder.name} is incomplete. {collection.shortfall}")
    listing.files.sort(key=lambda file: file.name)
    return listing, collected


def anchors_in(text: str, copy: Path) -> list[tuple[int, str]]:
    """Each offset of a page's text from which another id of the page is the nearest, or none is.

    They are matched here and not when the page is fetched, since a better reader moves the offsets.
    """
    try:
        stored = json.loads(headings_beside(copy).read_bytes())
        # Headings and terms are matched apart, since a table of contents can be a list of terms.
        unmatched = {
            kind: [(_letters(words), id) for its, words, id in stored if its == kind] for kind in (True, False)
        }
    except (OSError, ValueError, TypeError):
        return []
    anchors, ids = [(0, "")], dict[tuple[str, ...], str]()
    for block in outline(text):
        for section in (block.section[: depth + 1] for depth in range(len(block.section))):
            if (is_heading := block.kind == "heading" and section == block.section) or section not in ids:
                ids[section] = _take_id(_letters(section[-1]), unmatched[is_heading])
        around = (ids.get(block.section[:depth]) for depth in range(len(block.section), 0, -1))
        if (id := next(filter(None, around), "")) != anchors[-1][1]:
            anchors.append((text.rfind("\n", 0, block.start) + 1, id))
    return anchors[1:]


def _take_id(wanted: str, unmatched: list[tuple[str, str]]) -> str:
    """The markup can have more words, such as those of a link to the heading. The text joins a term's forms."""
    later = [(at, words) for at, (words, _) in enumerate(unmatched) if words and wanted]
    alike = (at for at, words in later[:_NEARBY] if words.startswith(wanted) or wanted.startswith(words))
    if (found := next((at for at, words in later if words == wanted), next(alike, None))) is None:
        return ""
    id, unmatched[: found + 1] = unmatched[found][1], []
    return id


def _letters(words: str) -> str:
    return "".join(filter(str.isalnum, words.casefold()))[:_COMPARED_CHARS]
